import io
import json
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import av
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from prose.errors import ProseError
from prose.reading import Options, download, media

RATE = 16_000
KEY = "sk-not-to-be-shown"


def slide(*rows):
    picture = Image.new("RGB", (640, 360), "white")
    for y, row in enumerate(rows):
        for x, text in enumerate(row.split("|")):
            ImageDraw.Draw(picture).text(
                (40 + 250 * x, 30 + 60 * y), text, "black", ImageFont.load_default(26)
            )
    return picture


def saved(picture, kind="PNG"):
    file = io.BytesIO()
    picture.save(file, kind)
    return file.getvalue()


def tone(seconds):
    return (np.sin(np.arange(seconds * RATE) / 5) * 8000).astype(np.int16)


def recording(frames=(), sound=None, rate=2):
    file = io.BytesIO()
    with av.open(file, "w", "mp4") as container:
        video = container.add_stream("libx264", rate, width=640, height=360) if frames else None
        audio = container.add_stream("aac", RATE, layout="mono") if sound is not None else None
        if video:
            for frame in [*map(av.VideoFrame.from_image, frames), None]:
                container.mux(video.encode(frame))
        if audio:
            samples = av.AudioFrame.from_ndarray(sound[None], "s16", "mono")
            samples.sample_rate = RATE
            container.mux(audio.encode(samples) + audio.encode(None))
    return file.getvalue()


def seeing(*texts):
    replies = iter(texts)
    return lambda png: Image.open(io.BytesIO(png)).format == "PNG" and next(replies)


def timeline(document):
    return [(p.place, p.kind, p.text) for p in document.passages]


@pytest.fixture
def server():
    """A transcription server that plays its `replies` and keeps its `requests`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            server.requests.append((self.path, self.headers["Authorization"], body))
            status, reply = server.replies.pop(0)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests = []
        server.options = {"speech_api_base": f"http://127.0.0.1:{server.server_port}", "speech_api_key": KEY}
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_ocr_keeps_a_row_on_one_line(read_file):
    document = read_file("a.mp4", recording([slide("Mill output", "Arle Top|412", "Brook|37.5")] * 3))
    assert timeline(document) == [("0:00", "shown", "Mill output\nArle Top | 412\nBrook | 37.5")]
    assert document.problems == ["It has no sound."]


def test_slides_and_speech_share_a_timeline(read_file, server):
    spoken = [(0, 1, " The limit was"), (1, 2, " twelve."), (2.5, 6, " Now it is higher.")]
    segments = [{"start": start, "end": end, "text": text} for start, end, text in spoken]
    server.replies = [(200, {"text": "", "segments": segments})]
    video = recording([slide("Limit 12")] * 6 + [slide("Limit 13")] * 6, tone(6))
    document = read_file("a.mp4", video, see=seeing("Limit 12", "Limit 13"), **server.options)
    assert timeline(document) == [
        ("0:00", "shown", "Limit 12"),
        ("0:00", "said", "The limit was twelve."),
        ("0:03", "shown", "Limit 13"),
        ("0:03", "said", "Now it is higher."),
    ]
    assert server.requests[0][:2] == ("/v1/audio/transcriptions", f"Bearer {KEY}")


def test_a_face_a_progress_bar_and_a_fade_make_no_keyframes(tmp_path):
    first, second = slide(*["Wheat and rye|412 tonnes"] * 4), slide(*["Old barley|37 sacks sold"] * 4)
    frames = [*[first] * 10, Image.blend(first, second, 0.5), *[second] * 10]
    noise = np.random.default_rng(0)
    for index, frame in enumerate(frames):
        frames[index] = frame = frame.copy()
        frame.paste(Image.fromarray(noise.integers(0, 255, (9, 12), np.uint8)).resize((120, 90)), (510, 260))
        frame.paste("black", (0, 356, 30 * index, 360))
    (tmp_path / "a.mp4").write_bytes(recording(frames))
    with media.open_recording(tmp_path / "a.mp4") as container:
        assert [round(time / 5) for time, _ in media.keyframes(container)] == [0, 1]


def test_points_that_appear_one_by_one_are_one_slide(read_file):
    video = recording([slide("Plan")] * 4 + [slide("Plan", "Dredge the race")] * 4)
    document = read_file("a.mp4", video, see=seeing("Plan", "Plan\nDredge the race"))
    assert timeline(document) == [("0:00", "shown", "Plan\nDredge the race")]


def test_long_sound_is_sent_in_stretches_to_a_server_without_times(read_file, server, monkeypatch):
    monkeypatch.setattr(media, "STRETCH_SECONDS", 12)
    server.replies = [(400, {}), (200, {"text": "One."}), (400, {}), (200, {"text": "Two."})]
    sound = np.concatenate([tone(9), np.zeros(RATE // 2, np.int16), tone(6)])
    document = read_file("a.m4a", recording(sound=sound), **server.options)
    assert timeline(document) == [("0:00", "said", "One."), ("0:09", "said", "Two.")]


@pytest.mark.parametrize(("status", "cause"), [(401, "answered 401"), (200, "sent no transcript")])
def test_a_failing_server_costs_only_the_speech(read_file, server, status, cause):
    server.replies = [(status, {"error": f"bad key {KEY}"})]
    document = read_file(
        "a.mp4", recording([slide("Plan")] * 2, tone(1)), see=seeing("Plan"), **server.options
    )
    assert timeline(document) == [("0:00", "shown", "Plan")]
    assert cause in document.problems[0]
    assert KEY not in document.model_dump_json() + repr(Options(**server.options))


def test_a_wrong_speech_model_is_reported(read_file, tmp_path):
    (problem,) = read_file("a.m4a", recording(sound=tone(1)), speech_model=str(tmp_path)).problems
    assert "is not a Whisper model" in problem
    with pytest.raises(ProseError, match="could not be downloaded"):
        download(Options(speech_model="not/a/hub name", cache=tmp_path))


def test_silence_and_overlong_recordings(read_file, monkeypatch):
    silence = recording(sound=np.zeros(5 * RATE, np.int16))
    assert read_file("a.m4a", silence).problems == ["It has no sound."]
    monkeypatch.setattr(media, "MAX_HOURS", 0.001)
    with pytest.raises(ProseError, match="plays for more than"):
        read_file("a.m4a", silence)


def test_a_playlist_cannot_read_its_neighbour(read_file, tmp_path):
    (tmp_path / "other.mp4").write_bytes(recording([slide("Plan")] * 2))
    with pytest.raises(ProseError, match="not a recording"):
        read_file("a.mp4", "ffconcat version 1.0\nfile other.mp4\n")


def test_a_model_that_sees_reads_images_and_scans(read_file):
    for name, kind in [("a.png", "PNG"), ("a.pdf", "PDF")]:
        see = seeing("```markdown\n|Mill|t|\n|-|-|\n|Top|4|\n```")
        (table,) = read_file(name, saved(slide("Mill"), kind), see=see).tables
        assert (table.place, table.rows) == ("page 1", [["Top", "4"]])


def test_ocr_takes_over_from_a_failing_model(read_file):
    document = read_file("a.png", saved(slide("Limit 12")), see=seeing())
    assert timeline(document) == [("page 1", "text", "Limit 12")]
    assert "OCR took over" in document.problems[0]


def test_the_missing_extra_is_named(tmp_path):
    files = {"a.mp4": recording([slide("a")]), "a.png": saved(slide("a")), "a.pdf": saved(slide("a"), "PDF")}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    code = """import sys, pathlib
