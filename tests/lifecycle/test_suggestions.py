import pytest

from support import manifests
from support.manifests import (
    AUTOMATIC,
    EDIT,
    RESTART,
    RESTORE,
    SCALE,
    SMALLER_POOL,
    env,
    of_config,
    of_container,
    of_pods,
)
from twiceshy.report.diff import diff

NO_GUESS = {"limits": {"guesses": 0}}
FAILS_SOON = {"verification": {"timeout": "3s"}}
POOL = of_config(POOL="10")


def escalated(shop, *actions, **policy):
    incident = shop.trouble(*actions or (RESTART, EDIT), **NO_GUESS | policy)
    incident.reaches("Escalated")
    return incident


def changes_of(plan):
    return [(each.kind, each.path[-1], each.from_, each.to) for each in plan.spec.changes]


@pytest.mark.contract
def test_a_suggestion_reopens_an_escalated_incident_and_waits_for_a_person(shop):
    incident = escalated(shop)

    idea = incident.suggest(POOL, by="robot", reason="The pool is too large", model="tiny")
    plan = idea.plan()

    assert (incident.status.phase, shop.config(), plan.status.decision) == ("AwaitingApproval", {"POOL": "40"}, None)
    assert (changes_of(plan), plan.spec.suggested_by) == ([("ConfigMap", "POOL", "40", "10")], "robot")
    assert plan.spec.why[0] == 'robot (a model: tiny) suggests edit, and says: "The pool is too large"'
    shop.fix(plan)
    assert (incident.reaches("Resolved").reason, shop.config()) == ("Fixed", {"POOL": "10"})
    assert idea.until(lambda it: it.reason == "Tried").message.startswith("It ended Verified")
    incident.delete()
    shop.until(lambda: not shop.api.find("Suggestion"), "the Suggestion to go with its Incident")


@pytest.mark.contract
def test_an_edit_that_fails_is_taken_back_and_then_refused_with_what_happened(shop):
    shop.deploy(env=env(MODE="fast", GONE="soon"))
    shop.allow(EDIT, **FAILS_SOON)
    shop.level(1)
    incident, before = shop.open(), shop.container()
    patch = of_container(
        env=[{"name": "MODE", "value": "safe"}, {"name": "GONE", "$patch": "delete"}],
        resources={"limits": {"memory": "256Mi"}},
    )

    failed = incident.suggest(patch).plan().runs().outcome()

    assert (failed.phase, failed.reverted, shop.container()["env"]) == ("Failed", True, before["env"])
    assert not shop.container().get("resources", {}).get("limits")
    incident.reaches("Escalated")
    assert "attempt 1 of this Incident ended Failed" in incident.suggest(patch).refusal("TriedBefore")
    incident.has("Retained")
    incident.annotate(resolved="giving up").reaches("Resolved")
    later = shop.open("later")
    assert f"in {shop.namespace}/trouble" in later.suggest(patch, by="other").refusal("TriedBefore")
    assert later.suggest(of_container(env=env(MODE="slow"))).plan()


def test_a_rejection_is_not_lifted_by_the_same_values_under_another_action(shop):
    incident = shop.trouble(SMALLER_POOL, EDIT)
    incident.proposal().annotate(rejected="checkout needs forty")
    incident.reaches("Escalated")

    assert "checkout needs forty" in incident.suggest(POOL).refusal("TriedBefore")


def test_a_suggestion_replaces_a_waiting_guess(shop):
    incident = shop.trouble(RESTART, EDIT)
    guess = incident.proposal()

    plan = incident.suggest(POOL).plan()

    assert (guess.status.phase, guess.status.reason, plan.spec.action) == ("Withdrawn", "Superseded", "edit")
    assert shop.lessons() == []


def test_a_refused_suggestion_leaves_the_waiting_guess_alone(shop):
    incident = shop.trouble(RESTART, EDIT)
    guess = incident.proposal()

    assert "can never be edited" in incident.suggest(of_container(command=["sh"])).refusal("NotAllowed")
    assert (guess.status.phase, len(incident.status.attempts)) == ("Proposed", 1)


