"""Diagnose, ask memory, and find what to propose or why there is nothing."""

from dataclasses import replace
from datetime import datetime, timedelta

from twiceshy.actions import mitigations
from twiceshy.actions.planner import answers_a_change, described
from twiceshy.api.base import cut, safe_text
from twiceshy.api.conditions import find, set_condition
from twiceshy.api.evidence import CHANGES, FROM_OUTSIDE
from twiceshy.api.git import GitSource
from twiceshy.api.incident import MAX_ATTEMPTS, MEMORY_AVAILABLE, CausedBy, Expectation, Incident, IncidentStatus
from twiceshy.api.memory import Record
from twiceshy.api.policy import Verification
from twiceshy.api.remediation import Origin, Remediation
from twiceshy.api.signals import describe, named
from twiceshy.choose import ledger
from twiceshy.choose.precedents import Present
from twiceshy.choose.proposal import Choice, Proposal, Recalled, guesses_used, unused_rules
from twiceshy.choose.recurrence import overturn
from twiceshy.choose.remedies import with_remedies_marked
from twiceshy.choose.shortage import shortages
from twiceshy.diagnose.blamed_changes import in_question
from twiceshy.diagnose.diagnosis import diagnose
from twiceshy.diagnose.following import Blame
from twiceshy.diagnose.situations import pin, since_onset, with_first_logs
from twiceshy.gitops.arrival import newest_revision
from twiceshy.gitops.routes import pinning_warning
from twiceshy.machine import attempts, baseline_watch, choosing, expectations, gate, remediation_machine, tracing
from twiceshy.machine.effects import DrawName, Need, Observe, Observed, Recall, Routine, Step
from twiceshy.machine.reasons import Obstacle, Reason
from twiceshy.machine.timeline import note
from twiceshy.state.live import Live
from twiceshy.state.salted import release_in
from twiceshy.state.snapshots import snapshot

NEEDS = (
    Need.FRESH
    | Need.HISTORY
    | Need.EVIDENCE
    | Need.PAST
    | Need.FOR_OPTIONS
    | Need.APPLICATIONS
    | Need.CHANGE_LOCKS
    | Need.MEMORY
    | Need.ALERT_RULES
)
# So that an import, or Hindsight's return, reaches an Incident that is already open.
RELATED_KEEPS = timedelta(seconds=30)
# So that an escalation has room for its command.
_LONGEST_FACT = 190
_LONGEST_ID = 253


def find_the_cause(step: Step, seen: Observed, live: Live) -> Routine[None]:
    """Puts the evidence and the diagnosis into the status."""
    status = step.incident.status
    assert seen.evidence
    evidence = since_onset(seen.evidence, status.evidence)
    short = shortages(evidence, live)
    # Only a fix that came through Git leaves no lock behind.
    is_through_git = any(seen.rules.settings_for(each).delivery == "Git" for each in seen.rules.allowed)
    if in_question(evidence) and (is_through_git or seen.change_locks[0].lease):
        yield from Observe(Need.REMEDIATIONS, known=seen)
    status.evidence = evidence = with_remedies_marked(evidence, live, short, seen.remediations)
    status.onset = status.onset or evidence.onset
    status.breached_at = status.breached_at or min(
        (it.breached_at for it in evidence.signals if it.breached_at and it.healthy_at), default=None
    )
    status.excused_by = None
    status.situation = pin(status.situation, evidence, acted=_has_acted(status))
    place = tracing.place_of(step.incident)
    status.diagnosis = diagnose(with_first_logs(evidence, status.situation), step.incident.spec.findings, place)


