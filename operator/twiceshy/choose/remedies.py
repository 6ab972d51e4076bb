"""A change that eased a fault is no suspect for it, even though the fault came back right after it."""

import re
from decimal import InvalidOperation

from twiceshy.actions.planner import answers_a_change
from twiceshy.api.evidence import Difference, Evidence, RecentChange
from twiceshy.api.quantities import parse_quantity
from twiceshy.api.remediation import Remediation
from twiceshy.choose.shortage import Shortage
from twiceshy.choose.similarity import may_be_one_fault
from twiceshy.diagnose.situations import situation_of
from twiceshy.gitops import arrival
from twiceshy.state.autoscalers import MAX_REPLICAS, MIN_REPLICAS
from twiceshy.state.kinds.config_map import source_name
from twiceshy.state.live import Live

_AMOUNT = re.compile(r"(?:initC|c)ontainers\.([^.]+)\.resources\.(limits|requests)\.(\w+)")
_CONFIG_MAP_NAME = re.compile(r"configMap\w*\.name$")


def with_remedies_marked(evidence: Evidence, live: Live, short: list[Shortage], ran: list[Remediation]) -> Evidence:
    """Through Git, or once its fields are handed over, a fix of ours bears the GitOps tool's name like any release."""
    ours = [each for each in ran if _is_for_this_fault(each, evidence, live)]

    def marked(change: RecentChange) -> RecentChange:
        only_gives_more = change.differences and all(_gives_more(each, short) for each in change.differences)
        is_remedy = (only_gives_more and not change.more) or any(_is_made_by(each, change) for each in ours)
        return change.model_copy(update={"remedy": True}) if is_remedy else change

    return evidence.model_copy(update={"changes": [marked(each) for each in evidence.changes]})


def _gives_more(difference: Difference, short: list[Shortage]) -> bool:
    if difference.field in (MIN_REPLICAS[-1], MAX_REPLICAS[-1]) and (difference.from_ + difference.to).isdecimal():
        return Shortage("replicas") in short and int(difference.to) > int(difference.from_)
    if not (found := _AMOUNT.fullmatch(difference.field)):
        return False
    container, section, resource = found.groups()
    if not {Shortage(resource), Shortage(resource, container)} & {*short}:
        return False
    unset = "Infinity" if section == "limits" else "0"
    try:
        before, now = (parse_quantity(unset if each == "unset" else each) for each in (difference.from_, difference.to))
    except InvalidOperation:
        return False
    return now > before


def _is_for_this_fault(it: Remediation, evidence: Evidence, live: Live) -> bool:
    spec, status = it.spec, it.status
    if spec.target != live.target or spec.reverts or answers_a_change(spec.type) or not status.origin:
        return False
    then = status.origin.situation.model_copy(update={"changed": []})
    now = situation_of(evidence.model_copy(update={"changes": []}))
    return not status.reverted and may_be_one_fault(then, now) and arrival.is_in_place(spec, live)


def _is_made_by(it: Remediation, change: RecentChange) -> bool:
    """Its values are in place, so a later change of only its fields is the one that brought them."""
    if not change.at or change.at < it.metadata.creation_timestamp or not change.differences or change.more:
        return False
    if change.kind:
        own = {each.path[-1] for each in it.spec.changes if each.ref == change.ref}
        return all(each.field in own for each in change.differences)
    if change.aspect == "Config":
        own = {"/".join(each.path[1:]) for each in it.spec.changes if each.kind == "ConfigMap"}
        is_ours = source_name(str(change.name)) in map(source_name, it.spec.config_maps)
        return is_ours and all(each.field in own for each in change.differences)
    own = {".".join(each.path[3:]) for each in it.spec.changes if each.kind != "ConfigMap"}
    # A generated ConfigMap gets a new name with its new values.
    return all(each.field in own or (it.spec.config_maps and _is_a_new_hash(each)) for each in change.differences)


def _is_a_new_hash(difference: Difference) -> bool:
    is_same_source = source_name(difference.from_) == source_name(difference.to)
    return is_same_source and bool(_CONFIG_MAP_NAME.search(difference.field))