sys.modules.update(av=None, rapidocr=None)
from prose.reading import read
for name in sys.argv[1:]: print(*read(pathlib.Path(name), name).problems)"""
    output = subprocess.check_output([sys.executable, "-c", code, *files], cwd=tmp_path, text=True)
    assert output.count('pip install ".[video]"') == 3


@pytest.mark.skipif(not shutil.which("espeak-ng"), reason="espeak-ng makes the speech")
def test_whisper_is_converted_and_hears(read_file, tmp_path):
    words = "Good morning. The weather is very cold today, so please stay at home."
    subprocess.run(
        ["espeak-ng", "-v", "en-us", "-s", "140", "-w", tmp_path / "spoken.wav", words], check=True
    )
    download(Options(speech_model="openai/whisper-tiny", cache=tmp_path / "cache"))
    document = read_file("a.wav", (tmp_path / "spoken.wav").read_bytes(), speech_model="openai/whisper-tiny")
    assert "good morning" in document.passages[0].text.lower()
    assert document.problems == []


def test_cards_that_stand_side_by_side_are_read_apart(read_file):
    picture = slide("Plans", "", "Paint|Berths", "steel hulls|wooden hulls", "five years|nine tonnes")
    pixels = np.array(picture)
    page = (pixels == 255).all(axis=2)
    page[130:330, 30:260] = page[130:330, 280:520] = False
    pixels[page] = 235
    pixels[-8:] = 90  # a progress bar
    [shown] = read_file("a.mp4", recording([Image.fromarray(pixels)] * 4)).passages
    assert (
        shown.text.replace(" ", "")
        == "Plans\n\nPaint\nsteelhulls\nfiveyears\n\nBerths\nwoodenhulls\nninetonnes"
    )
