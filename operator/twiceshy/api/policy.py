"""RemediationPolicy: the allowlist."""

from datetime import timedelta
from typing import Annotated, Literal

from pydantic import Field

from twiceshy.api.actions import Action
from twiceshy.api.base import Duration, Identifier, Model, rules, schema
from twiceshy.api.delivery import Delivery
from twiceshy.api.git import GitSource
from twiceshy.api.resource import Metadata, Status
from twiceshy.api.signals import Signal

BY_NAME = schema(**{"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"]})

_LabelValue = Annotated[str, Field(max_length=63)]


class Requirement(Model):
    model_config = rules(
        ("(self.operator in ['In', 'NotIn']) == (size(self.values) > 0)", "values go with In and NotIn, and only them")
    )
    key: Identifier
    """The label."""
    operator: Literal["In", "NotIn", "Exists", "DoesNotExist"]
    """How it is compared."""
    values: list[_LabelValue] = Field(default=[], max_length=64)
    """For In and NotIn."""

    def is_met_by(self, labels: dict[str, str]) -> bool:
        found = labels.get(self.key) in self.values if self.values else self.key in labels
        return found == (self.operator in ("In", "Exists"))


class Selector(Model):
    match_labels: dict[str, _LabelValue] = Field(default={}, max_length=32)
    """Labels that the workload must have."""
    match_expressions: list[Requirement] = Field(default=[], max_length=32)
    """Further requirements, all of which must hold."""

    def matches(self, labels: dict[str, str]) -> bool:
        is_labelled = self.match_labels.items() <= labels.items()
        return is_labelled and all(each.is_met_by(labels) for each in self.match_expressions)


def _at_least_a_second(field: str) -> tuple[str, str]:
    return f"!has(self.{field}) || duration(self.{field}) >= duration('1s')", f"{field} must be at least 1s"


class Verification(Model):
    model_config = rules(*map(_at_least_a_second, ("interval", "timeout", "rolloutTimeout")))
    rollout_timeout: Duration = timedelta(minutes=10)
    """How long the rollout may go without gaining a ready pod."""
    interval: Duration = timedelta(seconds=30)
    """The time between readings."""
    samples: int = Field(default=3, ge=1, le=100)
    """How many healthy readings in a row verify a fix."""
    timeout: Duration = timedelta(minutes=5)
    """How long signals may stay unhealthy once readings count."""
    max_timeout: Duration | None = None
    """How long they may if they are steadily getting better. The default is six times `timeout`."""
    watch: Duration = timedelta(minutes=30)
    """How long a verified fix must hold before the Incident is resolved, and a new state before it is Good."""
    recurrence: Duration = timedelta(hours=24)
    """A new Incident this soon after a fix, with nothing else changed, turns the success into a relapse."""

    @property
    def calm(self) -> timedelta:
        """How long the readings that make a verdict take. A container must have been up as long to count as stable."""
        return self.interval * self.samples

    @property
    def longest_wait(self) -> timedelta:
        return max(self.timeout, 6 * self.timeout if self.max_timeout is None else self.max_timeout)


class Limits(Model):
    model_config = rules(_at_least_a_second("approvalTimeout"))
    attempts: int = Field(default=3, ge=1, le=20)
    """Actions carried out per Incident."""
    guesses: int | None = Field(default=None, ge=0, le=20)
    """How many of those may be guesses, which nothing speaks for. Unset, only `attempts` limits them."""
    actions_per_hour: int = Field(default=6, ge=1, le=100)
    """Actions carried out per workload in any hour."""
    approval_timeout: Duration = timedelta(hours=4)
    """How long a proposal stays open."""


class Memory(Model):
    enabled: bool = True
    """If false, decide from evidence alone, and still retain."""


class PolicySpec(Model):
    model_config = rules(
        (
            "!(self.hold && self.delivery == 'Git') || "
            "self.actions.exists(a, has(a.delivery) && a.delivery == 'Direct')",
            "hold goes with delivery: Direct",
        )
    )
    selector: Selector
    """Selects workloads in this namespace by their own labels. {} selects all."""
    signals: Annotated[list[Signal], BY_NAME] = Field(default=[], max_length=16)
    """Evidence before an action and proof after it. The built-in signal `ready` always applies."""
    signals_from_alerts: bool = False
    """Also take the Prometheus rule of each alert that fires for the workload as a signal, with its own threshold."""
    actions: Annotated[list[Action], BY_NAME] = Field(default=[], max_length=32)
    """All that may be done. Where evidence and memory say nothing, this order holds."""
    verification: Verification = Verification()
    """How a fix is proven."""
    limits: Limits = Limits()
    """How much may be tried."""
    memory: Memory = Memory()
    """Whether past incidents inform proposals."""
    mode: Literal["Remediate", "Observe"] = "Remediate"
    """Observe investigates, says what it would do and learns from people, but changes nothing."""
    delivery: Delivery = "Direct"
    """Direct patches the live objects. Git never does: it waits for the change to arrive, and then verifies it."""
    git: GitSource | None = None
    """The workloads' source. With Git, a proposal is a pull request. With Direct, one follows a fix that works."""
    hold: bool = False
    """With Direct, pause Flux for the changed objects, or Argo CD for their Application, as part of the plan."""
    detect: bool = False
    """Open an Incident, with no alert, when a change breaks the signals during its trial."""
    priority: int = Field(default=0, ge=-1_000_000, le=1_000_000)
    """Where policies overlap, the highest wins a clash and gives the settings."""

    @property
    def writes_directly(self) -> bool:
        return any((each.delivery or self.delivery) == "Direct" for each in self.actions)


class RemediationPolicy(Model):
    """The signals that show a workload's health, and the only actions that twiceshy may take on it."""

    metadata: Metadata
    spec: PolicySpec
    """What is allowed, and how it is verified."""
    status: Status = Status()
    """Whether the policy can be used."""
