"""What people should hear about an Incident. Deriving it again gives the same ids, so status is the outbox."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal

from twiceshy.actions.planner import answers_a_change, in_words
from twiceshy.api.alert_stages import stages_in
from twiceshy.api.base import digest, format_time
from twiceshy.api.checkpoint import Checkpoint
from twiceshy.api.commands import export_command
from twiceshy.api.conditions import is_true
from twiceshy.api.delivery import HELD
from twiceshy.api.git import Commit, PullRequest
from twiceshy.api.incident import Incident
from twiceshy.api.links import safe_link
from twiceshy.api.loose_ends import HeldFix, LooseEnds
from twiceshy.api.remediation import Remediation
from twiceshy.diagnose.blamed_changes import in_question
from twiceshy.gitops.routes import pinning_warning
from twiceshy.machine.pull_request_needs import needs_revert
from twiceshy.machine.reasons import Reason
from twiceshy.report.diff import diff_in_a_message
from twiceshy.report.inert import as_a_value, inert
from twiceshy.report.text import line
from twiceshy.report.urgency import Level, is_told_elsewhere, level_of, need_of

Kind = Literal["proposal", "outcome", "escalation", "warning"]

# Later it is no news, so a receiver that is added or comes back is spared the whole past.
_NEWS_FOR = timedelta(hours=1)
_DAY = timedelta(days=1)
_REASONS = 6
_DELAYS: dict[str, str] = {
    Reason.PAUSED: "twiceshy is paused, so it runs only once the pause has ended.",
    Reason.WAITING_FOR_SLOT: "The policy approves it, but it waits its turn behind other automatic actions.",
    Reason.NEEDS_APPROVAL: "It is Automatic in the policy, but automatic actions are suspended, so it needs approval.",
}
_PLAIN_ID = re.compile(r"\w[-\w./]*", re.ASCII)
_YEAR_3000 = 32_503_680_000


class Command(str):
    """A line that people copy and run, or a link. It is never cut, because a name cut short can be another's."""


@dataclass(frozen=True)
class Notice:
    id: str
    kind: Kind
    level: Level
    until: datetime
    title: str
    lines: list[str]
    # True if it is only for a pager, to end what earlier notices have opened there.
    ends_the_page: bool = False
    # What a person is needed for. Only such a notice pages, and only the first with each need.
    need: str | None = None
    # True for a proposal that a receiver of escalations should get too.
    is_a_guess: bool = False


def notices_of(incident: Incident, named: list[Remediation]) -> list[Notice]:
    if is_told_elsewhere(incident):
        return [*_end_of_the_page(incident)]
    proposals = [notice for each in named for notice in _proposal(incident, each)]
    return [
        *_outcomes(incident),
        *_reversal(incident),
        *proposals,
        *_lasting_fixes(incident, named),
        *_ending(incident, named),
        *_suggestions(incident),
        *_end_of_the_page(incident),
    ]


def warnings_of(checkpoint: Checkpoint) -> list[Notice]:
    """That a Bad state has been deployed again, and for a pager also that it is gone or has turned out Good."""
    target, namespace = checkpoint.spec.target, checkpoint.metadata.namespace
    if not (period := next((each for each in checkpoint.status.periods if each.warning), None)):
        return []
    mark = digest(format_time(period.since), 6)
    if period.until or period.verdict == "Good":
        over = f"{namespace}/{target.name} no longer runs a Bad state"
        # A trial's end is not stored, so this never expires. Its receipt keeps it from being sent twice.
        return [end_of_the_page(over, datetime.fromtimestamp(_YEAR_3000, UTC), f"unpaged-{mark}")]
    lines = [
        f"{inert(period.warning)}.",
        *(_of_a_commit(period.commit) if period.commit else [f"Deployed by: {inert(period.by or 'someone')}"]),
        *(f"Change: {as_a_value(each)}" for change in checkpoint.status.changes for each in change.details[:_REASONS]),
        Command(f"More: twiceshy history -n {namespace} {target.kind.lower()}/{target.name}"),
    ]
    title = inert(f"{namespace}/{target.name} has been given a state that was Bad before")
    return [Notice(f"again-{mark}", "warning", "warning", period.since + _NEWS_FOR, title, lines, need=mark)]


def _of_a_commit(it: Commit) -> Iterator[str]:
    yield f"It came with {inert(it)}"
    if it.link:
        yield Command(f"Commit: {it.link}")


