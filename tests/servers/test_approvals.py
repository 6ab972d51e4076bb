"""Who may decide, as the API server enforces it."""

import pytest

from support import manifests
from support.manifests import RESTART
from twiceshy.clients.cluster.api import ApiError
from twiceshy.sandbox.client import Client, until
from twiceshy.sandbox.control_plane import OPERATOR
from twiceshy.sandbox.stack import SHIPPED

AUTOMATIC = {**RESTART, "approval": "Automatic"}


@pytest.mark.essential
def test_only_holders_of_approve_can_decide_credit_or_write_a_policy(shop):
    plan = shop.trouble(RESTART).proposal()
    resources = "--resource=remediations,incidents,remediationpolicies"
    shop.kubectl("create", "clusterrole", "all-but-approve", "--verb=get,create,patch,update,delete", resources)
    operator = Client(shop.stack.plane, shop.namespace, OPERATOR)
    editor = shop.user("editor", "all-but-approve")
    for denied in (
        lambda: editor.annotate("Remediation", plan.name, approved="true"),
        lambda: editor.annotate("Remediation", plan.name, rejected="No"),
        lambda: editor.annotate("Incident", "trouble", fixed_with="restart"),
        lambda: editor.annotate("Incident", "trouble", coincidence="restart"),
        lambda: editor.create(manifests.policy(AUTOMATIC, name="mine")),
        lambda: editor.patch("RemediationPolicy", "all", {"spec": {"actions": [AUTOMATIC]}}),
        lambda: editor.delete("RemediationPolicy", "all"),
        lambda: operator.annotate("Remediation", plan.name, approved="true"),
    ):
        with pytest.raises(ApiError, match="takes the verb approve"):
            denied()
    assert (plan.status.phase, shop.writes()) == ("Proposed", 0)

    shop.user("on-call", "twiceshy-approver").annotate("Remediation", plan.name, approved="true")

    assert plan.reaches("Verifying").decision.by == "on-call"


@pytest.mark.essential
def test_a_decision_is_one_clear_final_statement_in_ones_own_name(shop):
    plan = shop.trouble(RESTART).proposal()

    def refused(message, **notes):
        with pytest.raises(ApiError, match=message):
            plan.annotate(**notes)

    refused('can only be "true"', approved="yes")
    refused("cannot both be set", approved="true", rejected="No")
    refused("needs a reason", rejected=" ")
    refused("goes with twiceshy.io/rejected", instead="scale")
    refused("your own name", decided_by="someone-else")
    with pytest.raises(ApiError, match="spec is immutable"):
        shop.api.patch("Remediation", plan.name, {"spec": {"action": "other"}})
    plan.annotate(rejected="No")
    refused("final", rejected="Yes, after all")
    refused("final", rejected=None)
    refused("final", rejected=None, approved="true")
    refused("final", instead="scale")


def test_the_shipped_roles_grant_no_more_than_they_say(shop):
    shop.user("developer", "edit")
    shop.user("viewer", "twiceshy-viewer")
    shop.user("approver", "twiceshy-approver")
    assert shop.may("developer", "create", "incidents")
    assert not shop.may("developer", "patch", "remediations")
    assert not shop.may("developer", "create", "remediationpolicies")
    assert not shop.may("viewer", "create", "incidents")
    for user in ("developer", "viewer", "approver"):
        assert not shop.may(user, "patch", "incidents/status")
        assert not shop.may(user, "patch", "remediations/status")
    assert shop.may(OPERATOR, "patch", "configmaps", group="")
    for verb, resource in (("get", "secrets"), ("list", "secrets"), ("create", "pods/exec"), ("create", "pods")):
        assert not shop.may(OPERATOR, verb, resource, group="")


@pytest.mark.essential
def test_no_approval_is_honoured_without_the_admission_policy(shop):
    incident = shop.trouble(RESTART)
    plan = incident.proposal()

    def is_guarded():
        try:
            incident.annotate(decided_by="nobody").annotate(decided_by=None)
        except ApiError:
            return True
        return False

    shop.kubectl("delete", "validatingadmissionpolicybinding/twiceshy-approvals")
    try:
        until(lambda: not is_guarded(), "the policy to stop acting")
        status = plan.approve().outcome()
    finally:
        shop.kubectl("apply", "-f", SHIPPED / "manifests/admission.yaml")
        until(is_guarded, "the policy to act")
    assert (status.phase, status.reason, shop.writes()) == ("Blocked", "ApprovalsUnguarded", 0)
    assert "manifests/admission.yaml" in incident.reaches("Escalated").message
