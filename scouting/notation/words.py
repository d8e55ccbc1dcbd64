"""The forms that an English word shares with its relatives, and the words of Chinese."""

import re

HAN = "\u3400-\u9fff"
TRUTH = {**dict.fromkeys(["true", "t", "yes", "y"], 1), **dict.fromkeys(["false", "f", "no", "n"], 0)}
GRAMMAR_TAGS = ("c", "d", "p", "r", "u", "y")
"""Jieba's for conjunctions, adverbs, prepositions, pronouns and particles."""
IRREGULAR = {"people": "person", "children": "child", "men": "man", "women": "woman"}


def singular(word: str) -> str:
    """A form that a noun shares with its plural. It need not be a word: movie and movies give movy."""
    word = IRREGULAR.get(word, word)
    if len(word) < 4 and word != "ids":
        return word
    word = re.sub(r"(?<![su])s$", "", word)
    return re.sub(r"(?:(?<=[sxo])|(?<=[cs]h))e$", "", re.sub(r"ie$", "y", word))


def stem(word: str) -> str:
    """A form that a word shares with its plural and its tenses: ship, ships and shipped give ship."""
    bare = re.sub(r"(?<=\w{3})(ing|ed|e)$", "", re.sub(r"(?<=\w{2})ied$", "y", singular(word)))
    return re.sub(r"(?<=\w{2})([bdgmnprt])\1$", r"\1", bare)


def is_chinese(text: str) -> bool:
    return bool(re.search(f"[{HAN}]", text))


def tagged(text: str) -> list[tuple[str, str]]:
    """Chinese text cut into words, which add up to it, each with jieba's tag for its part of speech."""
    import rjieba

    return list(rjieba.tag(text))


def segments(text: str) -> list[tuple[str, bool]]:
    """Those words, each with whether it is more than grammar."""
    return [(word, not tag.startswith(GRAMMAR_TAGS)) for word, tag in tagged(text)]