def _commits_in_question(incident: Incident, current: Remediation) -> list[Commit]:
    request, evidence = current.status.pull_request, incident.status.evidence
    suspected = [each.commit for each in in_question(evidence) if each.commit] if evidence else []
    return ((request and request.reverts) or suspected)[:1] if answers_a_change(current.spec.type) else []


def _name(incident: Incident) -> str:
    return f"{incident.metadata.namespace}/{incident.metadata.name}"


def _look_command(incident: Incident) -> Command:
    return Command(f"More: twiceshy show -n {incident.metadata.namespace} {incident.metadata.name}")


def links_of(incident: Incident) -> Iterator[tuple[str, str]]:
    """Checked again, because anyone who may edit the Incident can write them."""
    alerts = incident.spec.alerts or []
    for label, links in (("Runbook", [it.runbook for it in alerts]), ("Graph", [it.graph for it in alerts])):
        if link := next(filter(None, map(safe_link, links)), None):
            yield label, link


def _links(incident: Incident) -> Iterator[str]:
    yield from (Command(f"{label}: {link}") for label, link in links_of(incident))
    for each in incident.status.related[:1]:
        yield f"Similar write-up: {inert(each.title)}"
        if link := safe_link(each.url):
            yield Command(f"Write-up: {link}")
        elif _PLAIN_ID.fullmatch(each.id):
            yield Command(f"Read it: twiceshy memory show -n {incident.metadata.namespace} {each.id}")


def _how_to_decide(current: Remediation) -> list[str]:
    meta, spec, status, request = current.metadata, current.spec, current.status, current.status.pull_request
    reject = Command(f'Reject: twiceshy reject -n {meta.namespace} {meta.name} "why"')
    if status.reason == Reason.APPROVALS_UNGUARDED:
        return [inert(status.message)]
    if spec.delivery == "Direct":
        return [Command(f"Approve: twiceshy approve -n {meta.namespace} {meta.name}"), reject]
    if request and request.url:
        return [Command(f"Pull request: {request.url}"), "Merge it to approve, or close it with a comment to reject."]
    if request and request.state == "NotNeeded":
        return ["Git has taken the change back already. Have your GitOps tool sync.", reject]
    problem = [f"No pull request could be opened: {inert(request.problem)}"] if request else []
    patch = Command(f"Merge the patch from: {export_command(meta.namespace, meta.name)}")
    return [*problem, patch, *filter(None, [pinning_warning(spec)]), reject]


def _proposal(incident: Incident, current: Remediation) -> Iterator[Notice]:
    asked = incident.status.reversal
    if current.metadata.uid not in (incident.status.remediation_uid, asked and asked.uid):
        return
    meta, spec, status = current.metadata, current.spec, current.status
    automatic = bool(status.decision and status.decision.automatic)
    if not spec.expires_at or status.ended_at or (status.phase != "Proposed" and not automatic):
        return
    if status.reason == Reason.AUTOMATIC:
        return  # its next step tells whether it runs or waits
    if spec.delivery == "Git" and status.origin and status.origin.repository and _is_being_opened(status.pull_request):
        return
    steps = _how_to_decide(current)
    # One that waits for its turn or for a pause to end is told of again, when it runs or comes to need approval.
    waits = automatic and status.reason in (Reason.PAUSED, Reason.WAITING_FOR_SLOT)
    if automatic and not waits:
        steps = ["The policy approves it, so it runs now."]
    elif delay := _DELAYS.get(str(status.reason)):
        steps = [delay, *steps]
    wrong = "" if spec.reverts else f"{inert(f'{spec.target.name}: {incident.what_is_wrong}')}. "
    changes = diff_in_a_message(spec)
    # What matters least comes last, and is the first to be left out for a receiver with little room.
    lines = [
        *(f"Warning: {inert(each)}." for each in spec.warnings or ()),
        f"{wrong}twiceshy would {as_a_value(line(in_words(spec)))}.",
        *map(as_a_value, changes),
        confidence_of(current),
        *(f"Why: {inert(each)}" for each in [spec.strongest_reason] if each),
        *(f"{inert(each)}." for each in spec.managed_by if each.is_owner or each.undoes),
        *(line for each in _commits_in_question(incident, current) for line in _of_a_commit(each)),
        *(f"Mind: {inert(each)}." for each in (status.pull_request and status.pull_request.remarks) or ()),
        *(f"First, {inert(each)}." for each in spec.holds if not changes),
        *steps,
        *_links(incident),
        f"Incident: {inert(incident.spec.summary)}",
        *(inert(each) for each in spec.managed_by if spec.delivery == "Direct" and not (each.is_owner or each.undoes)),
        _look_command(incident),
    ]
    lines = [each for each in lines if each]
    # A pull request that could not be opened at first is news when it is.
    stage = (
        "waiting"
        if waits
        else "pull"
        if spec.delivery == "Git" and status.pull_request and status.pull_request.url
        else "proposal"
    )
    is_a_guess = spec.confidence == "Guess" and not (_is_asked_for(current) or spec.suggested_by)
    title = inert(f"{_name(incident)}: {spec.action} is proposed for {spec.target}{', as a guess' * is_a_guess}")
    # Whoever has just asked for it is there already.
    need = None if automatic or _is_asked_for(current) else need_of(incident)
    level: Level = level_of(incident) if need else "info"
    name = f"{stage}-{meta.uid[:8]}"
    yield Notice(name, "proposal", level, spec.expires_at, title, lines, need=need, is_a_guess=is_a_guess)


