"""What a document states that a question depends on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from prose.document import Document
from prose.extraction.days import Calendar
from prose.reader import Reader
from prose.rules import scenes
from prose.rules.conditions import Condition, read_conditions
from prose.rules.listings import Listing, best_listing, listing
from prose.rules.offers import Attribute
from prose.text import stems

VIDEO = "video 视频"


@dataclass(frozen=True)
class Statement:
    conditions: Sequence[Condition] = ()
    set_aside: Sequence[Condition] = ()
    doubts: Sequence[str] = ()
    listing: Listing | None = None
    """Only where there are no conditions."""


def read_statement(
    reader: Reader, document: Document, question: str, attributes: Sequence[Attribute], names: str
) -> Statement:
    """Unless the question points to the document, they must share two words that the data's `names` lack."""
    slides, known = scenes.slides(document), stems(names.replace("_", " "))
    is_video = document.is_recording
    own = stems(f"{PurePosixPath(document.name).stem.replace('_', ' ')} {VIDEO * is_video}") - known
    is_meant = not own.isdisjoint(stems(question))
    weighed = scenes.weights(question, slides)
    weighed = {word: weight for word, weight in weighed.items() if not (is_video and word in own)}
    tabled = {
        line for slide in slides for card in slide.cards if (found := listing(card)) for line in found.lines
    }
    tabled -= {line for line in tabled if any(each.span and each.is_named_in(line) for each in attributes)}
    calendar = Calendar([passage.text for passage in document.passages])
    for subject in scenes.subjects(slides, question, weighed, known):
        if is_meant or len(subject) > 1:
            about = scenes.about(slides, subject)
            read = (replace(s, lines=[line for line in s.lines if line not in tabled]) for s in about)
            standing, set_aside, doubts = read_conditions(reader, question, read, attributes, calendar)
            if not scenes.is_plain(slides, question, subject):
                doubts.append("the part that was read shares only single words with the question")
            if standing:
                return Statement(standing, set_aside, doubts)
            if shown := best_listing(slides, weighed, subject):
                return Statement(doubts=[*doubts, *shown.doubts], listing=shown)
    return Statement(doubts=["no rule or table was found in it"] * (is_meant and is_video))
