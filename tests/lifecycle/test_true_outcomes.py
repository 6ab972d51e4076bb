"""The cases in which a verdict that looks obvious would teach something false."""

from datetime import timedelta

import pytest

from support import manifests
from support.manifests import AUTOMATIC, RESTART, SCALE, SMALLER_POOL, UNDO, env, logging, signal


def readings(plan, count=1):
    """Wait for so many more that count."""
    enough = plan.status.progress.counted + count
    return plan.until(lambda it: it.progress.counted >= enough or it.ended_at, "readings")


def lessons(incident):
    incident.has("Retained")
    return incident.shop.lessons()


def make_the_change(shop, incident, who, action="restart"):
    """And let the signal recover when a real fix would."""
    plan = incident.proposal()
    if who == "twiceshy":
        shop.heal(plan.runs())
        return
    shop.restart() if action == "restart" else shop.scale(3)
    incident.until(lambda it: it.baseline.seen and it.progress.counts_from)
    shop.level(0)


def test_a_fix_is_waited_for_while_the_queue_falls(shop):
    shop.deploy()
    shop.allow(SMALLER_POOL, verification={"timeout": "4s", "maxTimeout": "1m"})
    shop.level(100)
    incident = shop.open()
    plan = incident.proposal().runs()
    readings(plan)
    for queue in range(90, -1, -15):
        shop.level(queue)
        readings(plan)
    incident.reaches("Resolved", "Fixed")
    assert plan.status.ended_at > plan.status.progress.counts_from + timedelta(seconds=4)
    assert (shop.config(), lessons(incident)) == ({"POOL": "10"}, [("smaller-pool", "Worked")])


def test_one_that_is_still_improving_at_the_limit_is_kept_and_teaches_nothing(shop):
    shop.deploy()
    shop.allow(SMALLER_POOL, RESTART, verification={"timeout": "3s", "maxTimeout": "4s"})
    shop.level(queue := 100)
    incident = shop.open()
    plan = incident.proposal().runs()
    while not readings(plan).ended_at:
        shop.level(queue := queue - 5)
    assert (plan.status.reason, shop.config()) == ("StillImproving", {"POOL": "10"})
    incident.reaches("Escalated", "Inconclusive")
    assert lessons(incident) == []


def test_a_step_that_helped_is_kept_and_taken_again(shop):
    incident = shop.trouble(SCALE, RESTART, verification={"timeout": "3s"})
    first = incident.proposal().runs()
    readings(first)
    shop.level(0.6)
    assert (first.outcome().phase, first.status.reason) == ("Inconclusive", "Improved")
    second = incident.proposal(2)
    assert [(each.from_, each.to) for each in second.spec.changes] == [("2", "3")]
    shop.fix(second)
    incident.reaches("Resolved", "Fixed")
    assert lessons(incident) == [("scale", "Worked")]


@pytest.mark.contract
def test_a_slow_rollout_is_waited_for_while_it_gains_pods(shop):
    shop.deploy(replicas=3, **manifests.ready_after(2))
    shop.allow(RESTART, verification={"rolloutTimeout": "6s"})
    shop.level(1)
    shop.fix(plan := shop.open().proposal())
    assert plan.status.progress.counts_from > plan.status.intent.at + timedelta(seconds=6)


def test_isolated_bad_readings_are_no_relapse(shop):
    incident = shop.trouble(RESTART, verification={"watch": "10s", "samples": 3})
    shop.fix(incident.proposal())
    for blips in (1, 2, 3):
        incident.until(lambda it: it.watched and it.progress.healthy)
        shop.level(1)
        incident.until(lambda it, blips=blips: it.progress.unhealthy >= blips)
        shop.level(0)
    incident.reaches("Resolved", "Fixed")


def test_pods_that_an_autoscaler_is_starting_are_no_relapse(shop):
    shop.deploy(**manifests.ready_after(4))
    shop.api.create(manifests.autoscaler(1, 10))
    shop.allow(RESTART, verification={"watch": "6s"})
    shop.level(1)
    incident = shop.open()
    shop.fix(incident.proposal())
    incident.reaches("Watching")
    shop.scale(3, by="kube-controller-manager")
    incident.reaches("Resolved", "Fixed")


def test_one_bad_reading_among_unreadable_ones_is_no_failure(shop):
    incident = shop.trouble(SCALE, verification={"timeout": "5s"})
    plan = incident.proposal()
    shop.level(None)
    readings(plan.runs(), 4)
    shop.level(1)
    assert (plan.outcome().reason, shop.spec()["replicas"], lessons(incident)) == ("NoData", 2, [])


