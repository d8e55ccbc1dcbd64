"""Jobs made of many attempts: a notebook, and a toolkit."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from harness.api.arguments import (
    Paths,
    StrPath,
    announced,
    check_outside,
    check_text,
    configured,
    data_of_tasks,
    log,
    new_record,
    optional,
)
from harness.config import extras
from runs.errors import HarnessError

if TYPE_CHECKING:
    from harness.notebook.exploring import Explored
    from harness.toolkit.learn import Learned


@contextmanager
def _unprinted() -> Iterator[None]:
    """Progress goes only to the handlers that the program has set up."""
    log.addHandler(handler := logging.NullHandler())
    try:
        yield
    finally:
        log.removeHandler(handler)


@_unprinted()
def explore(
    paths: Paths,
    out: StrPath,
    *,
    goal: str = "",
    no_model: bool = False,
    predict: str | Sequence[str] = (),
    forecast: str | Sequence[str] = (),
    force: bool = False,
    config: StrPath | None = None,
    **settings: object,
) -> "Explored":
    """Write a notebook. The result has its `findings`, `warnings`, `failures` and `record`."""
    extras.require("explore")
    from harness.notebook import exploring

    if (out := Path(out)).suffix.lower() != ".ipynb" or out.is_dir():
        raise HarnessError(f"{out} is not a notebook's name; give --out a file that ends in .ipynb.")
    if out.exists() and not force:
        raise HarnessError(f"{out} exists; name another file, or add --force to replace it.")
    check_text("retype the goal", goal)
    if no_model and settings.get("vision_model"):  # `api_base` is then the vision model's
        settings["model"] = settings.get("model") or settings["vision_model"]
    chosen, profile = (configured if no_model else announced)(settings, config)
    chosen = chosen.model_copy(
        update={"as_written": bool(chosen.as_written), "vision": chosen.vision and not no_model}
    )
    wanted = [
        (helper, column)
        for helper, columns in {"predict": predict, "forecast": forecast}.items()
        for column in ([columns] if isinstance(columns, str) else columns)
    ]
    record, found = new_record(chosen, "explored", paths)
    order = exploring.Order(found, out, record, goal.strip(), not no_model, wanted)
    return exploring.explore(order, chosen, profile.with_toolkit(None))


@_unprinted()
def learn(
    tasks: StrPath,
    out: StrPath,
    *,
    context: StrPath | None = None,
    gold: StrPath | None = None,
    configs: StrPath | None = None,
    passes: int = 3,
    check: bool = False,
    fresh: bool = False,
    config: StrPath | None = None,
    **settings: object,
) -> "Learned":
    """Turn tasks with answers into a toolkit, or with `check` only test it. `faults` has those that fail."""
    from harness.toolkit.learn import learn
    from harness.toolkit.training import Source, Training

    if check and fresh:
        raise HarnessError("--check changes nothing, so it cannot be --fresh; leave one out.")
    training = Training(
        Source(
            tasks=Path(tasks),
            context=data_of_tasks(context, settings, config),
            gold=optional(gold),
            configs=optional(configs),
        )
    )
    chosen, profile = announced(settings, config)
    check_outside(Path(out), [path for task in training.tasks for path in task.paths])
    return learn(training, Path(out), chosen, profile.with_toolkit(None), 0 if check else passes, fresh)
