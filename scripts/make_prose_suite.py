"""Build the held-out suite of documents and videos from its sources in suites/prose.

    python scripts/make_prose_suite.py OUT [--font FILE]

Writes OUT/documents and OUT/video, each with input, output, evaluation/configs and truth.
Needs the espeak-ng program and a font with Chinese glyphs.
"""

import csv
import io
import json
import math
import random
import shutil
import subprocess
import tomllib
import wave
from collections.abc import Iterable, Sequence
from datetime import date
from html import escape
from pathlib import Path
from typing import Any

import av
import click
import duckdb
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont
from pydantic import BaseModel
from reportlab.lib.styles import getSampleStyleSheet  # type: ignore[import-untyped]
from reportlab.platypus import Paragraph, SimpleDocTemplate  # type: ignore[import-untyped]

SOURCES = Path(__file__).resolve().parent.parent / "suites/prose"
WIDTH, HEIGHT, MARGIN, GAP = 1280, 720, 32, 16
FRAME_RATE = 2
SAMPLE_RATE = 22_050  # espeak-ng's
VIDEO_SECONDS = 100
INK, MUTED, ACCENT, PAPER = "#1b2430", "#566273", "#1f4e79", "#e9edf2"


class Question(BaseModel):
    kind: str
    text: str
    sql: str


class DocumentCase(BaseModel):
    """A case.toml, which lies beside document.md, truth.csv and knowledge.md."""

    document: str  # its path in a task's context
    table: str  # the truth table's name in the queries
    key: str
    request: str
    sides: dict[str, str]  # a side table's path in a task's context, and its source CSV
    questions: list[Question]


class RandomTable(BaseModel):
    rows: int
    key: tuple[str, str]  # the column, and the prefix of its values
    choices: dict[str, list[str]]
    ranges: dict[str, tuple[int, int, int]]  # lowest, highest, step


class Slide(BaseModel):
    title: str
    tiles: list[str]  # each "label|value"
    panels: list[str]  # each a heading, then lines of cells parted by "|"
    note: str = ""
    say: str


class VideoCase(BaseModel):
    kind: str
    banner: str
    question: str
    sql: str
    screen: list[str]  # words that a reader must find on the screen
    speech: list[str]  # and in the speech
    tables: dict[str, RandomTable]  # by path in the task's context
    slides: list[Slide]


