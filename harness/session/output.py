"""What a cell shows: its prints, held in bounded memory, and a short account of its error."""

import io
import traceback

MAX_FRAMES = 3
MAX_LINE_CHARS = 160
CUT = "\n[... {:,} characters cut. Print less: select columns, filter rows or use .head() ...]\n"


class Text(str):
    """A helper's text, which shows plainly where another string would be quoted."""

    def __repr__(self) -> str:
        return str(self)


class Output(io.TextIOBase):
    """A stream that keeps the start and the end of what is written to it."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._head = self._tail = ""
        self._length = 0

    def write(self, text: str) -> int:
        self._head += text[: self._limit - len(self._head)]
        self._tail = (self._tail + text[-self._limit :])[-self._limit :]
        self._length += len(text)
        return len(text)

    def text(self, limit: int) -> str:
        """At most `limit` characters, saying how many were cut from the middle."""
        if self._length <= limit:
            return self._head
        room = max(0, limit - len(CUT.format(self._length)))
        head, tail = self._head[: room * 2 // 3], self._tail[len(self._tail) - room // 3 :]
        # Whole lines where there are any, since half a number reads as another number.
        head, tail = head.rpartition("\n")[0] or head, tail.partition("\n")[2] or tail
        return head + CUT.format(self._length - len(head) - len(tail)) + tail


def shorten(text: str, limit: int) -> str:
    output = Output(limit)
    output.write(text)
    return output.text(limit)


def describe(error: BaseException, sources: dict[str, list[str]]) -> str:
    """The lines of the model's own code that led to the error, and its message."""
    places = [(frame.f_code.co_filename, number) for frame, number in traceback.walk_tb(error.__traceback__)]
    message = str(error)
    if isinstance(error, SyntaxError):
        message = error.msg
        places.append((error.filename or "", error.lineno or 0))
    lines = [
        f"Line {number}: {sources[file][number - 1].strip()[:MAX_LINE_CHARS]}"
        for file, number in dict.fromkeys(places)
        if 0 < (number or 0) <= len(sources.get(file, []))
    ]
    return "\n".join([*lines[-MAX_FRAMES:], f"{type(error).__name__}: {message}".removesuffix(": ")])
