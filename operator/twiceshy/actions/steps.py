"""How far a step may go, where the policy gives it as a share of what the workload has."""

from decimal import Decimal

from twiceshy.actions.plan import Context
from twiceshy.api.actions import Step
from twiceshy.api.quantities import parse_quantity
from twiceshy.api.remediation import Change

# For each field, the value that its owners gave it, and then each that twiceshy raised it to.
Steps = dict[str, list[str]]
_FIELDS_KEPT = 32
_VALUES_KEPT = 32


def _field_of(change: Change) -> str:
    return f"{change.kind}/{change.name}/{'.'.join(change.path)}"


def with_step(steps: Steps, change: Change) -> Steps:
    """A step from a value that twiceshy does not know starts afresh: its owners have set it since."""
    if change.from_ is None or change.to is None:
        return steps
    field = _field_of(change)
    base, *raised = steps[field] if change.from_ in steps.get(field, ()) else [change.from_]
    values = [base, *[*(each for each in raised if each != change.to), change.to][-_VALUES_KEPT:]]
    others = [each for each in steps.items() if each[0] != field]
    return dict([*others, (field, values)][-_FIELDS_KEPT:])


def before_our_steps(context: Context, now: Change) -> str | None:
    """The value that its owners gave the field. Measured from today's, a cap would rise with every step."""
    known = context.surroundings.steps.get(_field_of(now), [])
    value = known[0] if now.from_ in known else now.from_
    # Steps from before the lock kept them are known only from their Remediations.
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
