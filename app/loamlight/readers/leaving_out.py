"""The files that an upload asks to leave out."""

from fnmatch import fnmatchcase

from loamlight.errors import InputError, listed
from loamlight.schemas.names import printable, quoted

ADVICE = "To go without a file inside an archive, name it in the `leave_out` field."


class LeftOut:
    def __init__(self, field: str | None) -> None:
        patterns = (printable(pattern).replace("\\", "/").lower() for pattern in (field or "").split(","))
        self._matched = dict.fromkeys(filter(None, patterns), False)

    def includes(self, path: str) -> bool:
        """A pattern fits the end of a path. A bracket in it is just a bracket, as in file names."""
        fitting = [p for p in self._matched if fnmatchcase(f"/{path.lower()}", "*/" + p.replace("[", "[[]"))]
        self._matched.update(dict.fromkeys(fitting, True))
        return bool(fitting)

    def refuse_unmatched(self) -> None:
        """A slip in a name would let in the file that was meant."""
        if unmatched := [quoted(pattern) for pattern, matched in self._matched.items() if not matched]:
            raise InputError(f"No file is called {listed(unmatched)}; correct or clear the `leave_out` field.")
