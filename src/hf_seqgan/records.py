"""What a run records of its training. It is saved as JSON, and holds no text of the corpus and no path."""

from typing import Any, Literal, NotRequired, TypedDict

Measures = dict[str, float]
Grade = Literal["yes", "partly", "no", "unknown"]


class Selection(TypedDict):
    """The adversarial phase's first, saved and last generator."""

    mle: Measures
    kept: Measures
    last: Measures
    kept_step: int
    steps: int


class PhaseRecord(TypedDict):
    seconds: float
    steps: int
    stopped: str | None
    """A sentence that says why the phase ended early."""


class Answer(TypedDict):
    question: str
    grade: Grade
    text: str
    failing: list[list[str]]
    """Each a column and one of its values, as in `unjudged`."""
    unjudged: list[list[str]]


class Figures(TypedDict):
    """The report's numbers. docs/report.md explains them. Format 1 lacks the first two."""

    answers: NotRequired[list[Answer]]
    checks: NotRequired[dict[str, Any]]
    verdict: dict[str, Any]
    scores: dict[str, Measures]
    curves: dict[str, list[Measures]]
    protocol: dict[str, Any]
    method: list[str]


class RunInfo(TypedDict, total=False):
    settings: dict[str, Any]
    given_settings: list[str]
    """Those that the caller chose. A release may change the others' defaults."""
    data: dict[str, Any]
    """Checksums, by which resuming knows the data again."""
    rows: dict[str, int]
    selection: Selection | None
    phases: dict[str, PhaseRecord]
    evaluation: Figures
    parent: str
    """The Hub name, or the folder's own name, of the run that this one went on from."""
    rewards: list[dict[str, Any]]
    images: dict[str, int]
    held_out: Measures
