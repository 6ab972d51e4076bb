"""What the end of a pull request teaches, and when it lifts a hold. The Git host and Flux are stand-ins."""

import pytest

from support.forge import FLUX_PAUSE, SOURCE, Forge
from support.manifests import RESTORE, SCALE, SMALLER_POOL, patch
from support.sources import CONFIG_MAP, DEPLOYMENT
from twiceshy.api.base import API_VERSION
from twiceshy.clients.git.repository_api import HostError

pytestmark = pytest.mark.parametrize("simulation", ["simulated"], indirect=True)
BOTH = patch("both", configMap="web", set={"POOL": "10", "MODE": "safe"})
LIFT = f"lift it with: kubectl -n shop-1 annotate configmap web {FLUX_PAUSE}-"


@pytest.fixture
def git(monkeypatch, request):
    forge = Forge(monkeypatch)
    forge.deploys(request.getfixturevalue("shop"), {"web.yaml": DEPLOYMENT, "config.yaml": CONFIG_MAP})
    return forge


def proposed(shop):
    shop.allow(SMALLER_POOL, SCALE, delivery="Git", git=SOURCE)
    shop.level(1)
    return shop.open()


def held(shop, action=SMALLER_POOL):
    shop.allow(action, hold=True, git=SOURCE | {"syncDelay": "20s"})
    shop.level(1)
    (incident := shop.open()).fixed()
    return incident


def pause(shop):
    shop.api.create(
        {"apiVersion": API_VERSION, "kind": "Pause", "metadata": {"name": "freeze"}, "spec": {"reason": "Freeze"}}
    )


def why_it_stays(incident):
    incident.shop.simulation.wait(600)
    assert incident.shop.api.get("ConfigMap", "web")["metadata"]["annotations"][FLUX_PAUSE] == "disabled"
    said = incident.has("Held").message
    assert said in [each.message for each in incident.proposal().status.conditions]
    assert LIFT in said
    return said


def test_a_hold_is_lifted_a_while_after_the_merge(git, shop):
    incident = held(shop)
    git.merge()
    shop.simulation.wait(15)
    assert (
        "lifts that once the tool can have fetched the merge of http://git.test/a/b/pulls/1"
        in incident.has("Held").message
    )
    incident.has("Held", "False")
    incident.proposal().until(lambda it: it.pull_request.settled)


def test_a_hold_stays_if_git_only_seems_to_have_the_fix(git, shop):
    git.edit("config.yaml", '"40"', '"10"')
    assert "Git seems to have the fix's POOL of ConfigMap web already" in why_it_stays(held(shop))
    assert git.pulls == []


def test_a_hold_stays_if_the_merge_has_only_a_part_of_the_fix(git, shop):
    git.edit("config.yaml", '"40"', '"10"')
    incident = held(shop, BOTH)
    git.merge()
    assert "POOL of ConfigMap web already" in why_it_stays(incident)
    assert ("sync again" in git.last_text, "Left out" in git.last_text) == (False, True)


@pytest.mark.parametrize("when", ["before the merge", "after it"])
def test_a_hold_stays_if_the_change_was_taken_out_again(git, shop, when):
    incident = held(shop)
    if when == "before the merge":
        git.edit("config.yaml", '"10"', '"39"', git.opened())
    git.merge()
    if when == "after it":
        git.edit("config.yaml", '"10"', '"40"')
    assert "is merged, but apps/web/config.yaml on main does not have its change" in why_it_stays(incident)
    shop.api.patch("ConfigMap", "web", {"metadata": {"annotations": {FLUX_PAUSE: None}}})
    incident.proposal().until(lambda it: it.pull_request.settled and not it.pull_request.problem)


def test_a_hold_ends_when_a_closed_pull_request_is_merged_after_all(git, shop):
    incident = held(shop)
    git.closed_by("ida")
    assert "was closed without a merge" in why_it_stays(incident)
    git.merge()
    incident.has("Held", "False")


def test_no_hold_is_lifted_during_a_pause(git, shop):
    incident = held(shop)
    pause(shop)
    git.merge()
    assert "twiceshy is paused" in why_it_stays(incident)
    shop.api.delete("Pause", "freeze")
    incident.has("Held", "False")


def test_no_fix_is_proposed_as_a_pull_request_during_a_pause(git, shop):
    pause(shop)
    plan = proposed(shop).proposal()
    plan.until(lambda it: "It is opened after `twiceshy resume -n shop-1`" in it.message)
    assert git.pulls == []
    shop.api.delete("Pause", "freeze")
    git.opened()
    pause(shop)
    shop.simulation.wait(60)
    assert ["has been paused" in each.text for each in git.said[1]] == [True]


