"""A close, a retry, an approval and a rejection each keep the name that the API server vouched for."""

from datetime import UTC, datetime, timedelta

import pytest

from support.commands import twiceshy
from support.manifests import RESTART, SCALE
from twiceshy.clients.cluster.api import ApiError


def test_each_command_records_and_shows_its_user(shop):
    incident = shop.trouble(RESTART, SCALE, verification={"watch": "1h"})
    users = {name: shop.kubeconfig(name, "twiceshy-approver") for name in ("ana", "ben", "cy", "di")}
    twiceshy(shop, "reject", incident.proposal().name, "Not now", "--stop", kubeconfig=users["ana"])
    incident.reaches("Escalated")
    twiceshy(shop, "retry", "trouble", kubeconfig=users["ben"])
    twiceshy(shop, "approve", incident.proposal(2).name, "--yes", kubeconfig=users["cy"])
    shop.heal(incident.proposal(2))
    incident.reaches("Watching")
    assert "Closed by di: It is fine" in twiceshy(shop, "close", "trouble", "It is fine", kubeconfig=users["di"])
    for shown in (twiceshy(shop, "postmortem", "trouble"), twiceshy(shop, "show", "trouble", "--all")):
        said = ("ana", "ben asked to investigate again", "cy approved", "Closed by di")
        assert [each for each in said if each not in shown] == []


def test_kubectl_records_its_user_too_and_nobody_signs_for_another(shop):
    incident = shop.trouble()
    incident.reaches("Escalated")
    bob = shop.user("bob", "twiceshy-reporter")
    for forged in (
        {"resolved": "x", "resolved_by": "ana"},
        {"retry": "1", "asked_by": "ana#1"},
        {"asked_by": "bob#x#1"},
    ):
        with pytest.raises(ApiError, match="your own name"):
            bob.annotate("Incident", "trouble", **forged)
    twiceshy(shop, "retry", "trouble")
    bob.annotate("Incident", "trouble", retry="2")
    incident.until(lambda it: "bob asked to investigate again" in [each.message for each in it.timeline])
    bob.annotate("Incident", "trouble", resolved="Done")
    assert incident.reaches("Resolved").closed_by == "bob"


@pytest.mark.own_operator
def test_an_approval_while_the_operator_is_down_is_dated_when_it_was_given(shop, without):
    plan = shop.trouble(RESTART).proposal()
    with without("operator"):
        plan.approve()
        approved_by = datetime.now(UTC)
    decision = plan.until(lambda it: it.decision).decision
    assert approved_by - timedelta(seconds=30) < decision.at <= approved_by
