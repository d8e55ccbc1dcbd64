"""Turns each reply into the code that was meant, or into the reason to ask again."""

from harness.repair.intent import Problem
from harness.repair.reply import Repair, repair

__all__ = ["Problem", "Repair", "repair"]