def investigate(step: Step, seen: Observed, live: Live) -> Routine[Remediation | Obstacle | CausedBy | Expectation]:
    status, settings = step.incident.status, seen.rules.settings
    may_heal = _may_heal_by_itself(status, settings.verification, step.now)
    yield from find_the_cause(step, seen, live)
    if not status.requests.action and (said := (yield from expectations.for_own_breach(step.incident, seen.readings))):
        return said
    blamed = (
        Blame()
        if status.requests.action
        else (yield from tracing.trace(step.incident, status.evidence, status.diagnosis))
    )
    if path := blamed.path:
        # What the caller itself changed lately is beside the point.
        rest = (each for each in status.diagnosis if each.cause not in ("Unknown", *CHANGES))
        first = tracing.cause_of(blamed, live.namespace)
        status.diagnosis = [first, *(each for each in rest if each != first)]
        if said := next(filter(None, (each.expected for each in path)), None):
            return said.model_copy(update={"breached": named(seen.readings, "Unhealthy")})
        if not (yield from _has_an_answer(step, seen, live)) and (yield from tracing.follow(step, seen, blamed)):
            assert status.caused_by
            status.alternatives = []
            return status.caused_by
    if not path and not status.requests.action and (yield from tracing.follow_its_cron_job(step, seen, live)):
        assert status.caused_by
        return status.caused_by
    if named(seen.readings, "Unhealthy") and not _has_acted(status) and not path:
        status.found = status.found or snapshot(live)

    recalled = yield from recall(step, settings.verification, live.salt)
    choice = yield from choosing.choose_now(step, seen, live, recalled)
    is_asked = status.requests.action or status.standing or not named(seen.readings, "Unhealthy")
    is_supported = choice.proposal and choice.proposal.spec.confidence != "Guess"
    if may_heal and not (is_asked or is_supported or any(each.outside for each in status.diagnosis)):
        status.alternatives = []
        return Obstacle(Reason.CAUSE_GONE, "The cause is no longer there; waiting for the workload to recover")
    culprit = None if is_asked or is_supported else (yield from choosing.known_culprit(step, seen, live, recalled))
    if culprit and (yield from tracing.follow_to(step, seen, culprit)):
        assert status.caused_by
        status.alternatives = []
        return status.caused_by
    status.precedents = choice.precedents
    requested, proposal = status.requests.action, choice.proposal
    if requested and not (proposal and proposal.option.name == requested):
        reasons = (why for each, why in choice.ranking.ruled_out if each.name == requested)
        note(
            status,
            "RequestRefused",
            f"{requested} cannot be proposed: {next(reasons, 'no policy allows it')}",
            step.now,
        )
        status.requests.action = status.requests.state = None

    obstacle = _why_not_proposed(step, proposal, seen) if proposal else _nothing(choice, step, seen, live)
    if obstacle:
        status.alternatives = choice.ranking.alternatives(skip=0)
        return obstacle
    assert proposal
    status.alternatives = []
    if not status.requests.action and (yield from tracing.defer_to_a_claim(step, proposal.spec)):
        assert status.caused_by
        return status.caused_by
    made = yield from _propose(step, proposal, live, settings.git)
    status.requests.action = status.requests.state = None
    return made


def _may_heal_by_itself(status: IncidentStatus, settings: Verification, now: datetime) -> bool:
    """Once a cause outside the workload is put right, its pods take a while to start and its signals to follow."""
    if status.reason == Reason.CAUSE_GONE and status.since:
        return now < status.since + settings.timeout
    return status.reason == Reason.OUTSIDE_CAUSE and any(each.outside for each in status.diagnosis)


def _has_acted(status: IncidentStatus) -> bool:
    return attempts.has_acted(status) or bool(status.baseline and status.baseline.seen)


def _has_an_answer(step: Step, seen: Observed, live: Live) -> Routine[bool]:
    """Whether a suggestion or a remembered Edit would be proposed here, although the fault seems to lie elsewhere."""
    standing = step.incident.status.standing
    if not standing and not any(each.action.edit for each in seen.rules.allowed.values()):
        return False
    recalled = yield from recall(step, seen.rules.settings.verification, live.salt)
    if not standing and not choosing.remembered_edits(step, seen, live, recalled):
        return False
    proposal = (yield from choosing.choose_now(step, seen, live, recalled)).proposal
    is_given = proposal and (proposal.option.suggested or proposal.option.fix.values)
    return bool(proposal and is_given and not over_a_limit(step, proposal.spec.action, seen))


def recall(step: Step, settings: Verification, salt: str) -> Routine[Recalled]:
    """It also tells memory when this Incident disproves an earlier success."""
    meta, status = step.incident.metadata, step.incident.status
    recalled = yield from Recall(status.situation, status.diagnosis, salt=salt)
    _keep_related(step, recalled)
    if recalled.problem:
        set_condition(status, MEMORY_AVAILABLE, False, "Unavailable", recalled.problem, step.now)
        return Recalled([], recalled.problem)
    set_condition(status, MEMORY_AVAILABLE, True, "Recalled", "", step.now)
    # What this Incident has already overturned may not be in memory yet.
    known = (*recalled.records, *_overturned_unless_forgotten(status, recalled))
    others = {each.id: each for each in known if each.incident_uid != meta.uid}
    if status.found and status.situation and status.target:
        present = Present(meta.namespace, status.target, "", status.situation, meta.creation_timestamp)
        disproved = overturn(list(others.values()), meta.name, present, status.found, settings, status.diagnosis)
        if disproved:
            ran = (yield from Observe(Need.REMEDIATIONS)).remediations
            # A mitigation that was taken away and put back has not been in place all along.
            reverted_at = baseline_watch.last_reversal(ran, status.target, step.now)
            disproved = [each for each in disproved if not reverted_at or each.at > reverted_at]
        for record in disproved:
            others[record.id] = record
            status.overturned = [*status.overturned, record]
            note(status, "Overturned", record.sentences[0], step.now)
    return replace(recalled, records=list(others.values()))