@pytest.mark.parametrize("way", ["retry", "reject"])
def test_beside_a_supported_proposal_it_is_an_alternative_that_the_approver_can_pick(shop, way):
    incident = shop.trouble(RESTART | {"whenBreached": ["errors"]}, EDIT)
    own = incident.proposal()

    idea = incident.suggest(POOL)

    assert (idea.answer().reason, own.status.phase) == ("Alternative", "Proposed")
    name = idea.status.message.rpartition(" --action ")[2]
    incident.annotate(propose=name) if way == "retry" else own.annotate(rejected="no", instead=name)
    picked = incident.proposal(2)
    assert (changes_of(picked), picked.spec.suggested_by) == ([("ConfigMap", "POOL", "40", "10")], "admin")
    assert idea.until(lambda it: it.remediation).remediation == picked.name


def test_an_alternative_can_be_asked_for_by_its_action_unless_there_are_several(shop):
    incident = shop.trouble(RESTART | {"whenBreached": ["errors"]}, EDIT)
    incident.proposal()
    incident.suggest(POOL, by="ada").answer()
    assert changes_of(incident.annotate(propose="edit").proposal(2)) == [("ConfigMap", "POOL", "40", "10")]

    incident.suggest(of_config(POOL="5"), by="bo").answer()
    incident.annotate(propose="restart").proposal(3)
    status = incident.annotate(propose="edit").until(lambda it: "several suggestions" in str(it.timeline))
    assert len(status.attempts) == 3


def test_only_its_own_author_replaces_a_waiting_suggestion(shop):
    incident = escalated(shop)
    first = incident.suggest(POOL, by="ada")
    plan = first.plan()

    assert incident.suggest(of_config(POOL="5"), by="bo").answer().reason == "Alternative"
    assert plan.status.phase == "Proposed"
    assert incident.suggest(of_config(POOL="20"), by="ada").answer().phase == "Accepted"
    assert (plan.status.phase, first.until(lambda it: it.reason == "Replaced").phase) == ("Withdrawn", "Accepted")


def test_a_suggested_action_is_never_automatic(shop):
    incident = escalated(shop, RESTART | {"approval": "Automatic"})

    plan = incident.suggest(action="restart").plan()
    shop.lets_pass(3)

    assert (plan.status.phase, plan.status.decision, shop.writes()) == ("Proposed", None, 0)
    shop.fix(plan)


@pytest.mark.parametrize(
    ("policy", "spec", "reason", "cause"),
    [
        ({}, {"action": "wipe"}, "NotInPolicy", "Allowed are: restart, edit"),
        ({}, {"action": "restart", "patches": [POOL]}, "NotAllowed", "only an Edit takes patches"),
        ({}, {"action": "edit"}, "NotAllowed", "needs patches"),
        ({}, {"action": "edit", "patches": [of_config(POOL="40")]}, "NotAllowed", "already applied"),
        ({}, {"action": "edit", "target": {"kind": "Deployment", "name": "nope"}}, "TargetMissing", "does not exist"),
        ({"mode": "Observe"}, {"action": "edit", "patches": [POOL]}, "ObserveMode", "mode Observe"),
    ],
)
def test_a_refusal_names_its_cause_and_leaves_the_escalation_as_it_was(shop, policy, spec, reason, cause):
    incident = escalated(shop, **policy)
    since = incident.status.since

    assert cause in incident.suggest(**spec).refusal(reason)
    assert (incident.status.phase, incident.status.since, incident.status.attempts) == ("Escalated", since, [])


def test_it_lifts_neither_a_stop_nor_a_limit(shop):
    incident = shop.trouble(RESTART, SCALE, EDIT, limits={"attempts": 1}, **FAILS_SOON)
    incident.proposal().annotate(rejected="leave it", stop="true")
    incident.reaches("Escalated", "Stopped")
    assert "leave it" in incident.suggest(POOL).refusal("Stopped")

    incident.annotate(retry="1").proposal(2).runs().outcome()
    incident.reaches("Escalated")
    assert "limits.attempts allows 1" in incident.suggest(POOL).refusal("AttemptLimit")


def test_it_crosses_neither_a_no_rollback_nor_a_kept_change(shop):
    shop.deploy()
    shop.allow(RESTORE, EDIT, **NO_GUESS)
    shop.level(0)
    shop.state_is("Good")
    shop.api.patch("ConfigMap", "web", {"data": {"POOL": "80"}})
    shop.restart()
    shop.say("Checkpoint", shop.state_is("Good", number=2).name, keep="the database was enlarged")
    shop.api.annotate("Deployment", "web", no_rollback="schema 7")
    shop.release(image="web:2")
    shop.state_is("Good", number=3)
    shop.level(1)
    incident = shop.open()

    assert "schema 7" in incident.suggest(of_container(image="web:1", env=env(A="b"))).refusal("RuledOut")
    assert "the database was enlarged" in incident.suggest(POOL).refusal("RuledOut")


