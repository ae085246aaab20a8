"""What requests and replies hold, as plain models. Nothing here needs the numerical or the server's libraries."""