def _is_asked_for(plan: Remediation) -> bool:
    return bool(plan.spec.reverts or (plan.status.origin and plan.status.origin.requested))


def confidence_of(plan: Remediation) -> str:
    spec = plan.spec
    if _is_asked_for(plan):
        return "A person asked for this."
    if spec.confidence != "Guess":
        return f"Confidence: {spec.confidence.lower()}." if spec.confidence else ""
    if spec.suggested_by:
        return "Little but its suggester's word speaks for it."
    return "This is a guess: too little speaks for this action."


def _outcomes(incident: Incident) -> Iterator[Notice]:
    for attempt in incident.status.attempts:
        # That a verified fix has held is told with the Incident's end.
        if attempt.ran and attempt.outcome and attempt.ended_at and not attempt.held:
            title = f"{_name(incident)}: {attempt.action} ended {attempt.outcome}"
            lines = [inert(attempt.message), *(["The change was taken back."] if attempt.reverted else [])]
            yield Notice(
                f"{attempt.outcome}-{attempt.number}",
                "outcome",
                "success" if attempt.outcome == "Verified" else "warning",
                attempt.ended_at + _NEWS_FOR,
                inert(title),
                [*lines, _look_command(incident)],
            )


def _reversal(incident: Incident) -> Iterator[Notice]:
    asked = incident.status.reversal
    if asked and asked.uid and asked.ended_at and asked.phase not in ("Withdrawn", "Rejected"):
        yield Notice(
            f"revert-{asked.uid[:8]}",
            "outcome",
            "success" if asked.phase == "Verified" else "warning",
            asked.ended_at + _NEWS_FOR,
            inert(f"{_name(incident)}: the revert of {asked.of} ended {asked.phase}"),
            [inert(asked.message), _look_command(incident)],
        )


def _ending(incident: Incident, named: list[Remediation]) -> Iterator[Notice]:
    status = incident.status
    if status.phase not in ("Resolved", "Escalated") or not status.since:
        return
    resolved = status.phase == "Resolved"
    reverts = [it.status.revert_pull_request for it in named if needs_revert(it)]
    if any(map(_is_being_opened, reverts)):
        return
    lines = [
        inert(status.gist or status.message),
        f"Incident: {inert(incident.spec.summary)}",
        *(["A GitOps tool is still paused."] if is_true(status, HELD) else []),
        *(Command(f"Pull request that takes it back: {each.url}") for each in reverts if each and each.url),
        *(Command(f"Merge this to make the fix last: {each.url}") for each in _open_after_direct_fixes(named)),
        *(() if resolved else _links(incident)),
        _look_command(incident),
    ]
    title = inert(f"{_name(incident)} is {status.phase.lower()} ({status.reason})")
    if resolved:
        name = f"Resolved-{digest(format_time(status.since), 6)}"
        yield Notice(name, "outcome", "success", status.since + _NEWS_FOR, title, lines)
        return
    # An alert that joins later can raise the severity, and so the need.
    starts = [at for at, _ in stages_in(incident.metadata.annotations).values() if 0 < at < _YEAR_3000]
    until = max([status.since, *(datetime.fromtimestamp(each, UTC) for each in starts)]) + _NEWS_FOR
    need, level = need_of(incident), level_of(incident)
    name = f"Escalated-{digest([status.reason, len(status.attempts), status.requests.retry, need], 6)}"
    if need:
        yield Notice(name, "escalation", level, until, title, lines, need=need)
    else:
        yield Notice(name, "warning", "info", until, title, lines)