def test_a_recovery_before_the_first_new_pod_is_verified_but_not_credited(shop):
    shop.deploy(**manifests.ready_after(4))
    shop.allow(RESTART)
    shop.level(1)
    incident = shop.open()
    shop.lets_pass(3)
    plan = incident.proposal().runs()
    shop.level(0)
    assert "not credited, because the recovery began before" in plan.reaches("Verified").message
    incident.reaches("Resolved", "Recovered")
    assert lessons(incident) == []


def test_a_recovery_long_after_the_change_is_not_credited(shop):
    incident = shop.trouble(RESTART)
    readings(plan := incident.proposal().runs(), 13)
    shop.level(0)
    assert "something else ended the fault" in plan.reaches("Verified").message
    incident.reaches("Resolved", "Recovered")
    assert lessons(incident) == []


def test_a_recovery_along_with_a_dependency_is_not_credited(shop):
    shop.deploy(env=env(PAYMENTS_URL="http://payments:8080"))
    shop.deploy("payments")
    shop.api.create(manifests.service("payments"))
    shop.allow(RESTART, verification={"watch": "4s"})
    shop.level(0, on="payments")
    shop.level(1)
    plan = (ours := shop.open()).proposal().runs()
    shop.level(1, on="payments")
    theirs = shop.open("payments", on="payments")
    shop.fix(theirs.proposal(), on="payments")
    shop.heal(plan)
    assert "Deployment payments, which it depends on" in ours.reaches("Resolved", "Recovered").message
    assert "Deployment web, which calls it" in theirs.reaches("Resolved", "Recovered").message
    assert lessons(ours) == []


def test_a_person_can_call_a_success_a_coincidence_and_take_that_back(shop):
    incident = shop.trouble(RESTART)
    incident.fixed()
    assert "restart was" in incident.annotate(coincidence="restrat").noted("RequestRefused")
    status = incident.annotate(coincidence="restart").reaches("Resolved", "Recovered")
    assert (status.postmortem.successful_remediation, lessons(incident)) == (["Nothing was recorded."], [])
    incident.annotate(coincidence=None).reaches("Resolved", "Fixed")
    assert lessons(incident) == [("restart", "Worked")]


def test_a_signal_that_only_the_incident_added_cannot_fail_a_fix(shop):
    shop.deploy()
    shop.allow(SMALLER_POOL | AUTOMATIC, verification={"timeout": "4s"})
    shop.level(1)
    incident = shop.open(signals=[{"name": "mine", "query": "vector(1)", "healthy": {"below": 0.5}}])
    shop.heal(plan := incident.proposal())
    assert (plan.outcome().phase, plan.status.reason) == ("Inconclusive", "AddedSignalBreached")
    incident.reaches("Escalated")
    assert (shop.config(), lessons(incident)) == ({"POOL": "10"}, [])


def test_a_restart_by_hand_just_before_the_incident_keeps_the_credit_from_the_next_action(shop):
    shop.deploy()
    shop.allow(SCALE)
    shop.level(1)
    shop.lets_pass(3)
    shop.restart()
    shop.rolled_out()
    incident = shop.open()
    shop.heal(incident.proposal().runs())
    incident.reaches("Resolved", "Recovered")
    assert lessons(incident) == []


def test_a_bigger_wave_is_a_new_fault_and_gets_more_pods(shop):
    incident = shop.trouble(SCALE, RESTART, verification={"watch": "1m"})
    shop.fix(first := incident.proposal())
    incident.reaches("Watching")
    shop.level(2)
    assert incident.proposal(2).spec.action == "scale"
    assert (first.status.phase, first.status.reason, lessons(incident)) == ("Verified", "Outgrown", [])


def test_while_a_slow_rollback_by_hand_is_verified_nothing_is_proposed_and_the_diagnosis_stays(shop):
    shop.deploy(**manifests.ready_after(3))
    shop.release(image="web:2")
    shop.rolled_out()
    shop.allow(UNDO, RESTART)
    shop.level(1)
    incident = shop.open()
    plan, diagnosis = incident.proposal(), incident.status.diagnosis
    shop.roll_back()
    incident.reaches("Investigating", "VerifyingChange")
    plan.approve()
    assert "the approval was not used" in incident.noted("ApprovalNotUsed")
    assert plan.status.message.startswith("the approval was not used, because the plan is stale")
    shop.rolled_out()
    shop.level(0)
    status = incident.reaches("Resolved", "Fixed")
    assert (status.diagnosis, len(shop.api.find("Remediation"))) == (diagnosis, 1)
    assert "web:1 -> web:2" in status.postmortem.root_cause[0]
    assert lessons(incident) == [("undo", "Worked")]


def test_a_hotfix_that_fails_does_not_become_the_cause(shop):
    incident = shop.trouble(RESTART, UNDO, verification={"timeout": "1s"})
    incident.proposal()
    shop.release(image="web:hotfix")
    incident.noted("Failed")
    status = incident.annotate(retry="1").until(lambda it: it.evidence.changes)
    assert (status.evidence.changes[0].after_onset, status.diagnosis[0].cause) == (True, "Unknown")