def prepared(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def write_json(path: Path, *values: object) -> None:
    """One value a line."""
    lines = [json.dumps(value, ensure_ascii=False, default=str) + "\n" for value in values]
    prepared(path).write_text("".join(lines), encoding="utf-8")


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with prepared(path).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    if path.suffix == ".json":
        write_json(path, {"table": path.stem, "records": [dict(zip(header, r, strict=True)) for r in rows]})
    else:
        write_csv(path, header, rows)


def column_config(index: int, name: str, values: Sequence[object]) -> dict[str, object]:
    config: dict[str, object] = {"gold_index": index, "gold_name": name}
    if any(isinstance(value, str) for value in values):
        return config | {"type": "text"}
    if any(isinstance(value, date) for value in values):
        return config | {"type": "date"}
    return config | {"type": "number", "comparison": {"mode": "decimal_places", "digits": 2}}


def write_task(suite: Path, task: str, question: str, answer: duckdb.DuckDBPyRelation) -> None:
    rows = answer.order("ALL").fetchall()
    if not rows:
        raise click.ClickException(f"The reference query of {suite.name}/{task} gives no rows.")
    columns = [column_config(i, name, [row[i] for row in rows]) for i, name in enumerate(answer.columns)]
    write_json(suite / "input" / task / "task.json", {"task_id": task, "question": question})
    write_csv(suite / "output" / task / "gold.csv", answer.columns, rows)
    write_json(
        suite / "evaluation/configs" / f"{task}.json",
        {"schema_version": "1.0", "task_id": task, "order_sensitive": False, "columns": columns},
    )


def write_document(source: Path, target: Path) -> None:
    """Copy Markdown, or typeset its headings and paragraphs as a PDF."""
    if target.suffix != ".pdf":
        shutil.copyfile(source, prepared(target))
        return
    styles = getSampleStyleSheet()
    story = []
    for block in source.read_text(encoding="utf-8").split("\n\n"):
        text = block.lstrip("#")
        level = len(block) - len(text)
        story.append(Paragraph(escape(text.strip()), styles[f"Heading{level}" if level else "BodyText"]))
    SimpleDocTemplate(str(prepared(target)), invariant=True).build(story)


def build_documents(suite: Path) -> None:
    index, kinds = [], list[dict[str, str]]()
    for path in sorted(SOURCES.glob("documents/*/case.toml")):
        case = DocumentCase.model_validate(tomllib.loads(path.read_text(encoding="utf-8")))
        source, truth = path.parent, f"truth/{case.table}.csv"
        shutil.copyfile(source / "truth.csv", prepared(suite / truth))
        with duckdb.connect() as database:
            database.read_csv(str(suite / truth)).create(case.table)
            for name, file in case.sides.items():
                database.read_csv(str(source / file)).create(Path(name).stem)
            for question in case.questions:
                task = f"task_{len(kinds) + 1}"
                context = suite / "input" / task / "context"
                write_document(source / "document.md", context / case.document)
                shutil.copyfile(source / "knowledge.md", context / "knowledge.md")
                for name in case.sides:
                    side = database.table(Path(name).stem)
                    write_table(context / name, side.columns, side.fetchall())
                write_task(suite, task, question.text, database.sql(question.sql))
                kinds.append({"task_id": task, "kind": question.kind, "gold_sql": question.sql})
        document = f"input/task_{len(kinds)}/context/{case.document}"
        index.append({"document": document, "table": truth, "key": case.key, "request": case.request})
    write_json(suite / "truth/index.jsonl", *index)
    write_json(suite / "output/kinds.jsonl", *kinds)


def generate(table: RandomTable, seed: str) -> tuple[list[str], list[list[object]]]:
    chance = random.Random(seed)
    key, prefix = table.key
    pools: dict[str, Sequence[object]] = {
        **table.choices,
        **{name: range(low, high + 1, step) for name, (low, high, step) in table.ranges.items()},
    }
    rows = [[f"{prefix}{1001 + n}", *map(chance.choice, pools.values())] for n in range(table.rows)]
    return [key, *pools], rows


def side_by_side(count: int) -> list[tuple[int, int]]:
    """The left edge and the width of each of `count` boxes across a slide."""
    width = (WIDTH - 2 * MARGIN - GAP * (count - 1)) // count
    return [(MARGIN + n * (width + GAP), width) for n in range(count)]


def draw_slide(slide: Slide, banner: str, font: ImageFont.FreeTypeFont) -> Image.Image:
    image = Image.new("RGB", (WIDTH, HEIGHT), PAPER)
    draw = ImageDraw.Draw(image)

    def put(text: str, x: int, y: int, room: int, size: int, colour: str) -> None:
        sized = font.font_variant(size=size)
        if sized.getlength(text) > room:
            raise click.ClickException(f"In this font, a text of {len(text)} characters overflows its box.")
        draw.text((x, y), text, colour, sized)

    draw.rectangle((0, 0, WIDTH, 100), ACCENT)
    put(banner, MARGIN, 10, WIDTH - 2 * MARGIN, 18, PAPER)
    put(slide.title, MARGIN, 38, WIDTH - 2 * MARGIN, 36, "white")
    for tile, (left, width) in zip(slide.tiles, side_by_side(len(slide.tiles)), strict=True):
        label, value = tile.split("|")
        draw.rounded_rectangle((left, 120, left + width, 236), 8, "white")
        put(label, left + GAP, 132, width - GAP, 20, MUTED)
        put(value, left + GAP, 166, width - GAP, 38, ACCENT)
    for panel, (left, width) in zip(slide.panels, side_by_side(len(slide.panels)), strict=True):
        heading, *lines = panel.splitlines()
        draw.rounded_rectangle((left, 254, left + width, 656), 8, "white")
        put(heading, left + GAP, 266, width - GAP, 26, ACCENT)
        for row, line in enumerate(lines):
            top, cells = 316 + 47 * row, line.split("|")
            step = (width - GAP) // len(cells)
            draw.line((left + GAP, top, left + width - GAP, top), PAPER, 2)
            for column, cell in enumerate(cells):
                put(cell, left + GAP + column * step, top + 7, step, 21, INK)
    put(slide.note, MARGIN, 670, WIDTH - 2 * MARGIN, 22, "#a32020")
    return image


def narrate(text: str, seconds: float) -> NDArray[np.int16]:
    """The text spoken, with silence around it: at least `seconds` long, and a whole number of frames."""
    command = ["espeak-ng", "-v", "en-us", "-s", "160", "--stdout"]
    spoken = subprocess.run(command, input=text.encode(), capture_output=True, check=True).stdout
    with wave.open(io.BytesIO(spoken)) as sound:
        samples = np.frombuffer(sound.readframes(sound.getnframes()), np.int16)
    frames = math.ceil(max(seconds, len(samples) / SAMPLE_RATE + 1) * FRAME_RATE)
    lead = SAMPLE_RATE // 2
    return np.pad(samples, (lead, frames * SAMPLE_RATE // FRAME_RATE - lead - len(samples)))


def write_video(path: Path, case: VideoCase, font: ImageFont.FreeTypeFont) -> None:
    with av.open(str(prepared(path)), "w") as container:
        video = container.add_stream("libx264", FRAME_RATE, {"preset": "veryfast", "tune": "stillimage"})
        assert isinstance(video, av.VideoStream)
        video.width, video.height, video.pix_fmt = WIDTH, HEIGHT, "yuv420p"
        audio = container.add_stream("aac", SAMPLE_RATE, layout="mono")
        assert isinstance(audio, av.AudioStream)
        shown = 0
        for slide in case.slides:
            samples = narrate(slide.say, VIDEO_SECONDS / len(case.slides))
            sound = av.AudioFrame.from_ndarray(samples.reshape(1, -1), format="s16", layout="mono")
            sound.sample_rate, sound.pts = SAMPLE_RATE, shown * SAMPLE_RATE // FRAME_RATE
            container.mux(audio.encode(sound))
            pixels = np.asarray(draw_slide(slide, case.banner, font))
            frame = av.VideoFrame.from_ndarray(pixels, format="rgb24").reformat(format="yuv420p")
            for _ in range(len(samples) * FRAME_RATE // SAMPLE_RATE):
                frame.pts = shown
                container.mux(video.encode(frame))
                shown += 1
        container.mux(audio.encode(None))
        container.mux(video.encode(None))


def video_truth(video: str, case: VideoCase) -> dict[str, Any]:
    slides = [
        "\n".join([case.banner, slide.title, *slide.tiles, *slide.panels, slide.note]).strip()
        for slide in case.slides
    ]
    return {
        "video": video,
        "kind": case.kind,
        "slides": slides,
        "narration": [slide.say for slide in case.slides],
        "must_find": [{"text": text, "from": "screen"} for text in case.screen]
        + [{"text": text, "from": "speech"} for text in case.speech],
    }


def build_videos(suite: Path, font: ImageFont.FreeTypeFont) -> None:
    index, queries = [], []
    for number, path in enumerate(sorted(SOURCES.glob("videos/*.toml")), start=1):
        case = VideoCase.model_validate(tomllib.loads(path.read_text(encoding="utf-8")))
        task = f"task_{number}"
        with duckdb.connect() as database:
            for name, table in case.tables.items():
                header, rows = generate(table, seed=name)
                write_table(suite / "input" / task / "context" / name, header, rows)
                columns = ", ".join(f"unnest(?) AS {column}" for column in header)
                values = [list(column) for column in zip(*rows, strict=True)]
                database.execute(f"CREATE TABLE {Path(name).stem} AS SELECT {columns}", values)
            write_task(suite, task, case.question, database.sql(case.sql))
        video = f"input/{task}/context/video/briefing.mp4"
        write_video(suite / video, case, font)
        index.append(video_truth(video, case))
        queries.append({"task_id": task, "gold_sql": case.sql})
    write_json(suite / "truth/index.jsonl", *index)
    write_json(suite / "output/gold_sql.jsonl", *queries)


@click.command(help=__doc__)
@click.argument("out", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--font",
    default="NotoSansCJK-Regular.ttc",
    show_default=True,
    help="A font's path, or the file name of an installed font.",
)
def main(out: Path, font: str) -> None:
    if not shutil.which("espeak-ng"):
        raise click.ClickException("The narration needs espeak-ng, which is not on the PATH.")
    try:
        face = ImageFont.truetype(font)
    except OSError as error:
        raise click.BadParameter(f"cannot open {font}", param_hint="--font") from error
    build_documents(out / "documents")
    build_videos(out / "video", face)


if __name__ == "__main__":
    main()
