import pytest

from support.manifests import RESTART, SCALE, SMALLER_POOL, UNDO
from twiceshy.sandbox.client import until
from twiceshy.sandbox.control_plane import OPERATOR
from twiceshy.sandbox.stack import SHIPPED


@pytest.fixture
def read_only(shop):
    shop.kubectl("delete", "clusterrolebinding/twiceshy-remediator")
    until(lambda: not shop.may(OPERATOR, "patch", "deployments", "apps"), "the right to go")
    yield
    shop.kubectl("apply", "-f", SHIPPED / "manifests/rbac/remediator-everywhere.yaml")
    until(lambda: shop.may(OPERATOR, "patch", "deployments", "apps"), "the right to return")


def heal(shop, case):
    case.noted("ChangeNoticed")
    shop.level(0)
    status = case.reaches("Resolved")
    case.has("Retained")
    return status


def test_observe_mode_learns_a_fix_by_hand_with_read_only_rights(shop, read_only):
    case = shop.trouble(RESTART, SCALE, mode="Observe")
    assert "it would propose restart" in case.reaches("Escalated", "ObserveMode").message

    shop.kubectl("scale", "deployment/web", "--replicas=2")

    assert heal(shop, case).reason == "Fixed"
    assert shop.lessons() == [("scale", "Worked")]
    shop.deploy("api")
    shop.level(1, on="api")
    assert "it would propose scale" in shop.open("again", on="api").reaches("Escalated", "ObserveMode").message
    assert not shop.api.find("Remediation")


def test_without_the_right_to_write_an_approved_plan_is_blocked_and_says_what_to_grant(shop, read_only):
    case = shop.trouble(SCALE)
    status = case.proposal().approve().outcome()
    assert (status.phase, status.reason) == ("Blocked", "Denied")
    assert "grant the operator this right" in case.reaches("Escalated").message
    case.has("Retained")
    assert shop.lessons() == []


def test_an_undo_by_hand_is_credited_and_the_open_proposal_is_withdrawn(shop):
    shop.deploy()
    shop.release(image="web:2")
    shop.rolled_out()
    shop.allow(RESTART, UNDO)
    shop.level(1)
    case = shop.open()
    plan = case.proposal()
    shop.kubectl("rollout", "undo", "deployment/web")
    heal(shop, case)
    assert (plan.status.phase, shop.lessons()) == ("Withdrawn", [("undo", "Worked")])


def test_an_edit_that_no_action_makes_is_suggested_for_the_policy(shop):
    case = shop.trouble(RESTART, SMALLER_POOL)
    case.proposal()
    shop.api.patch("ConfigMap", "web", {"data": {"RETRIES": "2"}})
    shop.kubectl("rollout", "restart", "deployment/web")
    prevention = heal(shop, case).postmortem.prevention[0]
    assert '"configPatch": {"configMap": "web", "set": {"RETRIES": "2"}}' in prevention


def test_several_changes_at_once_credit_nothing(shop):
    case = shop.trouble(RESTART, SCALE, SMALLER_POOL)
    case.proposal()
    shop.api.patch("ConfigMap", "web", {"data": {"POOL": "10"}})
    shop.kubectl("scale", "deployment/web", "--replicas=2")
    status = heal(shop, case)
    assert (status.reason, shop.lessons()) == ("Recovered", [])
    assert status.postmortem.successful_remediation == ["Nothing was recorded."]
