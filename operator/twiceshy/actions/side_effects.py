"""What a write to an object around the workload means for traffic, and for the other workloads that it belongs to."""

from collections.abc import Iterator

from twiceshy.actions.plan import Context
from twiceshy.api.base import Json
from twiceshy.api.remediation import MAX_CONSUMERS, Change, Consumer
from twiceshy.api.resource import Ref
from twiceshy.state.kinds.inbound_routes import ROUTES, backends_of
from twiceshy.state.kinds.network_policy import NETWORK_POLICY
from twiceshy.state.kinds.object_registry import AROUND, belonging
from twiceshy.state.writes import after

_Write = tuple[Ref, Json | None, Json | None]


def _writes(changes: list[Change], context: Context) -> list[_Write]:
    """Each object, as it is and as it would be."""
    around = [each for each in changes if each.kind in AROUND]
    live, planned = context.live, after(context.live, around)
    return [(ref, live.object(*ref), planned.object(*ref)) for ref in dict.fromkeys(each.ref for each in around)]


def _others(obj: Json | None, context: Context) -> dict[Ref, Json]:
    if not obj:
        return {}
    known, own = context.surroundings, Ref.of(context.live.workload)
    backends = {name for name, _ in backends_of(obj)} if obj["kind"] in ROUTES else set()
    objects = [*(known.services[name] for name in backends & known.services.keys()), obj]
    return {Ref.of(it): it for it in known.workloads if Ref.of(it) != own and obj in belonging(objects, it)}


def sharers(changes: list[Change], context: Context) -> list[Consumer]:
    """As many as can be watched for harm."""
    found = {ref for _, *sides in _writes(changes, context) for side in sides for ref in _others(side, context)}
    return [Consumer(kind=each.kind, name=each.name) for each in sorted(found)[:MAX_CONSUMERS]]


def warnings_of(changes: list[Change], context: Context) -> Iterator[str]:
    for ref, now, wanted in _writes(changes, context):
        kind, named = AROUND[ref.kind], f"{ref.kind} {ref.name}"
        if kind.lets_more_in(*(kind.values({}, each) if each else None for each in (now, wanted))):
            how = f"makes {named} again" if not now else f"changes {named}" if wanted else f"deletes {named}"
            yield f"It may let more traffic in, because it {how}"
        elif not wanted:
            yield f"It deletes {named}"
        elif not now and ref.kind == NETWORK_POLICY:
            yield f"It makes {named} again, which keeps traffic out"
        before, later = _others(now, context), _others(wanted, context)
        others = before | later
        foreign = [key for key, it in others.items() if not context.selector.matches(it["metadata"]["labels"])]
        if losers := sorted(before.keys() - later.keys()) if wanted else []:
            yield f"It takes {named} away from {_some(losers)}"
        elif foreign:
            yield f"{named} also belongs to {_some(sorted(foreign))}, which the policy does not select"
        elif len(others) > MAX_CONSUMERS:
            yield f"{named} belongs to over {MAX_CONSUMERS} other workloads, too many to watch for harm"


def _some(workloads: list[Ref]) -> str:
    return f"{workloads[0].kind} {workloads[0].name}{' and others' if workloads[1:] else ''}"
