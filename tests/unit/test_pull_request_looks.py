"""When a Git host is asked again."""

from datetime import UTC, datetime, timedelta
from types import SimpleNamespace as Part

from twiceshy.api.git import PullRequest
from twiceshy.cli.views import next_steps
from twiceshy.machine.pull_request_needs import is_awaited, is_on_record, next_look

MADE = datetime(2026, 3, 1, tzinfo=UTC)


def remediation(phase, *states, awaits_revert=None):
    requests = [PullRequest(state=each) for each in states]
    status = Part(
        conditions=[],
        phase=phase,
        pull_request=requests[0],
        pull_requests=requests,
        awaits_revert=awaits_revert,
        reverted=None,
    )
    spec = Part(holds=[], delivery="Git", expires_at=MADE + timedelta(hours=4), verification=Part(settings=None))
    return Part(metadata=Part(name="fix", creation_timestamp=MADE, deletion_timestamp=None), spec=spec, status=status)


def test_the_host_is_asked_just_before_the_proposal_expires():
    it = remediation("Proposed", "Open")
    last = next_look(it, it.spec.expires_at - timedelta(minutes=4))
    assert timedelta(0) < it.spec.expires_at - last < timedelta(seconds=10)
    assert next_look(it, last) == last + timedelta(minutes=5)


def test_nobody_waits_for_a_revert_that_is_merged_once_its_incident_is_gone():
    waits = [
        is_awaited(remediation("Failed", "Merged", it, awaits_revert=True), None)
        for it in ("Pending", "Open", "Merged")
    ]
    assert waits == [True, True, False]


def test_no_decision_is_offered_once_the_pull_request_is_merged():
    def is_offered(state):
        it = remediation("Proposed", state)
        it.metadata.annotations, it.metadata.namespace, it.status.message = {}, "shop", ""
        it.spec.expires_at, it.spec.alternatives, it.status.pull_request.url = None, [], "http://127.0.0.1/1"
        return bool(next_steps(it))

    assert [is_offered(each) for each in ("Open", "Merged")] == [True, False]


def test_a_pull_request_waits_until_its_incident_has_stored_the_evidence():
    it = remediation("Proposed", "Pending")
    before, after = (Part(status=Part(phase=None, attempts=each)) for each in ([], [Part(remediation="fix")]))
    assert (is_on_record(it, before), is_awaited(it, before), is_on_record(it, after)) == (False, True, True)
