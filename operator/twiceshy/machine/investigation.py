"""Diagnose, ask memory, and find what to propose or why there is nothing."""

from dataclasses import replace
from datetime import timedelta

from twiceshy.actions import mitigations
from twiceshy.actions.planner import described
from twiceshy.decide import ledger
from twiceshy.decide.arrival import newest_revision
from twiceshy.decide.conditions import find, set_condition
from twiceshy.decide.delivery import pinning_warning
from twiceshy.decide.diagnosis import diagnose, has_suspect_change, pin, since_onset, with_first_logs
from twiceshy.decide.precedents import Present
from twiceshy.decide.proposal import Choice, Proposal, Recalled, choose, guesses_used, unused_rules
from twiceshy.decide.recurrence import overturn
from twiceshy.machine import attempts, dependencies, gate, outside, remediation
from twiceshy.machine.effects import DrawName, Need, Observe, Observed, Recall, Routine, Step
from twiceshy.machine.reasons import Obstacle, Reason
from twiceshy.machine.timeline import note
from twiceshy.model import annotations
from twiceshy.model.evidence import FROM_OUTSIDE
from twiceshy.model.git import GitSource
from twiceshy.model.incident import MAX_ATTEMPTS, MEMORY_AVAILABLE, CausedBy, IncidentStatus
from twiceshy.model.policy import Verification
from twiceshy.model.remediation import Origin, Remediation
from twiceshy.model.signals import describe, named
from twiceshy.workload.live import Live
from twiceshy.workload.salted import release_in, salt_of
from twiceshy.workload.snapshots import salted_record, snapshot

NEEDS = (
    Need.FRESH
    | Need.HISTORY
    | Need.EVIDENCE
    | Need.PAST
    | Need.OPTIONS
    | Need.APPLICATIONS
    | Need.CHANGE_LOCKS
    | Need.MEMORY
    | Need.ALERT_RULES
)
# So that an import, or Hindsight's return, reaches an Incident that is already open.
RELATED_KEEPS = timedelta(seconds=30)


def investigate(step: Step, seen: Observed, live: Live) -> Routine[Remediation | Obstacle | CausedBy]:
    status, settings = step.incident.status, seen.rules.settings
    assert seen.evidence
    status.evidence = evidence = since_onset(seen.evidence, status.evidence)
    status.onset = status.onset or evidence.onset
    has_acted = attempts.has_acted(status) or bool(status.baseline and status.baseline.seen)
    status.situation = pin(status.situation, evidence, acted=has_acted)
    status.diagnosis = diagnose(with_first_logs(evidence, status.situation), step.incident.spec.findings)
    path = [] if status.requests.action else (yield from dependencies.trace(step.incident, evidence, status.diagnosis))
    if path:
        # What the caller itself changed lately is beside the point.
        rest = (each for each in status.diagnosis if each.cause not in ("Unknown", "BadRelease", "ConfigChange"))
        status.diagnosis = [dependencies.cause_of(path), *rest]
        if (yield from dependencies.follow(step, seen, path)):
            assert status.caused_by
            status.alternatives = []
            return status.caused_by
    if named(seen.readings, "Unhealthy") and not has_acted and not path:
        status.found = status.found or snapshot(live)

    recalled = yield from _recall(step, settings.verification.recurrence, salt_of(live))
    options = [replace(each, futile=each.futile or attempts.already_tried(status, each.fix)) for each in seen.options]
    usual, follows_a_change = evidence.usual_logs or [], has_suspect_change(evidence)
    present = Present(
        live.namespace, live.target, release_in(live), status.situation, step.now, usual, follows_a_change
    )
    choice = choose(step.incident, seen.rules, options, recalled if settings.memory.enabled else Recalled([]), present)
    status.precedents = choice.precedents
    requested, proposal = status.requests.action, choice.proposal
    if requested and not (proposal and proposal.spec.action == requested):
        reasons = (why for each, why in choice.ranking.ruled_out if each.action.name == requested)
        note(
            status,
            "RequestRefused",
            f"{requested} cannot be proposed: {next(reasons, 'no policy allows it')}",
            step.now,
        )
        status.requests.action = None

    obstacle = _outside_cause(status, proposal) or (
        _over_a_limit(step, proposal, seen) if proposal else _nothing(choice, status, seen, live)
    )
    if obstacle:
        status.alternatives = choice.ranking.alternatives(skip=0)
        return obstacle
    assert proposal
    is_requested, status.alternatives, status.requests.action = bool(status.requests.action), [], None
    return (yield from _propose(step, proposal, live, settings.git, is_requested=is_requested))


