"""How much of an answer's time in a chat is spent outside the default model."""

import time
from pathlib import Path

import harness
from runs.events import Replied

WEBSHOP = Path(__file__).parents[1] / "examples" / "webshop"
QUESTIONS = [
    "How many orders are there?",
    "total sales by courier",
    "only in March",
    "as a share",
    "and by month?",
]
"""The first loads the model."""


def main() -> None:
    whole = inside = 0.0
    with harness.chat(WEBSHOP) as chat:
        chat.ask(QUESTIONS[0])
        for question in QUESTIONS[1:]:
            began = time.monotonic()
            result = chat.ask(question)
            print(result.question, repr(result), sep="\n", end="\n\n")
            whole += time.monotonic() - began
            inside += sum(each.reply.seconds for each in result.trace.of(Replied))
    print(f"An answer takes {whole / len(QUESTIONS[1:]):.1f} s, {1 - inside / whole:.1%} outside the model")


if __name__ == "__main__":
    main()
