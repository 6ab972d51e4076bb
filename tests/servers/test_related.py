import pytest

from support.archives import NOTIFICATIONS, THREE, write_json
from support.commands import Memory
from support.manifests import RESTART, SCALE, SMALLER_POOL, logging

STUCK = "Notifications are stuck in the queue"
NO_HELP = "Restarting the pods did not help."


@pytest.fixture
def bring(stack, shop, tmp_path):
    memory = Memory(stack.hindsight_url, "twiceshy", tmp_path / ".cache")
    return lambda path: memory("import", path, "--namespace", shop.namespace)


def test_an_incident_without_a_target_gets_the_write_up_that_fits_or_none(shop, new_shop, bring, tmp_path):
    bring(write_json(tmp_path, THREE))
    [related] = shop.open(on=None, summary=STUCK).reaches("Escalated", "NoTarget").related
    assert (related.id, related.runbook, related.lesson) == tuple(NOTIFICATIONS[k] for k in ("id", "runbook", "lesson"))
    assert shop.open("other", on=None, summary="A TLS certificate expired").reaches("Escalated").related == []
    assert new_shop().open(on=None, summary=STUCK).reaches("Escalated").related == []


def test_a_runbook_that_quotes_the_error_is_related_whatever_else_it_says(shop, bring, tmp_path):
    quote = "journal segment 7 has a torn trailer"
    runbook = {"id": "RB-9", "title": "Month-end chores", "runbook": f"Look for:\n\n```\n{quote}\n```\n\nCall finance."}
    bring(write_json(tmp_path, [*THREE, runbook]))
    shop.deploy(command=logging("ERROR c.a.books.Writer - journal segment 4411 has a torn trailer"))
    shop.allow(RESTART)
    shop.level(1)
    incident = shop.open(summary="The error rate is high")
    incident.proposal()
    first = incident.status.related[0]
    assert first.id == "RB-9"
    assert quote in first.passage


def test_write_ups_change_the_first_proposal_until_we_know_better(shop, bring, tmp_path):
    record = {**NOTIFICATIONS, "resolution": f"{NO_HELP} We waited.", "failed_actions": ["Scaled up the workers"]}
    bring(write_json(tmp_path, [record]))
    shop.deploy(config={"POOL": "40"})
    shop.allow(SCALE, RESTART, SMALLER_POOL)
    shop.level(1)
    first = shop.open(summary=STUCK)
    plan = first.proposal()
    assert (plan.spec.action, plan.spec.without_memory) == ("smaller-pool", "scale")
    assert any(NO_HELP in line for line in plan.spec.why)
    assert [each.id for each in first.status.related] == ["INC-003"]
    assert [(each.incident, each.action, each.outcome) for each in first.status.precedents] == [
        ("INC-003", "scale", "Failed")
    ]

    plan.annotate(rejected="It is the load this time", instead="scale")
    shop.fix(first.proposal(2))
    first.reaches("Resolved")
    first.has("Retained")
    shop.deploy("api")
    shop.level(1, on="api")
    assert shop.open("again", on="api", summary=STUCK).proposal().spec.action == "scale"
