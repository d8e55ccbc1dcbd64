"""The events of an attempt's record, one to a line of JSON."""

from datetime import date, datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from runs.answer import Answer

FORMAT = 2
"""The version of the record format. Every trace, vote and manifest carries it."""

Message = dict[str, Any]
"""A chat message in OpenAI's shape."""

Stop = Literal[
    "answered",  # a reply's code wrote an answer and finished cleanly
    "max_turns",
    "timeout",
    "paused",  # its share of the run's time ended; it goes on if there is more, or on resuming
    "malformed",  # too many replies in a row held nothing to run
    "repeated",  # the same failing cell, again and again
    "context",  # the prompt does not fit the model, even after shrinking
    "service",  # the model's server failed; the attempt is tried again on resuming
    "bad_input",  # the task's files could not be used
    "error",  # a fault of the harness
]

Purpose = Literal[
    "agent",
    "reading",
    "review",
    "plan",
    "verify",
    "route",
    "distil",
    "audit",
    "insight",
    "query",
    "look",
    "findings",
    "probe",
    "earlier",
]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_inf_nan="constants")


class Call(Record):
    """A native tool call, as the server sent it."""

    id: str = ""
    name: str = ""
    arguments: str = ""


class Alternative(Record):
    """A reply that the model nearly wrote instead."""

    content: str
    odds: float
    """Its probability over the reply's, at the token where the two part."""


class Reply(Record):
    """What a model said, before any repair."""

    content: str = ""
    reasoning: str = ""
    calls: list[Call] = []
    finish_reason: str = "stop"
    likelihood: float | None = None
    """The probability that the model gave to the whole reply, where that is known."""
    alternatives: list[Alternative] = []
    prompt_tokens: int = 0
    completion_tokens: int = 0
    seconds: float = 0
    waited: float = 0
    """Seconds in a queue or backing off, which count against no attempt's budget."""
    retries: int = 0
    cached: bool = False


class Note(Record):
    """Something that the loaders converted or set aside."""

    table: str
    column: str = ""
    text: str


class Listed(Record):
    """What a task file says of a task, besides its question."""

    task_id: str
    guidelines: str


class Asked(Record):
    """An earlier question of a conversation."""

    question: str
    sql: str = ""
    """The query that answered it, if that is known."""


class Started(Record):
    kind: Literal["started"] = "started"
    format: int = FORMAT
    task_id: str
    attempt: int
    """Counted from 1."""
    time: datetime
    today: date | None = None
    """The date that the model was told, and that its queries took for today."""
    question: str
    history: list[Asked] = []
    listed: Listed | None = None
    task_file: str = ""
    """Where a listed task was read from."""
    exploring: bool = False
    """The attempt writes a notebook, and its session can plot."""
    paths: list[str]
    inputs: dict[str, str] = {}
    """The fingerprint of each input file, by its name within the task."""
    model: str
    seed: int
    temperature: float
    weight: float | None = None
    """What an ensemble has made its vote count."""
    settings: dict[str, Any] = {}
    """So that the attempt replays by itself, even in an ensemble of different runs."""
    prompts: dict[str, str] = {}
    """The fingerprint of each prompt file, by name. If it is empty, the manifest has them."""
    briefing: str = ""
    warnings: list[str] = []
    """What could not be read, or may mislead."""
    notes: list[Note] = []

    @property
    def guidelines(self) -> str:
        return self.listed.guidelines if self.listed else ""


class Replied(Record):
    """One call of the model."""

    kind: Literal["replied"] = "replied"
    purpose: Purpose
    request: str
    """The fingerprint of the whole request."""
    messages: list[Message]
    """What the model was sent that the attempt's previous agent call had not sent."""
    layout: list[int | None] | None = None
    """The whole request: each message's place in that previous call, or None for the next of `messages`."""
    tools: bool | None = None
    reply: Reply


class Given(Record):
    """The answer's query was not written in this attempt."""

    kind: Literal["given"] = "given"
    by: Literal["user", "example", "candidate"]
    example: str = ""
    """The question of the verified example."""


