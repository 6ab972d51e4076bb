"""Steps and caps that are shares of what a workload has."""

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


def test_an_action_can_be_kept_to_some_kinds(shop):
    status = shop.trouble(SCALE | {"kinds": ["StatefulSet"]}).reaches("Escalated")
    assert "only for a StatefulSet" in status.message
