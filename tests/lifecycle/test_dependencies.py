"""A breach is followed along the calls, and only the workload at the end of them is acted on."""

import pytest

from support import manifests
from support.manifests import RESTART, SCALE, UNDO, logging

FIXES = (RESTART, SCALE, UNDO)


def calling(shop, name, callee, *, host=None, wait=True, breached=True):
    """A workload behind a Service, which logs that its calls fail."""
    host = host or callee
    line = f"ERROR GET http://{host}:8080/pay failed with status 503"
    shop.deploy(name, config={"NEXT_URL": f"http://{host}:8080"}, command=logging(line), wait=wait)
    shop.api.create(manifests.service(name))
    shop.level(int(breached), on=name)


def badly_released(shop, name="payments", *, breached=True):
    shop.deploy(name)
    shop.api.create(manifests.service(name))
    shop.release(name, image="web:2")
    shop.rolled_out(name)
    shop.level(int(breached), on=name)


def traced(shop, incident):
    """The Incident that it waits for."""
    status = incident.reaches("Investigating", "CausedByDependency")
    return shop.incident(status.caused_by.incident)


def targets(shop):
    return [each["spec"]["target"]["name"] for each in shop.api.find("Remediation")]


@pytest.mark.contract
def test_three_alerts_with_one_cause_give_one_proposal_and_one_lesson(shop):
    badly_released(shop)
    calling(shop, "checkout", "payments")
    calling(shop, "frontend", "checkout")
    shop.allow(*FIXES)
    callers = [shop.open(name, on=name) for name in ("frontend", "checkout")]
    root = traced(shop, callers[0])
    assert traced(shop, callers[1]).name == root.name
    assert callers[0].status.caused_by.through == [f"Deployment {shop.namespace}/checkout"]
    plan = root.proposal()
    shop.open("payments", on="payments").until(lambda it: it.attached_to == root.name)
    assert (plan.spec.action, plan.spec.confidence) == ("undo", "Medium")
    shop.heal(plan.runs(), on="payments")
    for each in callers:
        shop.level(0, on=each.name)
    root.reaches("Resolved")
    assert [each.reaches("Resolved").attempts for each in callers] == [[], []]
    assert targets(shop) == ["payments"]
    assert shop.until(shop.lessons, "a lesson") == [("undo", "Worked")]


def test_a_caller_that_is_still_breached_afterwards_goes_on_by_itself(shop):
    badly_released(shop)
    shop.deploy(config={"PAYMENTS_HOST": "payments"})
    shop.level(1)
    shop.allow(*FIXES)
    shop.fix(traced(shop, incident := shop.open()).proposal(), on="payments")
    plan = incident.proposal()
    assert plan.spec.target.name == "web"
    shop.fix(plan)
    incident.reaches("Resolved", "Fixed")


def test_a_dependency_that_only_its_callers_see_fail_is_verified_by_their_signals(shop):
    badly_released(shop, breached=False)
    calling(shop, "web", "payments")
    shop.allow(*FIXES)
    root = traced(shop, incident := shop.open())
    assert root.proposal().spec.action == "undo"
    shop.fix(root.proposal(), on="web")
    assert incident.reaches("Resolved").attempts == []


def test_a_dependency_with_no_policy_is_named_in_an_escalation(shop):
    badly_released(shop)
    calling(shop, "web", "payments")
    shop.allow(*FIXES, selector={"matchLabels": {"app": "web"}})
    status = shop.open().reaches("Escalated", "OutsideCause")
    assert f"Deployment {shop.namespace}/payments" in status.message
    assert "no RemediationPolicy selects it" in status.message
    assert (len(shop.api.find("Incident")), targets(shop)) == (1, [])


@pytest.mark.parametrize("breached", [False, True])
@pytest.mark.parametrize("last", ["web", "payments"])
def test_where_both_were_changed_the_later_change_is_blamed(shop, last, breached):
    calling(shop, "web", "payments", breached=False)
    badly_released(shop, breached=False)
    shop.release(image="web:2")
    shop.rolled_out()
    began = shop.seconds()
    shop.until(lambda: shop.seconds() > began + 2, "a later second, since changes are dated to one")
    shop.release(last, image="web:3")
    shop.rolled_out(last)
    shop.level(1)
    shop.level(int(breached), on="payments")
    shop.allow(*FIXES)
    shop.open()
    assert shop.until(lambda: targets(shop), "a proposal") == [last]


