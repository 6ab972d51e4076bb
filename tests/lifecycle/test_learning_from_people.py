import pytest

from support.manifests import RESTART, SCALE, SMALLER_POOL, UNDO


def heal(shop, incident):
    incident.noted("ChangeNoticed")
    shop.rolled_out()
    shop.level(0)
    status = incident.reaches("Resolved")
    incident.has("Retained")
    return status


@pytest.mark.contract
def test_an_undo_by_hand_is_credited_and_the_open_proposal_is_withdrawn(shop):
    shop.deploy()
    shop.release(image="web:2")
    shop.rolled_out()
    shop.allow(RESTART, UNDO)
    shop.level(1)
    incident = shop.open()
    plan = incident.proposal()
    shop.roll_back()
    heal(shop, incident)
    assert (plan.status.phase, shop.lessons()) == ("Withdrawn", [("undo", "Worked")])


def test_an_edit_that_no_action_makes_is_suggested_for_the_policy(shop):
    incident = shop.trouble(RESTART, SMALLER_POOL)
    incident.proposal()
    shop.api.patch("ConfigMap", "web", {"data": {"RETRIES": "2"}})
    shop.restart()
    prevention = heal(shop, incident).postmortem.prevention[0]
    assert '"configPatch": {"configMap": "web", "set": {"RETRIES": "2"}}' in prevention


def test_several_changes_at_once_credit_nothing(shop):
    incident = shop.trouble(RESTART, SCALE, SMALLER_POOL)
    incident.proposal()
    shop.api.patch("ConfigMap", "web", {"data": {"POOL": "10"}})
    shop.scale(2)
    status = heal(shop, incident)
    assert (status.reason, shop.lessons()) == ("Recovered", [])
    assert status.postmortem.successful_remediation == ["Nothing was recorded."]


def test_a_change_is_judged_against_how_bad_it_was_just_before(shop):
    incident = shop.trouble(RESTART, SCALE, verification={"timeout": "4s"})
    incident.proposal()
    shop.level(10)
    incident.until(lambda it: it.baseline.signals[0].value == "10")
    shop.scale(2)
    incident.until(lambda it: it.baseline.seen and it.progress.counted)
    shop.level(4)
    assert incident.until(lambda it: it.attempts[1:]).attempts[1].reason == "Improved"