def test_it_waits_for_no_incident_that_is_busy_over_or_missing(shop):
    incident = shop.trouble(RESTART, EDIT)
    plan = incident.proposal().runs()

    assert "restart is under way" in incident.suggest(POOL).refusal("Busy")
    shop.heal(plan)
    incident.reaches("Resolved")
    assert incident.suggest(POOL).refusal("Closed")
    assert "no Incident typo" in shop.incident("typo").suggest(POOL).refusal("NoIncident")


def test_one_user_cannot_use_up_an_incidents_suggestions(shop):
    incident = escalated(shop)
    flood = [incident.suggest(by="robot", reason=f"thought {number}") for number in range(14)]

    assert sorted(each.answer().reason for each in flood) == ["Noted"] * 12 + ["TooMany"] * 2
    assert incident.suggest(POOL, by="ada").plan()


def test_one_that_comes_while_the_operator_is_down_is_answered_later(shop, without):
    incident = escalated(shop)
    with without("operator"):
        idea = incident.suggest(POOL)

    assert idea.plan().spec.type == "Edit"


def test_an_approved_edit_is_checked_again_against_the_policy(shop):
    incident = escalated(shop)
    plan = incident.suggest(POOL).plan()

    shop.change_policy(actions=[EDIT | {"edit": {"allow": ["Probes"]}}])

    assert "which the policy does not allow" in plan.approve().outcome().message
    assert shop.config() == {"POOL": "40"}


@pytest.mark.contract
def test_a_file_is_edited_around_its_secret_and_shown_line_by_line(shop):
    text = "db:\n  password: {}\n  host: db\ncache:\n  ttl: 5\n  size: {}\n"
    shop.deploy(config={"app.yaml": text.format("hunter2-Xy9", 1)}, mounted=True)
    shop.allow(EDIT)
    shop.level(1)
    incident = shop.open()

    plan = incident.suggest(of_config(**{"app.yaml": text.format("***", 64)})).plan()

    assert [str(each) for each in diff(plan.spec)][1:4] == ["  app.yaml, line 6", "-   size: 1", "+   size: 64"]
    shop.fix(plan)
    incident.reaches("Resolved")
    incident.has("Retained")
    assert shop.config() == {"app.yaml": text.format("hunter2-Xy9", 64)}
    assert "hunter2" not in str([incident.raw, plan.raw, shop.records()])


@pytest.mark.contract
def test_probes_and_scheduling_are_written_as_the_server_stores_them_and_can_be_taken_back(shop):
    incident = escalated(shop)
    before = shop.spec()["template"]["spec"]
    toleration = {"key": "spot", "operator": "Exists"}

    plan = incident.suggest(
        of_container(startupProbe=None, livenessProbe={"tcpSocket": {"port": 1}, "initialDelaySeconds": 3000}),
        of_container(resources={"requests": {"cpu": "0.01"}}),
        of_pods(tolerations=[toleration]),
    ).plan()
    shop.fix(plan)

    assert plan.spec.warnings == ["It lets the pods onto nodes that a taint keeps them off"]
    assert (incident.reaches("Resolved").reason, shop.spec()["template"]["spec"]["tolerations"]) == (
        "Fixed",
        [toleration],
    )
    incident.revert_of(plan).runs()
    now = shop.spec()["template"]["spec"]
    assert (now.keys(), "livenessProbe" in now["containers"][0]) == (before.keys(), False)


@pytest.mark.contract
def test_a_service_whose_selector_was_never_right_is_reached_by_its_name(shop):
    shop.api.create(manifests.service("web", app="wbe"))
    shop.api.create(manifests.service("other"))
    incident, right = escalated(shop), {"spec": {"selector": {"app": "web"}}}

    assert "out of reach" in incident.suggest({"kind": "Service", "name": "other", "patch": right}).refusal(
        "NotAllowed"
    )
    plan = incident.suggest({"kind": "Service", "name": "web", "patch": right}).plan()
    shop.fix(plan)

    assert (shop.api.get("Service", "web")["spec"]["selector"], shop.writes()) == ({"app": "web"}, 0)
    assert incident.reaches("Resolved").reason == "Fixed"


