"""A token count that needs no tokenizer, and errs on the high side."""

import re

# Small models' tokenizers spend a token on each digit, and another on the space before a number.
PIECE = re.compile(r" ?[A-Z]?[a-z]{1,6}| ?[A-Z]{1,2}| ?[^\w\s]| {1,8}|.", re.DOTALL)


def count(text: str) -> int:
    """The count of a text is never more than the sum of its parts' counts."""
    wide = len(text) - len(text.encode("latin-1", "ignore"))
    return len(PIECE.findall(text)) + wide
