"""The patterns that the text of a request must match, and what a user is told instead of each."""

NAME = r"^\w([\w .+-]*[\w+-])?$"
ONE_LINE = r"^[^\x00-\x1f\x7f-\x9f]+$"
HAS_A_WORD = r"\w"
REPLICATES = r"^(prefix|name|table|[1-9][0-9]{0,3})$"

ADVICE = {
    NAME: "use only letters, digits, spaces and . + - _, a letter or digit first",
    ONE_LINE: "write some text, on one line",
    HAS_A_WORD: "write at least one word",
    REPLICATES: "use prefix, name, table or the number of scans of each sample",
}
