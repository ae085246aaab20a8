"""How far an estimate can be trusted: its interval and its flags."""
