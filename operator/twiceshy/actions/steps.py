"""How far a step may go, where the policy gives it as a share of what the workload has."""

from decimal import Decimal

from twiceshy.actions.plan import Context
from twiceshy.model.actions import Step
from twiceshy.model.quantities import parse_quantity
from twiceshy.model.remediation import Change


def before_our_steps(context: Context, now: Change) -> str | None:
    """The value that its owners gave the field. Measured from today's, a cap would rise with every step."""
    value = now.from_
    ours = (each for each in context.surroundings.remediations if each.spec.target == context.live.target)
    kept = (each for each in ours if each.status.intent and not each.status.reverted and not each.spec.reverts)
    for each in sorted(kept, key=lambda it: it.metadata.creation_timestamp, reverse=True):
        for written in each.spec.changes:
            if (written.kind, written.name, written.path, written.to) == (now.kind, now.name, now.path, value):
                value = written.from_
    return value


def step_and_cap(step: Step, now: Decimal, base: Decimal, unit: Decimal) -> tuple[Decimal, Decimal]:
    """A share is rounded up to whole units."""

    def amount(given: object, percent: int | None, of: Decimal) -> Decimal:
        if given is not None:
            return parse_quantity(str(given))
        whole, rest = divmod(max(of, unit) * (percent or 0) / 100, unit)
        return (whole + bool(rest)) * unit

    return amount(step.by, step.by_percent, now), amount(step.max, step.max_percent, base)