@pytest.mark.parametrize("how", ["signals", "logs"])
def test_a_plan_is_stale_if_the_fault_has_changed_by_the_approval(shop, tmp_path, how):
    (log := tmp_path / "log").touch()
    shop.deploy(command=manifests.following(log))
    shop.allow(RESTART, signals=[signal("errors"), signal("latency")])
    shop.level(1)
    shop.level(0, "latency")
    plan = shop.open().proposal()
    if how == "signals":
        shop.level(1, "latency")
        shop.level(0)
    else:
        log.write_text("ERROR connection refused by the vendor\n" * 9)
        began = shop.seconds()
        shop.until(lambda: shop.seconds() > began + 6, "the evidence to grow old")
    status = plan.approve().outcome()
    assert (status.reason, shop.writes()) == ("Stale", 0)
    assert "the fault has changed" in status.message


def test_once_approved_the_incident_stops_asking(shop):
    incident = shop.trouble(RESTART, verification={"samples": 50})
    plan = incident.proposal()
    shop.level(0)
    plan.approve()
    assert "approve with" not in incident.reaches("Remediating", "LooksRecovered").message


def test_a_failure_leaves_an_action_automatic_for_another_fault(shop):
    shop.deploy(command=logging("ERROR invoice template is missing a currency"))
    shop.deploy("api", command=logging("ERROR the tax office knows no such customer"))
    shop.allow(RESTART | AUTOMATIC, verification={"timeout": "1s"})
    for name in ("web", "api"):
        shop.level(1, on=name)
    shop.open().reaches("Escalated", "NoActionLeft")
    assert shop.open("other", on="api").proposal().outcome().decision.automatic


def test_a_fix_by_hand_while_no_signal_can_be_read_is_noticed(shop):
    shop.deploy()
    shop.allow(SCALE, verification={"timeout": "2s"})
    incident = shop.open()
    incident.reaches("Escalated", "SignalsUnreadable")
    shop.restart()

    assert "made a restart" in incident.noted("ChangeNoticed")


def test_an_edit_that_no_pod_has_read_is_not_credited(shop):
    incident = shop.trouble(RESTART, SMALLER_POOL)
    incident.proposal()
    shop.api.patch("ConfigMap", "web", {"data": {"POOL": "10"}})
    incident.noted("ChangeNoticed")
    shop.level(0)

    assert "read that ConfigMap only when they start" in incident.noted("Verified")
    incident.reaches("Resolved", "Recovered")
    assert lessons(incident) == []


def test_a_fix_that_ran_on_a_blip_gets_no_credit(shop):
    incident = shop.trouble(RESTART, verification={"samples": 5})
    plan = incident.proposal()
    shop.level(0)
    plan.approve().until(lambda it: it.reason == "LooksRecovered")
    shop.level(1)
    shop.heal(plan)
    status = incident.reaches("Resolved", "Recovered")
    assert status.attempts[0].confounded
    assert "may not be due to restart" in status.message


def test_an_edit_that_came_after_someones_restart_teaches_nothing(shop):
    incident = shop.trouble(SCALE)
    incident.proposal()
    shop.restart()
    shop.rolled_out()
    began = shop.seconds()
    shop.until(lambda: shop.seconds() > began + 2, "a later second, since writes are dated to one")
    shop.api.patch("ConfigMap", "web", {"data": {"POOL": "5"}})
    incident.until(lambda it: any("POOL" in each.message for each in it.timeline))
    shop.level(0)
    assert "edited after the pods had started" in incident.noted("Verified")
    incident.reaches("Resolved", "Recovered")


def test_a_blip_does_not_wake_an_incident_that_found_nothing_breached(shop):
    shop.deploy()
    shop.allow(RESTART | AUTOMATIC, verification={"samples": 5})
    shop.level(0)
    incident = shop.open()
    incident.reaches("Escalated", "NothingBreached")
    shop.level(1)
    incident.until(lambda it: it.progress.unhealthy)
    shop.level(0)
    assert (incident.until(lambda it: it.progress.healthy).attempts, shop.writes()) == ([], 0)
    shop.level(1)
    shop.heal(incident.proposal())
    incident.reaches("Resolved", "Fixed")


@pytest.mark.parametrize("who", ["twiceshy", "a person"])
def test_a_change_made_during_a_blip_after_the_fault_had_gone_gets_no_credit(shop, who):
    incident = shop.trouble(RESTART, verification={"samples": 8})
    incident.proposal()
    shop.level(0)
    incident.until(lambda it: it.progress.healthy)
    shop.level(1)
    incident.until(lambda it: not it.progress.healthy)
    make_the_change(shop, incident, who)
    incident.reaches("Resolved", "Recovered")
    assert lessons(incident) == []