def _overturned_unless_forgotten(status: IncidentStatus, recalled: Recalled) -> list[Record]:
    gone = {each.rpartition("@")[0] for each in status.retained} - {each.id for each in recalled.records}
    return [each for each in status.overturned if each.id not in gone]


def _keep_related(step: Step, recalled: Recalled) -> None:
    step.related_at, step.has_recalled = step.now, True
    if not recalled.write_ups_problem:
        step.incident.status.related = [match.related() for match in recalled.write_ups]


def catch_up_with_memory(step: Step) -> Routine[bool]:
    """An outage must not hide that a fix did not last, a new write-up should show, and a forgotten record must not.

    True if the proposal that waits rests on something that memory no longer gives.
    """
    meta, status = step.incident.metadata, step.incident.status
    if step.memory_problem:
        return False
    available = find(status, MEMORY_AVAILABLE)
    if available and available.status == "False":
        needs = Need.RULES | Need.FRESH | (Need.WORKLOAD if status.found else Need.NOTHING)
        seen = yield from Observe(needs, status.target)
        winner = (each.spec.verification for each in seen.policies if [each.metadata.name] == status.policies[:1])
        yield from recall(step, next(winner, Verification()), seen.live.salt if seen.live else "")
    is_wanted = status.phase not in ("Remediating", "Watching", "Resolved") and not meta.deletion_timestamp
    is_edited = meta.generation != status.observed_generation and not step.has_recalled
    if not is_wanted or not (is_edited or not step.related_at or step.now - step.related_at >= RELATED_KEEPS):
        return False
    rests_on = _what_the_proposal_rests_on(step)
    recalled = yield from Recall(status.situation, status.diagnosis, with_lessons=bool(status.precedents or rests_on))
    _keep_related(step, recalled)
    if recalled.problem or recalled.write_ups_problem:
        return False
    records = (*recalled.records, *_overturned_unless_forgotten(status, recalled))
    ids = (*(each.id for each in records), *(each.write_up.id for each in recalled.write_ups))
    known = {None, *(safe_text(each, _LONGEST_ID) for each in ids)}
    if any(each.record not in known for each in status.precedents):
        status.precedents = [each for each in status.precedents if each.record in known]
    return not known.issuperset(rests_on)


def _what_the_proposal_rests_on(step: Step) -> list[str]:
    """Nothing, once a person has decided on it."""
    it = step.current
    if not it or it.status.phase != "Proposed" or not it.status.origin or gate.is_approved(it) or it.status.decision:
        return []
    return it.status.origin.rests_on or it.status.origin.swayed_by


def _nothing(choice: Choice, step: Step, seen: Observed, live: Live) -> Obstacle:
    status = step.incident.status
    unless = ", unless someone suggests an Edit" * any(each.action.edit for each in seen.rules.allowed.values())
    if cause := next((each for each in status.diagnosis if each.outside), None):
        # A Restore might have helped, so it says why there is none.
        is_changed = any(each.cause in CHANGES and not each.weak for each in status.diagnosis)
        barred = (
            f"{it.action.name} is ruled out: {why}" for it, why in choice.ranking.ruled_out if it.fix.type == "Restore"
        )
        lead = "No allowed action can help" if is_changed else "No action on the workload can help"
        lead += unless
        said = dict.fromkeys((lead, cause.summary, cause.evidence[0], *(barred if is_changed else ())))
        return Obstacle(Reason.OUTSIDE_CAUSE, ". ".join(said))
    if not seen.rules.policies:
        labels = ", ".join(f"{key}={value}" for key, value in live.labels.items()) or "none"
        return Obstacle(Reason.NO_POLICY, f"No RemediationPolicy selects {live.target} (its labels: {labels})")
    if named(seen.readings, "Unhealthy"):
        reasons = "; ".join(f"{option.name}: {why[:240]}" for option, why in choice.ranking.ruled_out)
        cause = next((each for each in status.diagnosis if not each.weak and each.cause != "Unknown"), None)
        known = cause.told if cause else "The cause is not known"
        limit = guesses_used(status.attempts, seen.rules)
        guesses = [option.action.name for option, why in choice.ranking.ruled_out if why == limit]
        if cause and cause.cause in FROM_OUTSIDE and choice.ranking.ruled_out:
            unsure = f"Nothing speaks for an allowed action, although you can ask for {' or '.join(guesses)}"
            return Obstacle(
                Reason.OUTSIDE_CAUSE, f"{unsure if guesses else f'No allowed action can help{unless}'}. {known}"
            )
        if guesses:
            return _only_guesses(choice, step.incident, seen, known, guesses)
        left = "No allowed action is left" if reasons else "No allowed action is left. The policy lists none"
        return Obstacle(Reason.NO_ACTION_LEFT, f"{left}. {cut(known, _LONGEST_FACT)}", reasons)
    if unknown := describe(seen.readings, "Unknown"):
        return Obstacle(Reason.SIGNALS_UNREADABLE, unknown)
    return Obstacle(
        Reason.NOTHING_BREACHED,
        ". ".join(["No signal is breached, and nothing points at an action", *unused_rules(status)]),
    )