@pytest.mark.parametrize(
    ("line", "follows"),
    [
        ("ERROR TypeError: total is undefined", True),
        ("ERROR the connection pool is exhausted", True),
        ("ERROR GET http://localhost:15001/pay failed with status 503", True),
        ("ERROR GET /payments failed: api.vendor.com:443 connection refused", False),
    ],
)
def test_an_unhealthy_dependency_is_followed_unless_the_lines_blame_another(shop, line, follows):
    badly_released(shop)
    shop.deploy(config={"PAYMENTS_HOST": "payments"}, command=logging(line))
    shop.level(1)
    shop.allow(*FIXES)
    status = shop.open().until(lambda it: it.diagnosis)
    assert status.reason == ("CausedByDependency" if follows else "OutsideCause")


def test_a_fix_gets_no_credit_while_a_caller_is_being_fixed(shop):
    shop.deploy("payments")
    shop.api.create(manifests.service("payments"))
    shop.deploy(config={"PAYMENTS_HOST": "payments"}, command=logging("ERROR worker is stuck"))
    shop.allow(RESTART)
    for name in ("web", "payments"):
        shop.level(1, on=name)
    shop.open().proposal().runs()
    shop.fix((theirs := shop.open("payments", on="payments")).proposal(), on="payments")
    assert "which calls it, was fixed" in theirs.reaches("Resolved", "Recovered").message


def test_a_fix_gets_no_credit_while_a_workload_further_down_the_calls_is_being_fixed(shop):
    badly_released(shop)
    calling(shop, "checkout", "payments")
    shop.deploy(config={"CHECKOUT_HOST": "checkout"}, command=logging("ERROR worker is stuck"))
    shop.level(1)
    shop.allow(*FIXES)
    plan = (incident := shop.open()).proposal()
    traced(shop, shop.open("checkout", on="checkout")).proposal().runs()
    shop.fix(plan)
    assert "Deployment payments, which it depends on, was fixed" in incident.reaches("Resolved", "Recovered").message


def test_in_a_cycle_both_name_the_one_that_was_changed(shop):
    calling(shop, "orders", "stock")
    calling(shop, "stock", "orders", breached=False)
    shop.release("stock", image="web:2")
    shop.rolled_out("stock")
    shop.level(1, on="stock")
    shop.allow(*FIXES)
    stock = shop.open("stock", on="stock")
    assert stock.proposal().spec.action == "undo"
    assert traced(shop, shop.open("orders", on="orders")).name == "stock"
    assert targets(shop) == ["stock"]


@pytest.mark.contract
def test_of_the_workloads_behind_one_service_the_unhealthy_one_is_followed(shop):
    shop.api.create(manifests.service("pay", tier="pay"))
    for name, level in (("stable", 0), ("canary", 1)):
        workload = manifests.workload(name, envFrom=[])
        workload["spec"]["template"]["metadata"] = {"labels": {"app": name, "tier": "pay"}}
        shop.api.create(workload)
        shop.rolled_out(name)
        shop.level(level, on=name)
    calling(shop, "web", "pay")
    shop.allow(*FIXES)
    assert traced(shop, shop.open()).read().spec.target.name == "canary"


def test_many_callers_open_one_incident(shop, simulation):
    badly_released(shop)
    names = [f"caller-{number}" for number in range(50 if simulation else 6)]
    for name in names:
        calling(shop, name, "payments", wait=False)
    for name in names:
        shop.rolled_out(name)
    shop.allow(*FIXES)
    (root,) = {traced(shop, each).name for each in [shop.open(name, on=name) for name in names]}
    shop.incident(root).proposal()
    assert (len(shop.api.find("Incident")), targets(shop)) == (len(names) + 1, ["payments"])


def test_across_namespaces_only_names_and_phases_are_passed_on(shop, new_shop):
    theirs = new_shop()
    theirs.deploy("payments", command=logging("ERROR the ledger of a private customer is stuck"))
    theirs.api.create(manifests.service("payments"))
    theirs.level(1, on="payments")
    theirs.allow(RESTART)
    calling(shop, "web", "payments", host=f"payments.{theirs.namespace}.svc.cluster.local")
    shop.allow(SCALE)
    root = traced(theirs, incident := shop.open(summary="Our own words"))
    assert root.proposal().spec.action == "restart"
    incident.until(lambda it: it.caused_by.phase == "AwaitingApproval")
    assert "private customer" not in str(incident.raw)
    assert "private customer" in str(root.raw)
    assert "/pay failed" not in str(root.raw)
    assert "Our own words" not in str(root.raw)


