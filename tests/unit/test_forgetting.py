"""What is left of an Incident's records when one of its lessons is forgotten."""

import pytest

from twiceshy.api.incident import Incident
from twiceshy.clients.memory.forgetting import Tombstone, without_forgotten
from twiceshy.report import postmortem
from twiceshy.report.records import records_of

AT = "2026-03-01T10:00:00Z"
TARGET = {"kind": "Deployment", "name": "web", "uid": "web"}
SITUATION = {"signals": [{"name": "errors", "state": "Unhealthy", "value": "1"}]}


def left_after_forgetting(number):
    endings = [
        ("restart", "Restart", {"outcome": "Rejected", "reason": "Rejected", "message": "no"}),
        ("undo", "RolloutUndo", {"outcome": "Failed", "reason": "StillBreached", "message": "no pod is ready"}),
        ("scale", "Scale", {"outcome": "Verified", "reason": "Held", "held": True, "message": "errors is 0"}),
    ]
    attempts = [
        {"number": place, "action": name, "remediation": name, "fix": {"name": name, "type": kind}, "ran": place > 1}
        | {"at": AT, "endedAt": AT, "target": TARGET, "situation": SITUATION, **ending}
        for place, (name, kind, ending) in enumerate(endings, 1)
    ]
    incident = Incident.model_validate(
        {
            "metadata": {"name": "trouble", "namespace": "shop", "uid": "uid", "creationTimestamp": AT},
            "spec": {"summary": "Errors"},
            "status": {"phase": "Resolved", "reason": "Fixed", "since": AT, "attempts": attempts},
        }
    )
    incident.status.postmortem = postmortem.build(incident)
    records = records_of(incident)
    tombstones = [Tombstone.of(each) for each in records if each.id == f"uid-{number}-lesson"]
    return "".join(left.model_dump_json() for each in records if (left := without_forgotten(each, tombstones)))


@pytest.mark.parametrize("number", [1, 2, 3])
def test_only_the_advice_about_that_action_goes(number):
    advice = ["Think twice before restart", "Do not count on undo", "try scale first"]
    left = left_after_forgetting(number)
    assert [each for each in advice if each not in left] == [advice[number - 1]]


def test_a_short_reason_is_not_found_in_longer_words():
    left = left_after_forgetting(1)
    assert ("rejected it: no" in left, "undo ended Failed: no pod is ready" in left) == (False, True)
