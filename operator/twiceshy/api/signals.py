"""Signals, and what was read from them."""

import re
from datetime import datetime
from typing import Annotated, Literal, NamedTuple

from pydantic import AfterValidator, Field

from twiceshy.api.base import Duration, Few, Model, ShortName, Text, Time, Word, rules, safe_text

READY = "ready"
HISTORY = 32
_NUMBER = re.compile(r"\d+(\.\d+)?(e[-+]\d+)?")

State = Literal["Healthy", "Unhealthy", "Unknown"]


class Bounds(Model):
    model_config = rules(
        ("has(self.below) || has(self.above)", "set below, above or both"),
        ("!has(self.below) || !has(self.above) || self.above < self.below", "above must be less than below"),
    )
    below: float | None = None
    """Healthy values are less than this."""
    above: float | None = None
    """Healthy values are greater than this."""

    inclusive: bool | None = None
    """If true, a value that equals a bound is healthy too."""

    def __str__(self) -> str:
        limits = zip(
            ("at least", "at most") if self.inclusive else ("above", "below"), (self.above, self.below), strict=True
        )
        return " and ".join(f"{side} {limit:g}" for side, limit in limits if limit is not None)


class Signal(Model):
    model_config = rules((f"self.name != '{READY}'", f"name: {READY} is the built-in signal"))
    name: ShortName
    """Names the signal in whenBreached, unlessBreached and status."""
    query: Annotated[str, Field(min_length=1, max_length=4096)]
    """PromQL. $namespace, $workload and $pods (a regular expression of today's pods) are filled in at each reading."""
    healthy: Bounds
    """Every series must be within these bounds."""
    no_data: Literal["Inconclusive", "Healthy", "Unhealthy"] = "Inconclusive"
    """What an empty result means. NaN and errors are always inconclusive."""
    settle: Duration | None = None
    """How long after a rollout its readings start to count. The default is the query's longest range."""
    optional: bool | None = None
    """If true, it applies only to workloads for which it has had a value in the last 24 hours."""
    note: Text | None = None
    """What it means when the query returns no data, for the people who read that."""
    confined: bool | None = None
    """If true, the query is sent only if each selector names this namespace. An Incident's own always are."""


def _confined(signals: list[Signal]) -> list[Signal]:
    return [each.model_copy(update={"confined": True}) for each in signals]


# For signals from people who need no right to read other namespaces' metrics.
CONFINED = AfterValidator(_confined)


class Reading(Model):
    name: Word
    """The signal."""
    state: State
    """Unknown means that it could not be read."""
    value: Word | None = None
    """The worst series' value."""
    healthy: Word | None = None
    """The healthy range."""
    is_share: bool | None = None
    """True if it is a share of requests, which is shown in percent."""
    direction: Literal["High", "Low"] | None = None
    """On which side it is out of range."""
    gap: float | None = None
    """By how much it is out of range."""
    note: Text | None = None
    """Why it could not be read, and what to do."""
    unanswered: bool | None = None
    """True if Prometheus gave no usable answer, through no fault of the query."""
    metrics: Few[Word] | None = None
    """The metrics in its query, by which it is known under another name."""
    before: Word | None = None
    """Its last healthy value before this breach."""
    healthy_at: Time | None = None
    """When it had that value."""
    breached_at: Time | None = None
    """When it was first breached after that, or first read if it was never healthy."""
    alert: Literal["Pending", "Firing"] | None = None
    """Set if this is no signal but an alert that is active for the workload."""
    closing: bool | None = None
    """Only earlier releases wrote it."""
    piling_up: bool | None = None
    """True if it is an amount, and no rate, that has kept growing since its breach."""

    def shown(self, text: str | None) -> str:
        """A share reads better in percent."""
        return _NUMBER.sub(lambda it: f"{float(it[0]) * 100:.3g}%", text or "") if self.is_share else text or ""

    @property
    def measured(self) -> str:
        if self.name == READY or self.alert:
            return str(self.value)
        was = f", was {self.shown(self.before)}" if self.before else ""
        return f"{self.shown(self.value)} (healthy {self.shown(self.healthy)}{was})"

    @property
    def in_short(self) -> str:
        return (
            f"the workload has {str(self.value).replace(' available', ' pods available')}"
            if self.name == READY
            else f"{self.name} is {self.shown(self.value)}"
        )

    def __str__(self) -> str:
        if self.value is None:
            return f"{self.name} has no reading ({self.note})"
        return self.in_short if self.name == READY else f"{self.name} is {self.measured}"