def test_through_git_nothing_is_written_and_the_values_are_verified_when_they_arrive(shop):
    incident = escalated(shop, EDIT, delivery="Git")

    plan = incident.suggest(of_container(env=env(MODE="safe"))).plan()

    assert (plan.spec.delivery, shop.writes()) == ("Git", 0)
    shop.release(env=env(MODE="safe"))
    shop.heal(plan)
    assert (incident.reaches("Resolved").reason, plan.status.phase) == ("Fixed", "Verified")


def test_an_incident_that_a_suggestion_reopens_runs_nothing_by_itself(shop):
    incident = shop.trouble(RESTART | AUTOMATIC, SCALE | AUTOMATIC, EDIT)
    incident.proposal().runs()
    shop.release(env=env(BY="hand"))
    shop.lets_pass(200)
    replicas = incident.reaches("Escalated") and shop.spec()["replicas"]

    incident.suggest(POOL, by="robot").answer()
    shop.lets_pass(5)

    assert (incident.status.phase, shop.spec()["replicas"]) == ("AwaitingApproval", replicas)


def test_what_checkpoints_hide_shows_neither_as_an_old_value_nor_in_a_reason(shop):
    shop.deploy(env=env(DB="S3cr3t!pw#1", DB_PASSWORD="Winter-garden-24"))
    shop.allow(EDIT, **NO_GUESS)
    shop.level(1)
    incident = shop.open()

    answer = incident.suggest(of_container(env=env(DB="x")), reason="Winter-garden-24 is refused").answer()

    assert answer.phase == "Refused" and "looks like a secret" in answer.message
    assert "S3cr3t" not in str(incident.raw) and "Winter" not in str(incident.raw)


@pytest.mark.parametrize(("replicas", "phase"), [(2, "Refused"), (3, "Accepted")])
def test_an_edit_cannot_spell_out_a_rejected_action(shop, replicas, phase):
    incident = shop.trouble(SCALE, EDIT)
    incident.proposal().annotate(rejected="two will not do")
    incident.reaches("Escalated")

    patch = {"kind": "Deployment", "name": "web", "patch": {"spec": {"replicas": replicas}}}

    assert incident.suggest(patch).answer().phase == phase


def test_a_rejected_edit_does_not_come_back_with_padding(shop):
    incident = escalated(shop)
    incident.suggest(POOL).plan().annotate(rejected="checkout needs forty")
    incident.reaches("Escalated")

    assert "checkout needs forty" in incident.suggest(of_config(POOL="10", X="1")).refusal("TriedBefore")


def test_two_deletions_from_a_file_are_two_edits(shop):
    shop.deploy(config={"app.yaml": "a: 1\nb: 2\nc: 3\nd: 4\n"}, mounted=True)
    shop.allow(EDIT)
    shop.level(1)
    incident, corrected = shop.open(), {"app.yaml": "a: 1\nc: 3\nd: 4\n"}
    incident.suggest(of_config(**{"app.yaml": "a: 1\nd: 4\n"})).plan()

    shop.fix(incident.suggest(of_config(**corrected)).plan())

    assert shop.config() == corrected


@pytest.mark.parametrize("is_stopped", [True, False])
def test_no_incident_is_opened_for_another_workload_on_a_suggestion_that_is_refused(shop, is_stopped):
    shop.deploy("tax")
    shop.level(0, on="tax")
    incident = shop.trouble(RESTART, EDIT)
    if (plan := incident.proposal()) and is_stopped:
        plan.annotate(rejected="leave it", stop="true")
        incident.reaches("Escalated", "Stopped")
    patch = of_config("tax", POOL="10") if is_stopped else of_container("tax", command=["sh"])

    idea = incident.suggest(patch, target={"kind": "Deployment", "name": "tax"})

    assert idea.refusal("Stopped" if is_stopped else "NotAllowed") and len(shop.api.find("Incident")) == 1


def test_the_values_of_a_waiting_config_patch_are_no_alternative_to_it(shop):
    incident = shop.trouble(SMALLER_POOL | {"whenBreached": ["errors"]}, EDIT)
    waiting = incident.proposal()

    assert incident.suggest(POOL).plan().name == waiting.name