def _suggestions(incident: Incident) -> Iterator[Notice]:
    """Those that no proposal tells of. They come after the escalation or the proposal, and so follow it."""
    status = incident.status
    for it in (each for each in status.suggestions or () if each.status.reason in ("Noted", "Alternative")):
        whose = "a model" if it.finder.model else it.finder.by
        if it.action and status.phase == "AwaitingApproval":
            title = f"{whose} suggests {it.action} instead of {status.action}"
        elif not it.action and status.phase in ("Escalated", "AwaitingApproval"):
            title = f"{whose} has an opinion, which twiceshy has not checked"
        else:
            continue
        lines = [inert(it), _look_command(incident)]
        until, heading = it.finder.at + _NEWS_FOR, inert(f"{_name(incident)}: {title}")
        yield Notice(f"suggested-{it.uid[:8]}", "proposal", "info", until, heading, lines)


def _is_being_opened(request: PullRequest | None) -> bool:
    """A message waits for the link, or for why there is none."""
    return not request or (request.state == "Pending" and not request.problem)


def _open_after_direct_fixes(named: list[Remediation]) -> list[PullRequest]:
    requests = (each.status.pull_request for each in named if each.spec.delivery == "Direct")
    return [each for each in requests if each and each.state == "Open"]


def _lasting_fixes(incident: Incident, named: list[Remediation]) -> Iterator[Notice]:
    for each in (
        _open_after_direct_fixes(named) if incident.status.phase == "Watching" and incident.status.since else ()
    ):
        assert incident.status.since
        title = inert(f"{_name(incident)}: a pull request makes the fix last")
        lines: list[str] = ["The fix works, and is not in Git yet.", Command(f"Pull request: {each.url}")]
        yield Notice(f"keep-{each.number}", "outcome", "info", incident.status.since + _NEWS_FOR, title, lines)


def _end_of_the_page(incident: Incident) -> Iterator[Notice]:
    if (status := incident.status).phase == "Resolved" and status.since:
        yield end_of_the_page(f"{_name(incident)} is resolved", status.since)


def end_of_the_page(what_happened: str, at: datetime, name: str = "unpaged") -> Notice:
    title = inert(what_happened)
    return Notice(name, "outcome", "success", at + _DAY, title, [title], ends_the_page=True)


def left_hold_in_words(incident: str, fix: HeldFix) -> str:
    held = "; ".join(map(str, fix.holds))
    return (
        f"Incident {incident} was deleted, and {held}. The pause stays, because lifting it would undo the fix "
        f"{fix.remediation} of {fix.target} and deploy what Git has"
    )


def notices_of_left_hold(ends: LooseEnds, fix: HeldFix, now: datetime, *, has_remediation: bool) -> list[Notice]:
    """Of a hold whose Incident was deleted: once a day while it lasts, and then its end."""
    name = f"{ends.namespace}/{ends.name}"
    if fix.lifted_at:
        title, why = f"{name}: the hold of {fix.remediation} is lifted", fix.lifted_because
        line = inert(f"Its Incident was deleted, and {why}." if why else "The GitOps tool can sync again.")
        told = Notice("lifted", "outcome", "success", fix.lifted_at + _NEWS_FOR, inert(title), [line])
        return [told, end_of_the_page(title, fix.lifted_at)]
    if not fix.told_at:
        return []
    patch = Command(f"Put the fix in Git: {export_command(ends.namespace, fix.remediation, 'patch')}")
    lines = [
        f"{inert(left_hold_in_words(name, fix))}.",
        patch if has_remediation else "Put the fix in Git.",
        *(Command(f"Then lift the pause: {each.lift_command}") for each in fix.holds),
    ]
    day, title = (now - fix.told_at) // _DAY, inert(f"{name} was deleted, and {fix.holds[0].tool} is still paused")
    until = fix.told_at + (day + 1) * _DAY
    return [Notice(f"held-{day}", "escalation", "failure", until, title, lines, need=f"held-{day}")]
