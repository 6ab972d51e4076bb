"""Merge the policies that select a workload into the one set of rules that applies."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from twiceshy.api.actions import Action
from twiceshy.api.delivery import Delivery
from twiceshy.api.policy import PolicySpec, RemediationPolicy, Selector
from twiceshy.api.remediation import Proof
from twiceshy.api.signals import Signal
from twiceshy.state.live import Neighbour, Surroundings

# One less than a status holds, which leaves room for `ready`.
MAX_SIGNALS = 63


@dataclass(frozen=True)
class Allowed:
    action: Action
    selector: Selector
    # Why it may only be named, and not be carried out.
    withheld: str | None = None
    # None for that of the winning policy.
    delivery: Delivery | None = None


@dataclass(frozen=True)
class Rules:
    policies: list[str]
    # The winning policy, for its settings.
    settings: PolicySpec
    signals: list[Signal]
    # Those that only the Incident names. Its author needs no right to approve, so they prove less.
    incident_signals: frozenset[str]
    allowed: dict[str, Allowed]

    @property
    def only_observes(self) -> bool:
        return all(each.withheld for each in self.allowed.values()) if self.allowed else self.settings.mode == "Observe"

    @property
    def writes_directly(self) -> bool:
        return any(self.settings_for(name).delivery == "Direct" for name in self.allowed)

    def settings_for(self, action: str) -> PolicySpec:
        own = self.allowed[action].delivery if action in self.allowed else None
        return self.settings.model_copy(update={"delivery": own}) if own else self.settings

    @property
    def proof(self) -> Proof:
        added = sorted(self.incident_signals) or None
        return Proof(signals=self.signals, settings=self.settings.verification, added_signals=added)


def merge(
    policies: list[RemediationPolicy],
    labels: dict[str, str],
    incident_signals: list[Signal],
    from_alerts: Sequence[Signal] = (),
) -> Rules:
    selecting = [policy for policy in policies if policy.spec.selector.matches(labels)]
    return merge_selecting(selecting, incident_signals, from_alerts)


def _precedence(policy: RemediationPolicy) -> tuple[int, bool, bool, bool, str]:
    """In a tie, a policy that only adds signals must not replace the limits and the delivery of one that acts."""
    spec = policy.spec
    return -spec.priority, not spec.actions, spec.mode == "Observe", spec.delivery != "Git", policy.metadata.name


def _why_withheld(own: RemediationPolicy, selecting: list[RemediationPolicy]) -> str | None:
    """A mode belongs to its own policy's actions. A higher priority can only hold more back."""
    winner = selecting[0]
    deciding = (own, winner) if winner.spec.priority > own.spec.priority else (own,)
    return next(
        (f"the policy {it.metadata.name} is in mode Observe" for it in deciding if it.spec.mode == "Observe"), None
    )


def merge_selecting(
    policies: list[RemediationPolicy], incident_signals: list[Signal], from_alerts: Sequence[Signal] = ()
) -> Rules:
    selecting = sorted(policies, key=_precedence)
    signals: dict[str, Signal] = {}
    allowed: dict[str, Allowed] = {}
    for policy in selecting:
        for signal in policy.spec.signals:
            signals.setdefault(signal.name, signal)
        for action in policy.spec.actions:
            # Another policy cannot make an exception to the winner's delivery through Git.
            delivery = action.delivery if policy is selecting[0] or action.delivery == "Git" else None
            allowed.setdefault(
                action.name, Allowed(action, policy.spec.selector, _why_withheld(policy, selecting), delivery)
            )
    for signal in from_alerts:
        signals.setdefault(signal.name, signal)
    added = [signal for signal in incident_signals if signal.name not in signals]
    return Rules(
        policies=[policy.metadata.name for policy in selecting],
        settings=selecting[0].spec if selecting else PolicySpec(selector=Selector()),
        signals=[*signals.values(), *added],
        incident_signals=frozenset(signal.name for signal in added),
        allowed=allowed,
    )


def with_their_rules(around: Surroundings, policies: list[RemediationPolicy], own: Rules) -> Surroundings:
    """A neighbour is restarted only where twiceshy could have restored it in an Incident of its own."""

    def may_be_restored(it: Neighbour) -> bool:
        rules = merge(policies, it.labels, [])
        restores = (
            each.action
            for name, each in rules.allowed.items()
            if each.action.type == "Restore" and not each.withheld and rules.settings_for(name).delivery == "Direct"
        )
        own_restores = (name for name, each in own.allowed.items() if each.action.type == "Restore")
        is_direct = all(own.settings_for(each).delivery == "Direct" for each in own_restores)
        return is_direct and any(not each.kinds or it.kind in each.kinds for each in restores)

    return replace(
        around,
        neighbours=[
            replace(it, may_be_restored=may_be_restored(it)) if it.workload else it for it in around.neighbours
        ],
    )