def _only_guesses(choice: Choice, incident: Incident, seen: Observed, cause: str, guesses: list[str]) -> Obstacle:
    """What is known, and what can be asked for."""
    meta, status, ruled_out = incident.metadata, incident.status, choice.ranking.ruled_out
    follows_a_change = status.evidence and in_question(status.evidence)
    barred = [f"{it.action.name} is ruled out: {why}" for it, why in ruled_out if answers_a_change(it.fix.type)]
    lines = [f"The newest error is {each}" for each in (status.evidence.logs[:1] if status.evidence else ())]
    known = [describe(seen.readings, "Unhealthy"), cause, *(barred[:1] if follows_a_change else lines)]
    limit = f"Only guesses are left, and limits.guesses allows {seen.rules.settings.limits.guesses or 'none'}"
    return Obstacle(
        Reason.GUESS_LIMIT,
        ". ".join([*(cut(each, _LONGEST_FACT) for each in known), limit]),
        f"To have one proposed ({cut(', '.join(guesses), 80)}), run: "
        f"twiceshy retry -n {meta.namespace} {meta.name} --action {guesses[0]}",
    )


def _why_not_proposed(step: Step, proposal: Proposal, seen: Observed) -> Obstacle | None:
    spec = proposal.spec
    if withheld := seen.rules.allowed[spec.action].withheld:
        step.incident.status.action = spec.action
        would = f"In mode Remediate it would propose {spec.action} ({'; '.join(described(spec))})"
        return Obstacle(Reason.OBSERVE_MODE, f"{would}, but {withheld}", ". ".join(spec.why))
    return over_a_limit(step, spec.action, seen)


def over_a_limit(step: Step, action: str, seen: Observed) -> Obstacle | None:
    status, limits = step.incident.status, seen.rules.settings.limits
    if len(status.attempts) >= MAX_ATTEMPTS:
        return Obstacle(Reason.ATTEMPT_LIMIT, f"An Incident holds {MAX_ATTEMPTS} proposals at most; open a new one")
    if used := gate.attempts_used(status.attempts, seen.rules):
        tried = ", ".join(f"{each.action} ({each.outcome})" for each in status.attempts if each.ran)
        return Obstacle(Reason.ATTEMPT_LIMIT, f"Tried {tried}. {action} would be next, but {used}")
    if refusal := ledger.hourly_limit(seen.change_locks[0].lease, limits.actions_per_hour, step.now):
        return Obstacle(Reason.RATE_LIMIT, f"{action} would be next, but {refusal}")
    return None


def _propose(step: Step, proposal: Proposal, live: Live, git: GitSource | None) -> Routine[Remediation]:
    status, spec = step.incident.status, proposal.spec
    assert status.situation
    # Nothing tells when a merge is about to arrive, so this is the last reading that is surely before it.
    consumers = remediation_machine.watchable(spec) if spec.delivery == "Git" else []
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
        requested=bool(status.requests.action) or None,
        state=status.requests.state,
        suspects=choosing.suspect_states(status) or None,
        kept=remediation_machine.kept_states(live),
        swayed_by=proposal.swayed_by,
        rests_on=proposal.rests_on or None,
        consumers=remediation_machine.consumers_before(seen),
    )
    if git and (spec.delivery == "Git" or mitigations.lasting_of(spec, origin.fix)):
        origin.repository = git.repository
        spec.expected_outcome += ". A pull request then makes it last" if spec.delivery == "Direct" else ""
    elif spec.delivery == "Git" and (warning := pinning_warning(spec)):
        spec.expected_outcome += f". {warning.rstrip('.')}"
    name = yield from DrawName(str(origin.attempt))
    return (
        yield from remediation_machine.propose(
            name, spec, origin, step, automatic=proposal.automatic and not seen.suspension
        )
    )
