"""An Incident's one message. It holds nothing that changes with each reading, because Slack limits updates."""

from collections.abc import Iterator
from dataclasses import dataclass

from twiceshy.api.base import Json, cut
from twiceshy.api.links import safe_link
from twiceshy.api.remediation import IN_FLIGHT, Remediation
from twiceshy.chat import blocks
from twiceshy.chat.offer import Offer, offer_of, open_plan
from twiceshy.machine.reasons import Reason
from twiceshy.oncall.story import Story, alerts, decided_by, lead_of, phase_of, waiting_decision
from twiceshy.report.diff import diff_in_a_message, is_complete
from twiceshy.report.notices import confidence_of, links_of

# Slack refuses a message of much more than 12,000 characters in all.
_LONGEST_DIFF = 3000
_LONGEST_WARNINGS = 2000
_LONGEST_LINE = 500
_STATES = {
    "AwaitingApproval": "Needs a decision",
    "Escalated": "Needs a person",
    "Remediating": "Being fixed",
    "Verifying": "Verifying a fix",
    "Watching": "Fixed, and being watched",
}
_TOO_LONG = "This plan is too long to show whole, so it cannot be approved from here. Read and approve it with:"


@dataclass(frozen=True)
class Card:
    # What a notification shows.
    text: str
    blocks: list[Json]
    offer: Offer | None


def card_of(story: Story) -> Card:
    meta, spec, status = story.incident.metadata, story.incident.spec, story.incident.status
    waiting, offer, phase = open_plan(story), offer_of(story), phase_of(story.incident)
    state = _STATES["AwaitingApproval"] if waiting else _STATES.get(phase, phase)
    title = f"{state}: {meta.namespace}/{meta.name}"
    plan = waiting or next((each for each in story.in_focus if _is_worth_showing(each)), None)
    told = [] if waiting or status.phase in ("AwaitingApproval", "Remediating") else [status.in_short]
    request = plan and plan.status.pull_request
    pull = [("Pull request", link)] if request and (link := safe_link(request.url)) else []
    facts = [spec.target, spec.severity, f"More: twiceshy show -n {meta.namespace} {meta.name}"]
    parts = [
        blocks.header(title),
        blocks.section(cut(spec.summary.strip() or title, _LONGEST_LINE), *told, *_short(alerts(story.incident)[:2])),
        *(_of_a_plan(plan) if plan else ()),
        *blocks.links([*pull, *links_of(story.incident)]),
        *([{"type": "actions", "elements": list(_buttons(story, waiting, offer))}] if offer else []),
        blocks.context(" · ".join(map(str, filter(None, facts)))),
    ]
    return Card(f"{title}. {cut(spec.summary, _LONGEST_LINE)}", parts, offer)


def card_of_a_deleted_incident(name: str) -> Card:
    return Card(f"Deleted: {name}", [blocks.header(f"Deleted: {name}"), blocks.section("Nothing waits here.")], None)


def _is_worth_showing(plan: Remediation) -> bool:
    return plan.status.phase in ("Proposed", *IN_FLIGHT, "Verified")


def _short(lines: list[str]) -> list[str]:
    return [cut(each, _LONGEST_LINE) for each in lines]


def _diff(plan: Remediation) -> str:
    return "\n".join(diff_in_a_message(plan.spec))


def can_be_approved(plan: Remediation) -> bool:
    """Nobody approves from here what they cannot read here."""
    fits = len(_diff(plan)) <= _LONGEST_DIFF and sum(map(len, plan.spec.warnings or ())) <= _LONGEST_WARNINGS
    return fits and is_complete(plan.spec) and plan.spec.delivery == "Direct"


def _of_a_plan(plan: Remediation) -> Iterator[Json]:
    meta, spec, status = plan.metadata, plan.spec, plan.status
    if spec.warnings:
        yield blocks.section(*(f"Warning: {each}." for each in spec.warnings))
    yield blocks.section(*_short(lead_of(plan)))
    if text := _diff(plan):
        yield blocks.code(cut(text, _LONGEST_DIFF))
    if status.phase != "Proposed" or waiting_decision(plan):
        merged = "Merged" if spec.delivery == "Git" else "Approved"
        yield blocks.section(waiting_decision(plan) or f"{merged} by {decided_by(plan) or 'someone'}.")
        return
    undoers = [str(each) for each in spec.managed_by if each.is_owner or each.undoes]
    remarks = (status.pull_request and status.pull_request.remarks) or []
    state = [] if status.reason == Reason.PROPOSED else [str(status.in_short)]
    why = [f"Why: {spec.strongest_reason}"] if spec.strongest_reason else []
    if said := [each for each in (confidence_of(plan), *undoers[:2], *remarks[:2], *state, *why) if each]:
        yield blocks.section(*_short(said))
    if spec.delivery == "Direct" and not can_be_approved(plan):
        yield blocks.section(_TOO_LONG)
        yield blocks.code(f"twiceshy approve -n {meta.namespace} {meta.name}")


def _buttons(story: Story, plan: Remediation | None, offer: Offer) -> Iterator[Json]:
    value = offer.model_dump_json(exclude_none=True)
    if plan and can_be_approved(plan):
        look: Json = {"style": "danger", "confirm": _are_you_sure(plan)} if plan.spec.warnings else {"style": "primary"}
        yield blocks.button("approve", f"Approve {plan.spec.action}", value, **look)
    if plan:
        yield blocks.button("reject", "Reject…", value)
    if not story.is_closed and story.incident.spec.target:
        yield blocks.button("expected", "This is expected…", value)
    if not story.is_closed:
        yield blocks.button("close", "Close…", value)


def _are_you_sure(plan: Remediation) -> Json:
    return {
        "title": blocks.plain("It has a warning", 100),
        "text": blocks.plain(" ".join(f"{each}." for each in plan.spec.warnings or ()), 300),
        "confirm": blocks.plain("Approve", 30),
        "deny": blocks.plain("Cancel", 30),
    }