@pytest.mark.parametrize("guesses", [0, 1])
def test_guesses_end_at_their_limit(shop, guesses):
    incident = shop.trouble(RESTART, SCALE, limits={"guesses": guesses}, verification={"timeout": "3s"})
    if guesses:
        assert incident.proposal().spec.confidence == "Guess"
        incident.proposal().approve()
    status = incident.reaches("Escalated", "GuessLimit")
    assert len(status.attempts) == guesses
    assert "The cause is not known" in status.message
    incident.annotate(propose="scale")
    assert incident.proposal(guesses + 1).runs().spec.action == "scale"


def test_a_rejection_that_says_stop_escalates(shop):
    incident = shop.trouble(RESTART, SCALE)
    incident.proposal().annotate(rejected="true", reason="I am on it", stop="true")
    assert len(incident.reaches("Escalated", "Stopped").attempts) == 1
    assert shop.until(shop.lessons, "a lesson") == [("restart", "Rejected")]


def test_a_workload_whose_caller_broke_it_waits_for_that_callers_fix(shop):
    shop.deploy("payments")
    shop.api.create(manifests.service("payments"))
    calling(shop, "web", "payments", breached=False)
    shop.release(image="web:2")
    shop.rolled_out()
    shop.level(1)
    shop.level(1, on="payments")
    shop.allow(*FIXES)
    plan = (caller := shop.open()).proposal()
    assert traced(shop, victim := shop.open("payments", on="payments")).name == caller.name
    shop.heal(plan.runs())
    shop.level(0, on="payments")
    caller.reaches("Resolved", "Fixed")
    assert (victim.reaches("Resolved").attempts, targets(shop)) == ([], ["web"])


def restarted_beside_a_healthy_dependency(shop, **policy):
    shop.deploy("payments")
    shop.api.create(manifests.service("payments"))
    shop.level(0, on="payments")
    shop.deploy(config={"PAYMENTS_HOST": "payments"})
    shop.level(1)
    shop.allow(RESTART, **policy)
    shop.fix((incident := shop.open()).proposal())
    return incident


def test_a_fix_has_not_relapsed_if_a_dependency_breaks_while_it_is_watched(shop):
    incident = restarted_beside_a_healthy_dependency(shop, verification={"watch": "5m"})
    incident.reaches("Watching")
    shop.level(1, on="payments")
    shop.level(1)
    assert traced(shop, incident).read().spec.target.name == "payments"
    assert [(it.outcome, it.reason) for it in incident.status.attempts] == [("Inconclusive", "TracedElsewhere")]
    assert shop.lessons() == []


def test_a_success_is_not_overturned_by_a_breach_that_comes_from_a_dependency(shop):
    restarted_beside_a_healthy_dependency(shop, selector={"matchLabels": {"app": "web"}}).reaches("Resolved", "Fixed")
    shop.until(shop.lessons, "a lesson")
    shop.api.patch("Deployment", "payments", {"spec": {"replicas": 0}})
    shop.level(1)
    status = shop.open("again").until(lambda it: it.phase in ("AwaitingApproval", "Escalated"))
    assert (status.diagnosis[0].summary, status.overturned) == (
        f"Calls to Deployment {shop.namespace}/payments fail",
        [],
    )


def test_a_workload_that_is_only_known_to_be_ready_does_not_end_the_walk(shop):
    badly_released(shop)
    shop.deploy("proxy", config={"NEXT_URL": "http://payments:8080"})
    shop.api.create(manifests.service("proxy"))
    calling(shop, "web", "proxy")
    shop.allow(*FIXES)
    assert traced(shop, incident := shop.open()).read().spec.target.name == "payments"
    assert incident.status.caused_by.through == [f"Deployment {shop.namespace}/proxy"]
    assert incident.status.diagnosis[0].object.name == "payments"


def test_a_callers_postmortem_names_the_cause(shop):
    badly_released(shop)
    calling(shop, "checkout", "payments")
    shop.allow(*FIXES)
    caller = shop.open(on="checkout")
    traced(shop, caller)
    causes = caller.annotate(resolved="Their release").reaches("Resolved").postmortem.root_cause
    assert ("/payments" in causes[1], "not known" in str(causes)) == (True, False)