class Repaired(Record):
    """What the agent's last reply was taken to mean."""

    kind: Literal["repaired"] = "repaired"
    cells: list[str]
    rules: list[str] = []
    problem: str | None = None
    """Why nothing could run."""

    @property
    def was_mended(self) -> bool:
        """The call ran, though it was not a native one or one plain block."""
        return bool(self.cells and set(self.rules) - {"fenced_code", "fenced_sql", "think_tags"})


class Aided(Record):
    """What an aid changed in the model's query."""

    kind: Literal["aided"] = "aided"
    code: str
    """The cell, as it runs."""
    changes: list[str]


class Rival(Record):
    sql: str
    weight: float
    group: int
    """Queries with the same result share it. The answer's is 0."""


class Ranked(Record):
    """The candidate queries that ran."""

    kind: Literal["ranked"] = "ranked"
    candidates: list[Rival]


class Assessed(Record):
    """How likely the attempt's answer is to be right."""

    kind: Literal["assessed"] = "assessed"
    signs: dict[str, float]
    probability: float
    reasons: list[str] = []
    """What lowered it, besides the doubts."""
    missing: str = ""
    """What the data lacks, if it cannot answer."""


class Judged(Record):
    """What was found wrong with an answer."""

    kind: Literal["judged"] = "judged"
    by: Literal["checks", "reviewer"]
    answer: str
    """Its fingerprint."""
    doubts: list[str]


class Planned(Record):
    """The plan of a stepwise attempt, whose last step is about to be coded."""

    kind: Literal["planned"] = "planned"
    steps: list[str]


class FellBack(Record):
    """The answer is unsure, so another profile's solver takes over."""

    kind: Literal["fell_back"] = "fell_back"
    profile: str
    settings: dict[str, Any]
    """Those that change."""


class Skipped(Record):
    """Something optional failed, and the attempt went on without it."""

    kind: Literal["skipped"] = "skipped"
    what: str
    why: str


class Translated(Record):
    """A part of a query that was not taken as SQLite would take it, or that may be wrong."""

    cause: str
    text: str
    doubtful: bool
    query: str


class Ran(Record):
    kind: Literal["ran"] = "ran"
    code: str
    output: str
    """As the model saw it, an error included."""
    failed: bool
    queries: list[str] = []
    """The SQL that ran without error."""
    answer_query: str | None = None
    """If the cell wrote an answer, the query that it came from, or empty."""
    notes: list[Translated] = []
    seconds: float
    setup: bool = False
    """The cell is a toolkit's helper.py."""
    restarted: bool = False
    """The cell ran in a new session, without the variables of those before it."""


class Reading(Record):
    """What a call of `prose_helper` returned."""

    kind: Literal["reading"] = "reading"
    call: str
    """The fingerprint of its arguments and of the documents that it read."""
    text: str
    tables: dict[str, Answer] = {}
    coverage: str = ""
    """How much of the first table was found."""
    doubts: dict[str, str] = {}
    """Why a column of it may be incomplete or wrong."""
    failed: bool = False


class Condition(Record):
    table: str
    column: str
    comparison: str
    values: list[int | float | str]
    place: str
    """Such as "shown at 0:42" or "on page 3"."""


class Stated(Record):
    """The rule, or the slide's table, that the question refers to."""

    kind: Literal["stated"] = "stated"
    document: str
    conditions: list[Condition] = []
    text: str = ""
    """For a person."""
    doubts: list[str] = []


class Answered(Record):
    """A call of `write_answer`. The last one stands."""

    kind: Literal["answered"] = "answered"
    answer: Answer
    fingerprint: str


class Finished(Record):
    kind: Literal["finished"] = "finished"
    reason: Stop
    detail: str = ""
    seconds: float
    """Without the time that replies `waited`."""
    prompts: list[str] | None = None
    """The prompt files that it used, if that is known."""


Event = Annotated[
    Started
    | Given
    | Planned
    | Replied
    | Repaired
    | Ranked
    | Aided
    | Assessed
    | Reading
    | Stated
    | Ran
    | Answered
    | Judged
    | FellBack
    | Skipped
    | Finished,
    Field(discriminator="kind"),
]