def named(readings: list[Reading], state: State) -> list[str]:
    return [reading.name for reading in readings if reading.state == state]


def alert_name(labels: dict[str, str]) -> str:
    """No signal's name has a space."""
    return safe_text(f"alert {labels.get('alertname', 'with no name')}", 253)


def alert_reading(name: str, *, is_firing: bool) -> Reading:
    stage: Literal["Pending", "Firing"] = "Firing" if is_firing else "Pending"
    return Reading(name=name, state="Unhealthy", value=stage.lower(), gap=1, alert=stage)


def tells_of_trouble(alert_labels: dict[str, str]) -> bool:
    """Stock rules keep alerts of these severities firing on healthy workloads, and send them to nobody."""
    return alert_labels.get("severity", "").lower() not in ("info", "none")


class Health(NamedTuple):
    # Of its signals, and of `ready`.
    readings: list[Reading]
    # They can only count against a workload: an alert also ends when its series vanish.
    alerts: list[Reading]
    are_alerts_known: bool = True


def describe(readings: list[Reading], state: State) -> str:
    return "; ".join(str(reading) for reading in readings if reading.state == state)


def onset_of(readings: list[Reading]) -> datetime | None:
    """When the first of the breached signals was last healthy."""
    return min((each.healthy_at for each in readings if each.state == "Unhealthy" and each.healthy_at), default=None)


def overall(readings: list[Reading]) -> State:
    if named(readings, "Unhealthy"):
        return "Unhealthy"
    return "Unknown" if named(readings, "Unknown") or not readings else "Healthy"


class Sample(Model):
    at: Time
    """When it was read."""
    state: State
    """Of all signals together."""
    left: dict[str, float] = Field(default_factory=dict, max_length=64)
    """For each signal that was breached before the change: the share of its gap that is left. 0 is healthy."""


class Progress(Model):
    started_at: Time
    """When the wait began."""
    counts_from: Time | None = None
    """When readings start to count: after the rollout, and once no query's range reaches back before it."""
    read_at: Time | None = None
    """When the signals were last read."""
    healthy: int = 0
    """Healthy readings in a row."""
    unhealthy: int = 0
    """Unhealthy readings in all."""
    harmed: int = 0
    """Readings in a row in which a signal that was healthy before the change was not."""
    unread: int = 0
    """Readings in all that showed neither health nor a breach."""
    counted: int = 0
    """Readings in all."""
    ready_pods: int | None = None
    """The most pods of the rollout that have been ready."""
    advanced_at: Time | None = None
    """When that last rose."""
    history: list[Sample] = Field(default_factory=list, max_length=HISTORY)
    """The latest readings that counted, while a change is verified."""
    blips: dict[str, int] | None = Field(default=None, max_length=64)
    """For each signal that has left its healthy range only just: its unhealthy readings since, fewer than `samples`."""
    worsening: dict[str, Annotated[list[float], Field(max_length=100)]] | None = Field(default=None, max_length=64)
    """For each signal that is clearly worse than before the change: its gaps since it has been."""
    old_alerts: Few[Word] | None = None
    """The alerts that were active at the first reading after the change."""
    early_alerts: Few[Word] | None = None
    """Those that began with its rollout. The fault or the rollout may have brought them."""
    coincidence: Text | None = None
    """Why the change gets no credit whatever the series show, such as an alert that came with it."""
    untouched_at: Time | None = None
    """The last reading at which the change could not have had any effect yet."""
    readings: Annotated[list[Reading], Field(max_length=64)] = Field(default_factory=list)
    """The last reading of each signal."""
