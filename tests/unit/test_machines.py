"""The machines alone, with the test in the controller's place."""

import pytest

from support import manifests
from support.memories import NOW
from twiceshy.api.incident import Incident
from twiceshy.api.memory import Fix, Situation
from twiceshy.api.remediation import Origin, Remediation, RemediationSpec
from twiceshy.machine import incident_machine, remediation_machine
from twiceshy.machine.effects import Create, Need, Observe, Observed, Step
from twiceshy.machine.reasons import Reason, traits_of

STORED = {"namespace": "shop", "uid": "1", "creationTimestamp": NOW}


def opened():
    body = manifests.incident()
    return Step(Incident.model_validate(body | {"metadata": body["metadata"] | STORED}), NOW)


def finish(routine, answer):
    with pytest.raises(StopIteration) as done:
        routine.send(answer)
    return done.value.value


def proposed(step, **notes):
    target = {"kind": "Deployment", "name": "web", "uid": "2"}
    spec = RemediationSpec(
        incident="trouble", action="restart", type="Restart", target=target, expires_at="2030-01-01T00:00Z"
    )
    origin = Origin(incident_uid="1", attempt=1, fix=Fix(name="restart"), situation=Situation(), release="a")
    routine = remediation_machine.propose("plan", spec, origin, step, automatic=False)
    assert next(routine) == Create("plan", spec)
    metadata = STORED | {"name": "plan", "annotations": {f"twiceshy.io/{key}": value for key, value in notes.items()}}
    return finish(routine, (Remediation(metadata=metadata, spec=spec), True))


def test_a_proposal_that_nobody_has_decided_asks_for_nothing():
    plan = proposed(step := opened())
    assert finish(remediation_machine.advance(plan, step, is_named=True), None) == plan.spec.expires_at


def test_an_approval_takes_one_round_of_reads_and_no_write_without_the_guard():
    routine = remediation_machine.advance(plan := proposed(step := opened(), approved="true"), step, is_named=True)
    wanted = next(routine)
    assert isinstance(wanted, Observe)
    assert Need.GUARD | Need.FRESH | Need.TO_WRITE | Need.PAUSES | Need.CHANGE_LOCKS in wanted.needs
    finish(routine, Observed(is_guarded=False))
    assert (plan.status.phase, plan.status.reason, plan.status.decision) == ("Blocked", "ApprovalsUnguarded", None)


def test_a_transition_that_is_not_listed_is_an_error():
    with pytest.raises(remediation_machine.TransitionError, match="from Proposed to Verified"):
        remediation_machine.end(proposed(opened()), Reason.HEALTHY.verdict("all is well"), NOW)


@pytest.mark.parametrize("transitions", [incident_machine.TRANSITIONS, remediation_machine.TRANSITIONS])
def test_every_phase_that_can_be_left_can_be_reached(transitions):
    assert transitions.keys() - {end for ends in transitions.values() for end in ends} == {None}


def test_a_reason_of_a_later_version_teaches_nothing_and_lets_nothing_go_on():
    assert not any(vars(traits_of("SomethingNew")).values())
