"""Video and audio: what was shown and what was said, in one timeline."""

from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import av

from prose.document import Passage
from prose.errors import ProseError
from prose.reading.draft import Draft
from prose.reading.media import keyframes, open_recording, stretches
from prose.reading.options import Options
from prose.reading.pictures import Scanner
from prose.reading.speech import Segment, transcribe
from prose.reading.wrapping import SENTENCE_END, cut, join_lines

MAX_KEYFRAMES = 1000
PAUSE_SECONDS = 2
LONGEST_SENTENCE_SECONDS = 20
SILENT_LEVEL = 30


@dataclass
class Slide:
    start: float
    text: str


def read_recording(path: Path, draft: Draft, options: Options) -> None:
    slides = _slides(path, draft, options)
    speech = _sentences(_speech(path, draft, options))
    draft.document.passages += _timeline(slides, speech)


def _slides(path: Path, draft: Draft, options: Options) -> list[Slide]:
    scanner = Scanner(options)
    slides: list[Slide] = []
    with open_recording(path) as container:
        try:
            for count, (time, picture) in enumerate(keyframes(container) if container.streams.video else ()):
                if count == MAX_KEYFRAMES:
                    raise ProseError(
                        f"only {MAX_KEYFRAMES:,} pictures are read, up to {_clock(time)}; split it"
                    )
                _add_slide(slides, Slide(time, scanner.slide(picture)))
        except av.FFmpegError:
            draft.problem("The picture is damaged, so slides may be missing; export the file again.")
        except ProseError as error:
            draft.setback(f"Slides are missing: {error}.")
    draft.setback(*scanner.problems())
    return slides


def _add_slide(slides: list[Slide], slide: Slide) -> None:
    """A slide that only gains lines, as its points appear one by one, is one slide."""
    if slides and set(slides[-1].text.split("\n")) <= set(slide.text.split("\n")):
        slides[-1].text = slide.text
    elif slide.text:
        slides.append(slide)


def _speech(path: Path, draft: Draft, options: Options) -> Iterator[Segment]:
    audible = False
    with open_recording(path) as container:
        try:
            for start, sound in stretches(container) if container.streams.audio else ():
                if sound.max() > SILENT_LEVEL:
                    audible = True
                    for heard in transcribe(sound, options):
                        yield Segment(
                            start=start + heard.start, end=start + heard.end, text=heard.text.strip()
                        )
        except av.FFmpegError:
            draft.problem("The sound is damaged, so speech may be missing; export the file again.")
        except ProseError as error:
            draft.setback(f"Speech is missing: {error}.")
        else:
            if not audible:
                draft.problem("It has no sound.")


def _sentences(segments: Iterator[Segment]) -> list[Segment]:
    """Whisper ends segments in mid-sentence, where a search for a phrase would miss it."""
    sentences: list[Segment] = []
    for segment in segments:
        if sentences and _runs_on(sentences[-1], segment):
            sentences[-1].end, sentences[-1].text = (
                segment.end,
                join_lines([sentences[-1].text, segment.text]),
            )
        elif segment.text:
            sentences.append(segment)
    return sentences


def _runs_on(sentence: Segment, segment: Segment) -> bool:
    soon = (
        segment.start - sentence.end < PAUSE_SECONDS
        and segment.end - sentence.start < LONGEST_SENTENCE_SECONDS
    )
    return soon and not SENTENCE_END.search(sentence.text)


def _timeline(slides: list[Slide], speech: list[Segment]) -> Iterator[Passage]:
    """Speech follows the slide that was on screen halfway through it, and shares its section."""
    starts = [slide.start for slide in slides]
    said: list[list[Segment]] = [[] for _ in range(len(slides) + 1)]
    for sentence in speech:
        said[bisect(starts, (sentence.start + sentence.end) / 2)].append(sentence)
    for number, slide in enumerate([Slide(0, ""), *slides]):
        section = f"slide {number}" if number else ""
        for text in filter(None, cut(slide.text)):
            yield Passage(text=text, place=_clock(slide.start), section=section, kind="shown")
        for sentence in said[number]:
            place = _clock(max(sentence.start, slide.start))
            yield from (
                Passage(text=text, place=place, section=section, kind="said") for text in cut(sentence.text)
            )


def _clock(seconds: float) -> str:
    minutes, second = divmod(int(seconds), 60)
    hour, minute = divmod(minutes, 60)
    return f"{hour}:{minute:02}:{second:02}" if hour else f"{minute}:{second:02}"
