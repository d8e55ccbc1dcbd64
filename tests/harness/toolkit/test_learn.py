import pytest
from driving import command, refusal, write_task
from hypothesis import given
from hypothesis import strategies as st
from parcels import NAIVE, PARCELS, SOUND, courier_of, distilled, solving, teacher
from scripted_server import call, error, say

from harness.config import toolkit as folder
from harness.toolkit import distilling

BREAKING = SOUND.replace("grams > 0", "grams > 0 AND id != 2")
LOOKUP = 'def total_grams(courier: str) -> int:\n    """Looked up."""\n    return {}[courier]\n'


def test_a_function_that_fails_the_second_task_is_revised_without_breaking_the_first(learn, tmp_path):
    done, prompts = learn(teacher(distilled(NAIVE), distilled(BREAKING), distilled(SOUND)))
    assert done.returncode == 0, done.stderr
    assert "2 of 2 training tasks pass" in done.stdout
    assert "1545" in prompts[0] + prompts[1]
    assert "grams > 0 AND courier = 'Heron'" in prompts[2]
    assert "'6126.00' where the gold has '7125'" in prompts[3]
    assert "it breaks task_1" in prompts[4]
    toolkit = folder.read(tmp_path / "kit")
    assert (toolkit.helper, toolkit.revision, toolkit.needs) == (SOUND, 2, {"parcels": ["courier", "grams"]})
    kept = "".join(path.read_text() for path in (tmp_path / "kit").glob("[!.]*"))
    assert "carried by Heron" in kept
    assert not any(text in kept for text in ("7125", "did Heron", str(tmp_path)))


@pytest.mark.parametrize(
    "answers", ['{"Swift": 1545, "Heron": 7125}', '{"Swift": 15 * 103, "Heron": int("5217"[::-1])}']
)
def test_a_toolkit_that_holds_the_answers_is_refused(learn, tmp_path, answers):
    done, _ = learn(teacher(distilled(LOOKUP.format(answers))), "--passes", 1)
    assert "merely holds the answer" in refusal(done)
    assert not folder.exists(tmp_path / "kit")


def test_a_later_pass_sees_the_miss_and_the_other_solutions(learn):
    def agent(request):
        first = "An earlier try" not in request["messages"][1]["content"]
        return call("write_answer(7125)") if courier_of(request) == "Heron" and first else solving(request)

    done, prompts = learn(teacher(distilled(SOUND), agent=agent))
    assert done.returncode == 0, done.stderr
    assert "was typed in" in prompts[2]
    assert "courier = 'Swift'" in prompts[2]


def test_learning_resumes_and_an_edited_toolkit_is_tested_again(learn, tmp_path):
    done, _ = learn(teacher(distilled(NAIVE), error(500, "down")))
    assert "down" in refusal(done)
    done, prompts = learn(teacher(distilled(SOUND)))
    assert (done.returncode, len(prompts)) == (0, 1)
    assert learn(teacher())[1] == []

    (tmp_path / "kit" / "helper.py").write_text(NAIVE)
    done, prompts = learn(teacher(), "--check")
    assert (done.returncode, prompts) == (1, [])
    assert done.stdout.startswith("task_2: '6126.00'")


def test_learned_code_runs_only_in_the_contained_session(learn, tmp_path):
    escaping = f"pd.DataFrame().to_csv({str(tmp_path / 'escaped')!r})\n{SOUND}"
    done, _ = learn(teacher(distilled(escaping)), "--passes", 1)
    assert "No toolkit was learned" in refusal(done)
    assert not (tmp_path / "escaped").exists()


def test_tasks_in_folders_are_learned_too(serve, tmp_path):
    write_task(
        tmp_path / "input" / "task_1", "What weight in grams did Swift carry?", {"parcels.csv": PARCELS}
    )
    (tmp_path / "output" / "task_1").mkdir(parents=True)
    (tmp_path / "output" / "task_1" / "gold.csv").write_text("grams\n1545\n")
    server = serve(teacher(distilled(SOUND)))
    done = command("learn", tmp_path / "input", "--out", tmp_path / "kit", *server.flags)
    assert "1 of 1 training task pass" in done.stdout, done.stderr


def test_a_folder_with_other_files_is_not_made_a_toolkit(learn, tmp_path):
    (tmp_path / "kit").mkdir()
    (tmp_path / "kit" / "helper.py").write_text("mine")
    assert "something else" in refusal(learn(teacher(say("")))[0])
    assert (tmp_path / "kit" / "helper.py").read_text() == "mine"


PIECES = [
    "```python\n",
    "```\n",
    "# task_1: Why?\n",
    "def f():\n",
    '    """Doc."""\n',
    "write_answer(f())\n",
    "(",
    "\0",
]


@given(st.lists(st.sampled_from(PIECES)))
def test_any_reply_gives_a_documented_toolkit_or_a_reason(pieces):
    try:
        toolkit = distilling.revised(folder.Toolkit(), "".join(pieces), ["task_1"])
    except distilling.Unusable as refused:
        assert str(refused)
    else:
        assert toolkit.signatures()[0] == "f()  # Doc."


@given(st.text(st.characters(codec="utf-8", exclude_characters="\r")))
def test_a_toolkit_reads_back_as_it_was_written(tmp_path_factory, text):
    example = folder.Example(question=text, code=text)
    toolkit = folder.Toolkit(
        revision=1, helper=SOUND, examples=[example], tests={"task_1": text}, insights=["A."]
    )
    folder.write(place := tmp_path_factory.mktemp("kit"), toolkit)
    assert folder.read(place) == toolkit