def test_a_fix_by_hand_that_is_still_draining_a_queue_keeps_the_credit_from_the_next_action(shop):
    shop.deploy()
    shop.allow(SCALE, verification={"timeout": "1m"})
    shop.level(100)
    incident = shop.open()
    plan = incident.proposal()
    shop.restart()
    incident.until(lambda it: it.baseline.seen and it.progress.counts_from)
    for queue in (90, 80, 70):
        shop.level(queue)
        incident.until(lambda it, queue=queue: it.progress.readings[0].value == str(queue))
    shop.heal(plan.runs())
    incident.reaches("Resolved", "Recovered")
    assert lessons(incident) == []


@pytest.mark.parametrize("who", ["twiceshy", "a person"])
@pytest.mark.parametrize("action", [SCALE, RESTART], ids=lambda it: it["name"])
def test_a_rollout_that_goes_on_beside_a_scale_or_restart_keeps_the_credit_from_it(shop, action, who):
    shop.deploy(**manifests.ready_after(8))
    shop.allow(action)
    shop.level(1)
    shop.release(image="web:hotfix")
    shop.until(lambda: len(shop.pods()) > shop.spec()["replicas"], "the rollout to begin")
    incident = shop.open().annotate(propose=action["name"])
    make_the_change(shop, incident, who, action["name"])
    incident.reaches("Resolved", "Recovered")
    assert lessons(incident) == []


def test_a_rollback_made_just_before_the_incident_keeps_the_credit_from_the_next_action(shop):
    shop.deploy()
    shop.allow(SMALLER_POOL, verification={"timeout": "5m"})
    shop.release(image="web:bad")
    shop.rolled_out()
    shop.level(1)
    shop.roll_back()
    shop.rolled_out()
    incident = shop.open()
    make_the_change(shop, incident, "twiceshy")
    incident.reaches("Resolved", "Recovered")
    assert lessons(incident) == []


@pytest.mark.parametrize("who", ["twiceshy", "a person"])
def test_a_change_made_during_a_blip_that_began_just_before_the_incident_gets_no_credit(shop, who):
    shop.deploy()
    shop.allow(RESTART, verification={"samples": 5, "interval": "3s"})
    shop.level(0)
    began = shop.seconds()
    shop.until(lambda: shop.seconds() > began + 3, "Prometheus to have a healthy past")
    shop.level(1)
    incident = shop.open()
    make_the_change(shop, incident, who)
    incident.reaches("Resolved", "Recovered")
    assert lessons(incident) == []


def test_a_restart_by_hand_after_its_own_restart_has_failed_teaches_no_success(shop):
    incident = shop.trouble(RESTART, verification={"timeout": "2s"})
    assert incident.proposal().runs().outcome().phase == "Failed"
    incident.reaches("Escalated")
    incident.until(lambda it: it.baseline)
    shop.restart()
    incident.until(lambda it: it.baseline.seen and it.progress.counts_from)
    shop.level(0)
    incident.reaches("Resolved", "Recovered")
    assert lessons(incident) == [("restart", "Failed")]


def test_a_restart_by_someone_else_leaves_a_fix_to_be_judged(shop):
    incident = shop.trouble(SMALLER_POOL, verification={"timeout": "30s"})
    readings(plan := incident.proposal().runs())
    shop.restart()
    plan.until(lambda it: it.intent.rivals)
    shop.heal(plan)
    incident.reaches("Resolved", "Fixed")
    assert lessons(incident) == [("smaller-pool", "Worked")]


@pytest.mark.parametrize("meddling", ["restart", "unread edit"])
def test_a_fix_that_is_being_watched_survives_what_does_not_change_it(shop, meddling):
    incident = shop.trouble(SCALE, verification={"watch": "15s"})
    shop.fix(incident.proposal())
    incident.reaches("Watching")
    shop.restart() if meddling == "restart" else shop.api.patch("ConfigMap", "web", {"data": {"POOL": "41"}})
    incident.reaches("Resolved", "Fixed")
    assert lessons(incident) == [("scale", "Worked")]


def test_the_postmortem_dates_the_recovery_by_the_series_and_not_by_the_verdict(shop):
    incident = shop.trouble(RESTART, verification={"samples": 6})
    shop.fix(plan := incident.proposal())
    status = incident.reaches("Resolved", "Fixed")
    healthy_at = status.attempts[0].attribution.recovery.healthy_at
    assert healthy_at < plan.status.progress.read_at - timedelta(seconds=3)
    [line] = [each for each in status.postmortem.timeline if "healthy again" in each]
    assert f"{healthy_at:%H:%M:%S}" in line