def _recall(step: Step, recurrence: timedelta, salt: str) -> Routine[Recalled]:
    """It also tells memory when this Incident disproves an earlier success."""
    meta, status = step.incident.metadata, step.incident.status
    recalled = yield from Recall(status.situation, status.diagnosis)
    _keep_related(step, recalled)
    if recalled.problem:
        set_condition(status, MEMORY_AVAILABLE, False, "Unavailable", recalled.problem, step.now)
        return Recalled([], recalled.problem)
    set_condition(status, MEMORY_AVAILABLE, True, "Recalled", "", step.now)
    # What this Incident has already overturned may not be in memory yet.
    known = (*recalled.records, *status.overturned)
    others = {each.id: salted_record(each, salt) for each in known if each.incident_uid != meta.uid}
    if status.found and status.situation and status.target:
        present = Present(meta.namespace, status.target, "", status.situation, meta.creation_timestamp)
        disproved = overturn(list(others.values()), meta.name, present, status.found, recurrence, status.diagnosis)
        if disproved:
            ran = (yield from Observe(Need.REMEDIATIONS)).remediations
            # A mitigation that was taken away and put back has not been in place all along.
            reverted_at = outside.last_reversal(ran, status.target, step.now)
            disproved = [each for each in disproved if not reverted_at or each.at > reverted_at]
        for record in disproved:
            others[record.id] = record
            status.overturned = [*status.overturned, record]
            note(status, "Overturned", record.sentences[0], step.now)
    return replace(recalled, records=list(others.values()))


def _keep_related(step: Step, recalled: Recalled) -> None:
    step.related_at, step.has_recalled = step.now, True
    if not recalled.write_ups_problem:
        step.incident.status.related = [match.related() for match in recalled.write_ups]


def catch_up_with_memory(step: Step) -> Routine[None]:
    """An outage of memory must not hide that a fix did not last, and a new write-up should show."""
    meta, status = step.incident.metadata, step.incident.status
    if step.memory_problem:
        return
    available = find(status, MEMORY_AVAILABLE)
    if available and available.status == "False":
        needs = Need.RULES | Need.FRESH | (Need.WORKLOAD if status.found else Need.NOTHING)
        seen = yield from Observe(needs, status.target)
        winner = (each.spec.verification for each in seen.policies if [each.metadata.name] == status.policies[:1])
        yield from _recall(step, next(winner, Verification()).recurrence, salt_of(seen.live) if seen.live else "")
    is_wanted = status.phase not in ("Remediating", "Watching", "Resolved") and not meta.deletion_timestamp
    is_edited = meta.generation != status.observed_generation and not step.has_recalled
    if is_wanted and (is_edited or not step.related_at or step.now - step.related_at >= RELATED_KEEPS):
        _keep_related(step, (yield from Recall(status.situation, status.diagnosis, with_lessons=False)))


def _outside_cause(status: IncidentStatus, proposal: Proposal | None) -> Obstacle | None:
    """One that a change brought about comes after it, and stands only if nothing can take that change back."""
    cause = next((each for each in status.diagnosis[: 1 if proposal else None] if each.outside), None)
    if not cause or status.requests.action:
        return None
    return Obstacle(Reason.OUTSIDE_CAUSE, f"No action on the workload can help. {cause.summary}. {cause.evidence[0]}")


