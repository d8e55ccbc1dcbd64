"""How much of the documents one attempt may see. The three allowances add up to under 300 passages."""

from dataclasses import dataclass

BROWSED = 70
ANSWERED = 40
QUOTED = 170


@dataclass
class Allowance:
    passages: int
    chars: int

    def take(self, text: str) -> bool:
        """Spend on one passage, unless that would overdraw."""
        if self.passages < 1 or self.chars < len(text):
            return False
        self.passages -= 1
        self.chars -= len(text)
        return True


class Budget:
    def __init__(self, context_window: int) -> None:
        self.browsing = Allowance(
            BROWSED, context_window
        )  # characters, so a quarter of the window in English
        self.answers = Allowance(ANSWERED, context_window)
        self.quotations = QUOTED
        """Passages that tables of sources may still quote."""
