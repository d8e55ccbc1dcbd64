"""Which encoding some text is in. Documents and tables are judged alike."""

ENCODINGS = [
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1250", "cp1251", "gb18030", "big5hkscs", "cp932", "cp949"),
]
MIN_CONFIDENCE = 0.05
SAMPLE_BYTES = 100_000


def guess_encoding(data: bytes) -> str | None:
    """None if it is not text."""
    from chardet import detect

    if b"\0" not in data[:4]:  # a later NUL is padding, and no sign of UTF-16
        lines = data.replace(b"\0", b"").splitlines(keepends=True)
        data = b"".join(line for line in lines if not line.isascii())
    if not data:
        return "utf-8"
    guess = detect(data[:SAMPLE_BYTES], include_encodings=ENCODINGS, compat_names=False)
    # A few accents or signs fit every one-byte encoding, and the Western one is by far the likeliest.
    unsure = guess["encoding"] in ("cp1250", "cp1251") and guess["confidence"] < MIN_CONFIDENCE
    return "cp1252" if unsure else guess["encoding"]
