import pytest

from support import manifests
from support.manifests import EDIT, RESTART, RESTORE, SMALLER_POOL, env, of_config, of_container
from twiceshy.oncall import figures
from twiceshy.report.records import account_of

NO_GUESS = {"limits": {"guesses": 0}}


def ends(incident):
    status = incident.reaches("Resolved")
    incident.has("Retained")
    return status


def solved_once(shop, *actions):
    incident = shop.trouble(*actions or (RESTART, EDIT), **NO_GUESS)
    shop.fix(incident.suggest(of_config(POOL="10"), by="ada").plan())
    assert ends(incident).reason == "Fixed"
    return incident


def again(shop, pool="40", on="web"):
    shop.api.patch("ConfigMap", on, {"data": {"POOL": pool}})
    shop.level(1)
    return shop.open("again")


def fixed_by_hand(shop, incident, change):
    incident.reaches("Escalated")
    change()
    incident.noted("ChangeNoticed")
    shop.rolled_out()
    shop.level(0)
    assert ends(incident).reason == "Fixed"


@pytest.mark.contract
def test_a_verified_edit_is_the_first_proposal_the_next_time_with_who_found_it(shop):
    first = solved_once(shop)

    second = again(shop)
    plan = second.proposal()

    assert [(each.from_, each.to) for each in plan.spec.changes] == [("40", "10")]
    assert (plan.spec.suggested_by, plan.spec.without_memory, plan.status.decision) == (None, None, None)
    assert plan.spec.why[0].startswith("ada found this fix on ") and plan.spec.why[0].endswith("the Incident trouble")
    shop.fix(plan)
    ends(second)
    accounts = [account_of(each.read()) for each in (first, second)]
    report = figures.report(accounts, accounts[0].opened_at, [])
    assert [(each.found_by, each.how) for each in report.fixes] == [("ada", "Suggested"), ("ada", "Remembered")]
    assert (report.repeats.count, report.repeats.needed_nobody) == (1, 1)


def test_values_that_no_longer_fit_are_not_replayed(shop):
    solved_once(shop)

    assert "POOL of ConfigMap web is not as it was" in str(again(shop, pool="4").reaches("Escalated").alternatives)


def test_values_are_not_replayed_past_the_present_policy(shop):
    solved_once(shop)
    shop.change_policy(actions=[EDIT | {"edit": {"allow": ["Env"]}}])

    assert "the group ConfigMap, which the policy does not allow" in again(shop).reaches("Escalated").message


def test_values_are_not_replayed_for_another_fault(shop):
    solved_once(shop)
    shop.release(command=manifests.CRASH)
    shop.container_shows(lambda it: it.get("restartCount"))

    assert again(shop).reaches("Escalated").attempts == []


def test_values_are_not_replayed_with_memory_off(shop):
    solved_once(shop)
    shop.change_policy(memory={"enabled": False})

    assert again(shop).reaches("Escalated").attempts == []


def test_values_are_not_given_to_another_workload(shop):
    solved_once(shop)
    shop.deploy("twin")
    shop.level(1, on="twin")

    assert shop.open("other", on="twin").reaches("Escalated").attempts == []


def test_a_remembered_edit_that_then_fails_is_not_proposed_a_third_time(shop):
    solved_once(shop)
    shop.change_policy(verification={"timeout": "3s"})
    second = again(shop)
    assert second.proposal().runs().outcome().phase == "Failed"
    second.annotate(resolved="giving up")
    ends(second)

    third = shop.open("third").reaches("Escalated")

    assert third.attempts == [] and "edit failed on" in str(third.alternatives)


@pytest.mark.contract
def test_a_persons_own_fix_in_allowed_fields_is_proposed_again(shop):
    shop.deploy(env=env(MODE="fast"))
    shop.allow(RESTART, EDIT, **NO_GUESS)
    shop.level(1)
    limits = {"limits": {"memory": "256Mi"}}
    fixed_by_hand(shop, shop.open(), lambda: shop.release(env=env(MODE="safe"), resources=limits))
    shop.release(env=env(MODE="fast"), resources={"limits": None})
    shop.rolled_out()
    shop.state_is("Good")
    shop.level(1)

    plan = shop.open("again").proposal()

    assert sorted((each.path[-1], each.to) for each in plan.spec.changes) == [("MODE", "safe"), ("memory", "256Mi")]
    assert plan.spec.why[0].startswith("kubectl found this fix")


@pytest.mark.parametrize("actions", [(EDIT,), (SMALLER_POOL, EDIT)])
def test_a_persons_edit_of_a_config_map_comes_back_once_as_the_policys_own_action_or_as_an_edit(shop, actions):
    def change():
        shop.api.patch("ConfigMap", "web", {"data": {"POOL": "10"}})
        shop.restart()

    shop.deploy()
    shop.allow(*actions, **NO_GUESS)
    shop.until(shop.checkpoints, "a Checkpoint")
    shop.level(1)
    fixed_by_hand(shop, shop.open(), change)

    spec = again(shop).proposal().spec

    assert (spec.action, spec.changes[0].to) == (actions[0]["name"], "10")
    assert [each.rank for each in spec.alternatives if each.rank] == []


