"""From a profile's settings to a solver. No other module reads `sql_only`, `strategy` or `review`."""

from harness.config.profile import Profile
from harness.config.settings import SolverSettings
from harness.data.prepare import Prepared
from harness.data.tasks import Task
from harness.query.view import ANGLES, Angle
from harness.solvers.agent import Agent
from harness.solvers.attempt import Attempt
from harness.solvers.brief import Brief
from harness.solvers.following import answer_earlier
from harness.solvers.loop import Solver
from harness.solvers.one_call import OneCall
from harness.solvers.one_query import OneQuery
from harness.solvers.review import Review
from harness.solvers.stepwise import Stepwise
from harness.solvers.toolkit_use import covers


def kind(settings: SolverSettings) -> type[Agent]:
    return OneQuery if settings.sql_only else Agent


def angles(settings: SolverSettings, profile: Profile) -> tuple[Angle, ...]:
    """The ways of showing the schema that a task's attempts take in turn."""
    return ANGLES if settings.vary and kind(settings) is OneQuery and not profile.toolkit else ANGLES[:1]


def brief(
    task: Task, prepared: Prepared, settings: SolverSettings, profile: Profile, number: int = 1
) -> Brief:
    ways = angles(settings, profile)
    return Brief(
        task, prepared, settings, profile, kind(settings) is OneQuery, ways[(number - 1) % len(ways)]
    )


def solver(attempt: Attempt) -> Solver:
    """Ready for its first turn."""
    settings, given = attempt.settings, attempt.brief
    calls = kind(settings) is OneQuery and covers(given.toolkit, given.task.question)
    agent = (OneCall if calls else kind(settings))(attempt)
    attempt.host.load_toolkit(attempt.session)
    if settings.read_first and given.prepared.documents.with_data:
        agent.read_first()
    if given.earlier and isinstance(agent, OneQuery):
        answer_earlier(attempt)
    planned: Solver = Stepwise(agent, attempt) if settings.strategy == "stepwise" else agent
    return Review(planned, attempt) if settings.review else planned