def _nothing(choice: Choice, status: IncidentStatus, seen: Observed, live: Live) -> Obstacle:
    if not seen.rules.policies:
        labels = ", ".join(f"{key}={value}" for key, value in live.labels.items()) or "none"
        return Obstacle(Reason.NO_POLICY, f"No RemediationPolicy selects {live.target} (its labels: {labels})")
    if named(seen.readings, "Unhealthy"):
        reasons = "; ".join(f"{option.action.name}: {why[:240]}" for option, why in choice.ranking.ruled_out)
        cause = next((each for each in status.diagnosis if not each.weak and each.cause != "Unknown"), None)
        known = f"{cause.summary}: {cause.evidence[0]}" if cause else "The cause is not known"
        if cause and cause.cause in FROM_OUTSIDE and choice.ranking.ruled_out:
            return Obstacle(Reason.OUTSIDE_CAUSE, f"No allowed action can help. {known}")
        if any(why == guesses_used(status.attempts, seen.rules) for _, why in choice.ranking.ruled_out):
            allowed = seen.rules.settings.limits.guesses or "none"
            left = f"Only guesses are left, and limits.guesses allows {allowed}"
            anyway = f"To try one anyway, annotate the Incident with {annotations.PROPOSE}=ACTION"
            return Obstacle(Reason.GUESS_LIMIT, f"{known}. {left}. {anyway}")
        return Obstacle(Reason.NO_ACTION_LEFT, f"No allowed action is left. {reasons or 'The policy lists none'}")
    if unknown := describe(seen.readings, "Unknown"):
        return Obstacle(Reason.SIGNALS_UNREADABLE, unknown)
    return Obstacle(
        Reason.NOTHING_BREACHED,
        ". ".join(["No signal is breached, and nothing points at an action", *unused_rules(status)]),
    )


def _over_a_limit(step: Step, proposal: Proposal, seen: Observed) -> Obstacle | None:
    status, spec, settings = step.incident.status, proposal.spec, seen.rules.settings
    if settings.mode == "Observe":
        status.action = spec.action
        would = f"In mode Remediate it would propose {spec.action} ({'; '.join(described(spec))})"
        return Obstacle(Reason.OBSERVE_MODE, f"{would}. {'. '.join(spec.why)}")
    if len(status.attempts) >= MAX_ATTEMPTS:
        return Obstacle(Reason.ATTEMPT_LIMIT, f"An Incident holds {MAX_ATTEMPTS} proposals at most; open a new one")
    if used := gate.attempts_used(status.attempts, seen.rules):
        tried = ", ".join(f"{each.action} ({each.outcome})" for each in status.attempts if each.ran)
        return Obstacle(Reason.ATTEMPT_LIMIT, f"Tried {tried}. {spec.action} would be next, but {used}")
    if refusal := ledger.hourly_limit(seen.change_locks[0].lease, settings.limits.actions_per_hour, step.now):
        return Obstacle(Reason.RATE_LIMIT, f"{spec.action} would be next, but {refusal}")
    return None


def _propose(
    step: Step, proposal: Proposal, live: Live, git: GitSource | None, *, is_requested: bool
) -> Routine[Remediation]:
    status, spec = step.incident.status, proposal.spec
    assert status.situation
    # Nothing tells when a merge is about to arrive, so this is the last look that is surely before it.
    consumers = remediation.watchable(spec) if spec.delivery == "Git" else []
    seen = yield from Observe(Need.CONSUMERS | (Need.SLOT if proposal.automatic else Need.NOTHING), consumers=consumers)
    if seen.suspension:
        spec.why = [
            *spec.why,
            f"{spec.action} is Automatic in the policy, but needs approval because {seen.suspension}",
        ]
    origin = Origin(
        incident_uid=step.incident.metadata.uid,
        attempt=len(status.attempts) + 1,
        fix=proposal.option.fix,
        situation=status.situation,
        release=release_in(live),
        revision=newest_revision(live),
        found=snapshot(live),
        requested=is_requested or None,
        swayed_by=proposal.swayed_by,
        consumers=remediation.consumers_before(seen),
    )
    if git and (spec.delivery == "Git" or mitigations.lasting_of(spec, origin.fix)):
        origin.repository = git.repository
        spec.expected_outcome += ". A pull request then makes it last" if spec.delivery == "Direct" else ""
    elif spec.delivery == "Git" and (warning := pinning_warning(spec)):
        spec.expected_outcome += f". {warning.rstrip('.')}"
    name = yield from DrawName(str(origin.attempt))
    return (
        yield from remediation.propose(name, spec, origin, step, automatic=proposal.automatic and not seen.suspension)
    )