def test_a_persons_fix_that_is_partly_outside_the_groups_leaves_no_values(shop):
    incident = shop.trouble(EDIT, **NO_GUESS)

    fixed_by_hand(shop, incident, lambda: shop.release(env=env(MODE="safe"), workingDir="/"))

    assert [each.lesson.fix.values for each in shop.records() if each.lesson] == [None]


def test_a_fix_in_another_workload_goes_through_that_ones_incident_and_is_found_again(shop):
    shop.deploy("tax")
    shop.level(0, on="tax")
    incident = shop.trouble(EDIT, **NO_GUESS)
    incident.reaches("Escalated")

    idea = incident.suggest(of_config("tax", POOL="10"), target={"kind": "Deployment", "name": "tax"})
    plan = idea.plan()

    theirs = shop.incident(idea.status.incident)
    assert (plan.spec.target.name, plan.spec.incident, incident.status.attempts) == ("tax", theirs.name, [])
    assert "Escalated" not in [each.reason for each in theirs.status.timeline]
    shop.fix(plan)
    assert (ends(theirs).reason, ends(incident).reason) == ("Fixed", "Recovered")
    cause = again(shop, on="tax").reaches("Investigating", "CausedByDependency").caused_by
    assert [(it.name, it.to) for it in shop.incident(cause.incident).proposal().spec.changes] == [("tax", "10")]


def test_a_workaround_is_proposed_again_although_the_dependency_is_to_blame(shop):
    shop.deploy("tax")
    shop.api.create(manifests.service("tax"))
    shop.deploy(env=env(TAX_URL="http://tax:8080", TAX="on"), command=manifests.logging("ERROR tax:8080 answered 503"))
    shop.allow(EDIT, **NO_GUESS)
    shop.level(1, on="tax")
    shop.level(1)
    first = shop.open()
    first.reaches("Investigating", "CausedByDependency")

    plan = first.suggest(of_container(env=env(TAX="off"))).plan()
    shop.lets_pass(6)
    shop.fix(plan)
    assert ends(first).reason == "Fixed"
    shop.release(env=env(TAX="on"))
    shop.rolled_out()
    shop.level(1)

    assert [each.to for each in shop.open("again").proposal().spec.changes] == ["off"]


def test_a_fix_by_hand_in_two_steps_is_remembered_whole(shop):
    shop.deploy(env=env(A="bad", B="bad"))
    shop.allow(EDIT, **NO_GUESS, verification={"timeout": "10s"})
    shop.level(1)
    incident = shop.open()
    incident.reaches("Escalated")
    shop.release(env=env(A="good"))
    incident.until(lambda status: status.attempts)
    shop.lets_pass(300)
    shop.release(env=env(B="good"))
    shop.rolled_out()
    shop.lets_pass(3)
    shop.level(0)
    ends(incident)

    shop.release(env=env(A="bad", B="bad"))
    shop.rolled_out()
    shop.level(1)

    assert [(it.path[-1], it.to) for it in shop.open("again").proposal().spec.changes] == [("A", "good"), ("B", "good")]


def test_a_value_that_checkpoints_hide_is_not_remembered_from_a_fix_by_hand(shop):
    incident = shop.trouble(EDIT, **NO_GUESS)
    incident.reaches("Escalated")
    shop.release(env=env(DB="S3cr3t!pw#1"))
    incident.noted("ChangeNoticed")
    shop.rolled_out()
    shop.level(0)
    ends(incident)

    assert shop.records() and "S3cr3t" not in str(shop.records())


def test_whoever_found_it_first_keeps_the_credit(shop):
    solved_once(shop)
    second = again(shop)
    second.proposal()

    second.suggest(of_config(POOL="10"), by="bo").answer()
    second.annotate(retry="1")

    assert second.proposal(2).status.origin.fix.finder.by == "ada"


def solved_in_tax(shop, *actions):
    shop.deploy("tax")
    shop.level(0, on="tax")
    incident = shop.trouble(*actions, EDIT, **NO_GUESS)
    incident.reaches("Escalated")
    idea = incident.suggest(of_config("tax", POOL="10"), target={"kind": "Deployment", "name": "tax"})
    shop.fix(idea.plan())
    ends(shop.incident(idea.status.incident))
    ends(incident)
    shop.api.patch("ConfigMap", "tax", {"data": {"POOL": "40"}})
    shop.lets_pass(4000)


@pytest.mark.parametrize(("action", "attempts"), [(RESTORE, ["restore"]), (RESTART, [])])
def test_a_fix_in_another_workload_does_not_take_over_a_different_fault(shop, action, attempts):
    solved_in_tax(shop, action)
    shop.release(command=manifests.CRASH)
    shop.container_shows(lambda it: it.get("restartCount"))
    shop.level(1)

    later = shop.open("again")
    shop.lets_pass(120)

    assert ([each.action for each in later.status.attempts], later.status.caused_by) == (attempts, None)


def test_a_fix_in_another_workload_is_not_followed_once_it_was_rejected(shop):
    solved_in_tax(shop, RESTART)
    shop.level(1)
    second = shop.open("again")
    theirs = shop.incident(second.reaches("Investigating", "CausedByDependency").caused_by.incident)
    theirs.proposal().annotate(rejected="tax needs forty now")
    shop.lets_pass(100)
    for each in (second, theirs):
        each.annotate(resolved="done")
    shop.lets_pass(4000)

    assert not shop.open("third").reaches("Escalated").caused_by
