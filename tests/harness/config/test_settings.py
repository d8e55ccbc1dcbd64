import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness import HarnessError
from harness.config.profile import configure


def test_a_flag_beats_the_environment_which_beats_the_file_which_beats_the_profile(tmp_path, monkeypatch):
    config = tmp_path / "harness.toml"
    config.write_text("max-turns = 7\nseed = 7\ncontext_window = 7000\n")
    monkeypatch.setenv("HARNESS_SEED", "8")
    monkeypatch.setenv("HARNESS_MAX_TURNS", "8")
    settings, _ = configure({"seed": "9", "workers": None}, config)
    assert (settings.seed, settings.max_turns, settings.context_window, settings.tools) == (9, 8, 7000, False)


def test_the_competitions_variables_choose_the_model(monkeypatch):
    for name, value in {
        "MODEL_NAME": "big",
        "MODEL_API_URL": "http://127.0.0.1:1",
        "MODEL_API_KEY": "k3y",
    }.items():
        monkeypatch.setenv(name, value)
    settings, profile = configure({})
    assert (settings.model, settings.api_base, profile.name) == ("big", "http://127.0.0.1:1", "generic")
    assert "k3y" not in repr(settings) + str(settings.recorded())


@pytest.mark.parametrize(
    ("model", "name"), [(None, "smollm3"), ("ollama/smollm2:1.7b", "small"), ("other", "generic")]
)
def test_the_profile_is_matched_by_the_models_name(model, name):
    assert configure({"model": model})[1].name == name


@given(st.integers(0, 99), st.integers(0, 99), st.integers(1, 99))
def test_times_are_read_in_any_unit(hours, minutes, seconds):
    total = hours * 3600 + minutes * 60 + seconds
    for spelling in (f"{hours}h{minutes}m{seconds}s", f" {hours}H {minutes} m {seconds}", str(total), total):
        assert configure({"time_limit": spelling})[0].time_limit == total


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"max_turn": 3}, "nearest are max_turns"),
        ({"time_limit": "soon"}, "such as 90s"),
        ({"attempts": "0"}, "'0' does not fit the setting attempts"),
        ({"temperature": "nan"}, "temperature"),
        ({"profile": "nope"}, "generic, granite, qwen3.5, small"),
        ({"api_base": "http://127.0.0.1:1"}, "--model"),
    ],
)
def test_a_bad_setting_is_named(given, said):
    with pytest.raises(HarnessError, match=said):
        configure(given)
