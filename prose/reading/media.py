"""Decode a recording: a keyframe for each slide, and its sound in stretches."""

from collections import deque
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray
from PIL.Image import Image, fromarray

from prose.errors import ProseError
from prose.reading.speech import SAMPLE_RATE, Sound

MAX_HOURS = 4
FORMATS = "mov,matroska,avi,mp3,wav,flac,ogg,aac,mpegts,flv,asf"
"""No playlists, which would make FFmpeg open other files and addresses."""
STRETCH_SECONDS = 600
"""Keeps memory flat, and an upload under the usual limit of 25 MB."""
PAUSE_SEARCH_SECONDS = 10
LOOK_SECONDS = 0.5
MOVING_SECONDS = 8
"""How often a picture that never comes to rest is read."""
SMALL_CHANGE_SECONDS = 1.5
"""How often a change in a few blocks is read. It may be a new figure, but is more often the pointer."""
SMALL_BLOCKS = 4
EDGE = 6
"""Rows of the small picture, at its top and bottom, where a progress bar creeps."""
BLOCK, BLOCKS_ACROSS, BLOCKS_DOWN = 20, 24, 14
CHANGED_LEVEL = 40
CHANGED_PIXELS = 3
LONGEST_SIDE = 1920

Grey = NDArray[np.int16]


def open_recording(path: Path) -> InputContainer:
    try:
        container = av.open(
            str(path.resolve()), options={"format_whitelist": FORMATS}, metadata_errors="ignore"
        )
    except av.FFmpegError:
        raise ProseError("it is damaged or not a recording; export it again") from None
    if (container.duration or 0) / av.time_base > MAX_HOURS * 3600:
        container.close()
        raise ProseError(f"it plays for more than {MAX_HOURS} hours; split it")
    return container


def keyframes(container: InputContainer) -> Iterator[tuple[float, Image]]:
    """Each picture that is new and has come to rest, and when it appeared.

    Blocks that keep changing, such as the presenter's face, are left out of both judgements.
    """
    motion: deque[NDArray[np.bool_]] = deque(maxlen=6)
    previous = kept = None
    kept_at = 0.0
    for time, frame in _looks(container):
        grey = _grey(frame)
        if previous is not None:
            motion.append(_changed(grey, previous))
            calm = np.sum(motion, axis=0) < 4
            new = np.ones_like(calm) if kept is None else _changed(grey, kept)
            at_rest = (motion[-1] & calm).sum() <= SMALL_BLOCKS
            settled = int((new & calm & ~motion[-1]).sum()) if at_rest else 0
            wait = 0 if settled > SMALL_BLOCKS else SMALL_CHANGE_SECONDS if settled else MOVING_SECONDS
            if new.any() and time - kept_at >= wait:
                kept, kept_at = grey, time
                yield time - LOOK_SECONDS, _picture(frame)
        previous = grey


def _looks(container: InputContainer) -> Iterator[tuple[float, av.VideoFrame]]:
    """What is on screen at each look. The last frame is held for one more, so that it counts as at rest."""
    stream = container.streams.video[0]
    stream.thread_type = "AUTO"
    time, shown = 0.0, None
    for frame in container.decode(stream):
        appears = min(_seconds(frame, container, time), MAX_HOURS * 3600)
        while shown is not None and time < appears:
            yield time, shown
            time += LOOK_SECONDS
        shown = frame
    if shown is not None:
        yield from ((time, shown), (time + LOOK_SECONDS, shown))


def _seconds(frame: av.VideoFrame, container: InputContainer, default: float) -> float:
    return default if frame.pts is None else frame.time - (container.start_time or 0) / av.time_base


def _grey(frame: av.VideoFrame) -> Grey:
    small = frame.reformat(
        BLOCK * BLOCKS_ACROSS, BLOCK * BLOCKS_DOWN + 2 * EDGE, "gray", interpolation="AREA"
    )
    return small.to_ndarray()[EDGE:-EDGE].astype(np.int16)


def _changed(a: Grey, b: Grey) -> NDArray[np.bool_]:
    """Which blocks differ by more than compression noise. One changed digit is enough."""
    pixels = (np.abs(a - b) > CHANGED_LEVEL).reshape(BLOCKS_DOWN, BLOCK, BLOCKS_ACROSS, BLOCK)
    return np.asarray(pixels.sum(axis=(1, 3)) >= CHANGED_PIXELS)


def _picture(frame: av.VideoFrame) -> Image:
    picture = fromarray(frame.to_ndarray(format="rgb24")).rotate(frame.rotation, expand=True)
    picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    return picture


def stretches(container: InputContainer) -> Iterator[tuple[float, Sound]]:
    """Mono sound with its start time, cut at a quiet moment so that no word is split."""
    resampler = av.AudioResampler("s16", "mono", SAMPLE_RATE)
    parts: list[Sound] = []
    start = held = 0
    for frame in chain(container.decode(audio=0), [None]):
        for resampled in resampler.resample(frame):
            parts.append(resampled.to_ndarray()[0].astype(np.int16))
            held += resampled.samples
        if held >= STRETCH_SECONDS * SAMPLE_RATE:
            sound = np.concatenate(parts)
            end = _last_pause(sound)
            yield start / SAMPLE_RATE, sound[:end]
            parts, start, held = [sound[end:]], start + end, held - end
    if held:
        yield start / SAMPLE_RATE, np.concatenate(parts)


def _last_pause(sound: Sound) -> int:
    step = SAMPLE_RATE // 4
    tail = sound[-PAUSE_SEARCH_SECONDS * SAMPLE_RATE :]
    quietest = int(tail.reshape(-1, step).std(axis=1).argmin())
    return len(sound) - len(tail) + quietest * step + step // 2
