"""The report, in a real browser."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from runs.answer import Answer
from runs.events import Ran, Repaired, Replied, Reply
from runs.report.page import write_report
from runs.scoring import Gold

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="there is no chromium on the PATH")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def visit(browser, tmp_path):
    """Open a report. The test fails if the page reports an error or asks for any other file."""
    page = browser.new_page(offline=True)
    path = tmp_path / "report.html"
    faults = []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: request.url.startswith(path.as_uri()) or faults.append(request.url))

    def open_report(folders, gold=None, address=""):
        write_report(folders, path, gold)
        page.goto(path.as_uri() + address)
        return page

    yield open_report
    page.close()
    assert not faults


def listed(page):
    return page.locator(".tasks tbody tr:visible a").all_inner_texts()


def test_filter_sort_and_open_tasks(visit, record, suite):
    run = record()
    run.attempt("task_1", 1, question="How many cats?", seconds=30)
    run.attempt("task_2", 5, question="How many dogs?", seconds=4, briefing="Table pets")
    run.attempt("task_10", None, "max_turns", seconds=100)
    page = visit([run], Gold(suite(*["n\n1\n"] * 10)))
    expect(page.locator(".summary")).to_contain_text("1 of 3 tasks right; 10.0% of the suite's 10")
    expect(page.locator(".chart svg")).to_have_count(5)
    assert listed(page) == ["task_1", "task_2", "task_10"]

    page.get_by_role("button", name="Seconds").click()
    assert listed(page) == ["task_2", "task_1", "task_10"]
    page.get_by_role("button", name="Seconds").click()
    assert listed(page) == ["task_10", "task_1", "task_2"]
    page.get_by_label("Filter").fill("CATS")
    assert listed(page) == ["task_1"]
    page.get_by_role("button", name="wrong values").click()
    assert listed(page) == ["task_2"]

    page.get_by_role("cell", name="How many dogs?").click()
    details = page.get_by_role("dialog")
    for text in ("How many dogs?", "Table pets", "SELECT n FROM t", "attempt 1 wins", "Only in the gold"):
        expect(details).to_contain_text(text)
    details.get_by_text("Briefing").click()
    expect(details.get_by_text("Table pets")).to_be_visible()
    page.keyboard.press("Escape")
    expect(details).to_be_hidden()
    page.get_by_role("link", name="task_2").click()
    expect(details).to_be_visible()


def test_compare_two_runs(visit, record, suite):
    before, after = record("before"), record("after", model="large")
    for task_id in ("task_1", "task_2"):
        before.attempt(task_id, 2)
        after.attempt(task_id, 1)
    page = visit([before, after], Gold(suite("n\n1\n", "n\n1\n")), "#0/task_2")
    expect(page.locator(".verdict .pill")).to_have_text(["wrong", "right"])
    left, right = (part.bounding_box() for part in page.locator("article > div").all())
    assert left["y"] == right["y"]
    page.get_by_label("Close").click()
    expect(page.locator(".gained a")).to_have_text(["task_1", "task_2"])
    expect(page.locator(".change")).to_have_text("+100.0 points could be noise")
    expect(page.locator(".settings tbody")).to_have_text("modelsmalllarge")


def test_long_details_are_packed_and_open_all_the_same(visit, record):
    run = record()
    for number in range(30):
        run.attempt("task_1", f"城市 {number}")
    page = visit([run], address="#0/task_1")
    expect(page.locator("script[type='application/zlib']")).to_have_count(1)
    expect(page.locator(".attempt").last).to_contain_text("城市 29")


def test_data_and_model_text_stay_text(visit, record, suite):
    text = "</script></pre><!--<script>'\"><em id=data>&amp; {{ 1 }}"
    task_id = "a'\"<em id=data> #100%"
    run = record(task_id, model=text)
    events = [
        Replied(
            purpose="agent", request="", messages=[{"role": text, "content": text}], reply=Reply(content=text)
        ),
        Repaired(cells=[], rules=[text], problem=text),
        Ran(code=text, output=text, failed=True, queries=[text], seconds=0),
    ]
    answer = Answer(columns=[text], rows=[[text]])
    for name in (task_id, "task_1"):
        run.attempt(name, answer, events=events, question=text, briefing=text, warnings=[text])
    page = visit([run, record("other")], Gold(suite("n\n1\n")))
    for name in (task_id, "task_1"):
        page.locator(".tasks").get_by_role("link", name=name).click()
        expect(page.locator("#title")).to_have_text(name)
        expect(page.locator("article h2")).to_have_text(text)
        expect(page.locator("article .data td").first).to_have_text(text)
        expect(page.locator("em")).to_have_count(0)
        page.keyboard.press("Escape")
