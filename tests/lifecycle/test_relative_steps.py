"""Steps and caps that are shares of what a workload has."""

import pytest

SHARE = {"byPercent": 50, "maxPercent": 200}
SCALE = {"name": "scale", "type": "Scale", "scale": SHARE}
MORE_MEMORY = {"name": "more-memory", "type": "Resources", "resources": {"memory": SHARE}}


def proposed(shop, name, action):
    shop.level(1)
    incident = shop.open(name)
    incident.until(lambda it: it.phase in ("AwaitingApproval", "Escalated"))
    made = len(incident.status.attempts)
    return incident.annotate(propose=action), made + 1


def test_a_cap_does_not_rise_with_our_own_steps(shop):
    shop.deploy(replicas=2, resources={"limits": {"memory": "100Mi"}})
    shop.allow(SCALE, MORE_MEMORY, verification={"recurrence": "1s"}, limits={"actionsPerHour": 9})
    written = []
    for number, action in enumerate(["scale", "more-memory"] * 2):
        incident, attempt = proposed(shop, f"step-{number}", action)
        shop.fix(plan := incident.proposal(attempt))
        incident.reaches("Resolved")
        written.append(plan.spec.changes[0].to)
    assert written == ["3", "150Mi", "4", "200Mi"]
    assert "it has 4 replicas, and max is 4" in proposed(shop, "last", "scale")[0].noted("RequestRefused")


@pytest.mark.parametrize("delivery", ["Direct", "Git"])
def test_a_cap_outlives_the_remediations_and_follows_what_the_owners_set(shop, delivery):
    def scaled(name):
        incident, attempt = proposed(shop, name, "scale")
        plan = incident.proposal(attempt)
        replicas = int(plan.spec.changes[0].to)
        plan.approve() if delivery == "Direct" else shop.scale(replicas)
        shop.heal(plan)
        incident.reaches("Resolved")
        for each in shop.api.find("Remediation"):
            shop.api.delete("Remediation", each["metadata"]["name"])
        shop.until(lambda: not shop.api.find("Remediation"), "the Remediations to go")
        return replicas

    shop.deploy(replicas=2)
    shop.allow(SCALE, delivery=delivery, verification={"recurrence": "1s"})
    assert [scaled("one"), scaled("two")] == [3, 4]
    incident = proposed(shop, "three", "scale")[0]
    assert "it has 4 replicas, and max is 4" in incident.noted("RequestRefused")
    incident.annotate(resolved="The owners scale it").reaches("Resolved")
    shop.scale(5)
    shop.rolled_out()
    assert scaled("four") == 8


def test_an_action_can_be_kept_to_some_kinds(shop):
    status = shop.trouble(SCALE | {"kinds": ["StatefulSet"]}).reaches("Escalated")
    assert "only for a StatefulSet" in status.message