@pytest.mark.parametrize(
    ("name", "comment", "is_bot", "why"),
    [
        ("tidy[bot]", None, True, "taken to be a bot"),
        ("janitor", "Closing after 3 hours of inactivity.", False, "nobody had attended to it"),
        ("ida", None, False, "gave no reason"),
        (None, None, False, "does not say who"),
    ],
)
def test_a_close_that_is_nobodys_judgement_teaches_nothing(git, shop, name, comment, is_bot, why):
    incident = proposed(shop)
    git.closed_by(name, comment, is_bot=is_bot)
    assert why in incident.reaches("Escalated", "PullRequestClosed").message
    assert incident.annotate(retry="1").proposal(2).spec.action == "smaller-pool"
    incident.annotate(resolved="It passed").has("Retained")
    assert shop.lessons() == []


def test_a_close_with_a_reason_is_a_rejection(git, shop):
    incident = proposed(shop)
    git.closed_by("ida", "It starves checkout")
    assert incident.proposal(2).spec.action == "scale"
    assert shop.until(shop.lessons, "a lesson") == [("smaller-pool", "Rejected")]


def flux_has_fetched(shop, commit):
    shop.api.patch("Kustomization", "apps", {"status": {"lastAttemptedRevision": f"main@sha1:{commit:040}"}})


def test_a_hold_ends_when_flux_is_seen_to_have_the_merge_and_no_sooner(git, shop):
    kind = {"apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization"}
    shop.api.create(kind | {"metadata": {"name": "apps"}, "spec": {}})
    flux_has_fetched(shop, git.branches["main"])
    incident = held(shop)
    git.merge()
    assert "Kustomization apps has not deployed it" in why_it_stays(incident)
    flux_has_fetched(shop, git.branches["main"])
    incident.has("Held", "False")


def test_git_that_disagrees_with_the_cluster_is_not_taken_to_have_the_fix(git, shop):
    git.edit("config.yaml", '"40"', '"10"')
    proposed(shop).proposal().until(lambda it: "yet the cluster has the old" in it.message)
    assert git.pulls == []


def test_a_lasting_refusal_costs_few_calls_and_is_tried_again(git, shop):
    git.refusal = HostError(403, "it may not push", "check the token")
    plan = proposed(shop).proposal()
    plan.until(lambda it: "may not push" in it.message)
    once = git.reads
    shop.simulation.wait(1200)
    assert git.reads <= 2 * once and "may not push" in plan.status.message
    git.refusal = None
    shop.simulation.wait(1900)
    assert len(git.pulls) == 1


def test_a_branch_that_needs_signed_commits_is_named_in_the_pull_request(git, shop):
    git.needs_signatures = True
    proposed(shop)
    git.opened()
    assert "main takes only signed commits" in git.last_text


def test_the_commit_behind_a_release_is_told_and_its_message_is_a_sign_of_a_migration(git, shop):
    shop.allow(RESTORE, delivery="Git", git=SOURCE)
    shop.level(0)
    shop.state_is("Good")
    shop.lets_pass(5)
    git.edit("web.yaml", "web:1", "web:2", message="Release 2\n\nIt migrates the orders table.")
    git.edit("web.yaml", "more at Christmas", "more at Easter", message="Reword a comment")
    git.sync()
    shop.rolled_out()
    shop.level(1)
    shop.state_is("Bad")

    plan = (incident := shop.open()).proposal()
    git.opened()

    assert 'in commit 2 "Release 2" by Ida' in str(incident.status.evidence.changes[0])
    assert "looks like a migration" in plan.spec.warnings[0] and 'It reverts commit 2 "Release 2"' in git.last_text


@pytest.mark.parametrize(("priority", "delivery"), [(1, "Direct"), (-1, "Git")])
def test_only_the_winning_policy_can_take_an_action_out_of_git(git, shop, priority, delivery):
    shop.allow(SCALE, delivery="Git", git=SOURCE)
    own = SMALLER_POOL | {"delivery": "Direct", "whenBreached": ["errors"]}
    shop.allow(own, name="other", delivery="Git", priority=priority)
    shop.level(1)
    spec = shop.open().proposal().spec
    assert (spec.action, spec.delivery) == ("smaller-pool", delivery)
