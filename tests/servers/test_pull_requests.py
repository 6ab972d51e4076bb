"""Pull requests, on the real Gitea."""

import re

import pytest

from support.alertmanager import alerting, needs_alertmanager, rule_for_levels
from support.commands import as_json, twiceshy
from support.manifests import EDIT, RESTART, RESTORE, SCALE, SMALLER_POOL, UNDO, of_config, of_container
from support.pull_requests import GENERATED, PLAIN, SOURCE, THROUGH_GIT, opened, operator, troubled
from support.sources import CHART, DEPLOYMENT
from twiceshy.sandbox.client import until
from twiceshy.sandbox.processes import LOOPBACK, free_port

pytestmark = pytest.mark.own_operator


def problem(plan, words):
    return plan.until(lambda it: words in it.message, f"the problem {words!r}")


@needs_alertmanager
@pytest.mark.parametrize(
    ("files", "file", "good", "bad"),
    [
        (
            PLAIN,
            "web.yaml",
            "          image: web:1  # set by the pipeline",
            "          image: web:2  # set by the pipeline",
        ),
        (GENERATED, "kustomization.yaml", "  - POOL=40  # measured in May", "  - POOL=400  # measured in May"),
        (CHART, "values.yaml", '  tag: "1"  # set by the pipeline', '  tag: "2"  # set by the pipeline'),
    ],
    ids=["release", "configMapGenerator", "Helm values"],
)
def test_one_merge_is_all_that_lies_between_a_bad_change_and_resolved(
    deployed, shop, levels, inbox, tmp_path, files, file, good, bad
):
    git, port = deployed(files, with_operator=False), free_port()
    shop.level(0)
    with (
        alerting(shop.stack, tmp_path, [rule_for_levels(shop)], levels.scrape_job, port),
        operator(shop, git, LISTEN=f"{LOOPBACK}:{port}"),
    ):
        shop.allow(RESTORE, RESTART, UNDO, **THROUGH_GIT)
        shop.state_is("Good")
        shop.change_policy(verification={"watch": "8s"})
        git.edit(file, good, bad)
        git.rolled_out()
        shop.level(1)
        told = inbox.gets(shop, "is proposed")
        (pull,) = git.pulls()
        assert f"\nPull request: {pull['html_url']}\n" in told
        assert '"Change it" by maintainer\nCommit: http' in told
        assert git.changed_lines(pull["number"]) == [f"-{bad}", f"+{good}"]
        assert not [each for each in ("### Why", "### Evidence", "### What will prove") if each not in pull["body"]]

        git.merge(pull["number"])
        incident = shop.incident("web-alert-1")
        shop.heal(incident.proposal())
        (attempt,) = incident.reaches("Resolved", "Fixed").attempts
        assert (attempt.action, attempt.by) == ("restore", "maintainer")
        git.says(pull["number"], "The fix has held")
        incident.proposal().until(lambda it: it.pull_request.settled)
    assert (len(git.pulls()), "twiceshy" in str(shop.api.get("Deployment", "web"))) == (1, False)


def test_closing_one_with_a_comment_changes_the_next_incidents_proposal(deployed, shop):
    git = deployed(PLAIN, branch="deploy/prod")
    incident = troubled(shop, SMALLER_POOL, SCALE)
    git.close(opened(plan := incident.proposal()), "A smaller pool starves checkout, @all")
    assert plan.reaches("Rejected").decision.by == "maintainer"
    second = opened(incident.proposal(2))
    incident.annotate(resolved="It passed")
    git.says(second, "neither for nor against")
    until(lambda: git.pull(second)["state"] == "closed", "the withdrawn one to be closed")
    incident.has("Retained")
    assert shop.lessons() == [("smaller-pool", "Rejected")]

    plan = shop.open("again").proposal()
    assert (plan.spec.action, plan.spec.without_memory) == ("scale", "smaller-pool")
    quoted, _, after = git.pull(opened(plan))["body"].partition("A smaller pool starves checkout, @all")
    assert (bool(after), quoted.count("```") % 2) == (True, 1)


@pytest.mark.parametrize("files", [PLAIN, GENERATED], ids=["plain", "generated"])
def test_a_fix_that_fails_gets_a_pull_request_that_reverts_it(deployed, shop, files):
    git = deployed(files)
    incident = troubled(shop, SMALLER_POOL, SCALE, verification={"timeout": "1s"})
    git.merge(first := opened(plan := incident.proposal()))
    git.says(first, "did not work")
    revert = opened(plan, "revert_pull_request")
    incident.until(lambda it: it.reason == "AwaitingRevert" and git.pull(revert)["html_url"] in it.message)
    turned = {f"{'+' if each[0] == '-' else '-'}{each[1:]}" for each in git.changed_lines(first)}
    assert set(git.changed_lines(revert)) == turned
    git.merge(revert)
    assert (incident.proposal(2).spec.action, plan.status.reverted) == ("scale", True)
    assert shop.until(shop.lessons, "a lesson") == [("smaller-pool", "Failed")]


def test_one_that_a_person_has_edited_is_verified_as_it_arrives(deployed, shop):
    git = deployed(PLAIN)
    incident = troubled(shop, SMALLER_POOL)
    number = opened(incident.proposal())
    git.edit("config.yaml", '"10"', '"20"', branch=git.pull(number)["head"]["ref"])
    git.merge(number)
    incident.until(lambda it: it.baseline and it.baseline.seen and it.progress.counts_from, "their change")
    shop.level(0)
    assert "POOL" in git.says(number, "verified as it is. The fix works")


def test_each_obstacle_shows_with_its_next_step_and_there_is_only_ever_one(deployed, host, shop):
    git = deployed(PLAIN | {"copy.yaml": DEPLOYMENT}, with_operator=False)
    git.token_file.write_text("0" * 40)
    with operator(shop, git):
        plan = troubled(shop, SCALE, git=SOURCE | {"path": "apps/../$workload"}).proposal()
        problem(plan, f"namespace {shop.namespace} may not change web in repository deploy")
        shop.change_policy(git=SOURCE)
        problem(plan, "does not accept the token; put a valid one in")
        assert "replicas: 2" in twiceshy(shop, "export", plan.name)
        git.token_file.write_text(host.tokens["bot"])
        problem(plan, "may be at apps/web/copy.yaml:8 (spec.replicas), apps/web/web.yaml:8")
        host.server.stop()
        problem(plan, "Gitea did not answer")
        host.server.start().wait()
        assert git.pulls() == []
        shop.change_policy(git={"places": [{"file": "$workload.yaml"}]})
        number = opened(plan)

    # As if it had been killed before it could store what it had opened.
    forgotten = {"state": "Pending", "number": None, "url": None}
    shop.api.patch("Remediation", plan.name, {"status": {"pullRequest": forgotten}}, "status")
    with operator(shop, git):
        assert (opened(plan), len(git.pulls())) == (number, 1)
        git.edit("web.yaml", "more at Christmas", "more at Easter")
        problem(plan, "conflicts with its base branch")
        plan.delete()
        until(lambda: not shop.api.find("Remediation"), "the Remediation to go")
    assert (git.pull(number)["state"], shop.lessons()) == ("closed", [])


def test_doctor_checks_the_repository_the_token_and_the_path(deployed, host, shop):
    git = deployed(PLAIN)
    shop.level(0)
    shop.allow(RESTART, **THROUGH_GIT)
    until(lambda: shop.api.get("RemediationPolicy", "all")["status"].get("conditions"), "the policy to be read")

    def said(state):
        found = as_json(shop, "doctor", "--git-config", git.settings, exits=None)["items"]
        return " | ".join(each["message"] for each in found if each["state"] == state and each["check"] != "Operator")

    assert said("error") == ""
    assert ("may push a branch" in said("ok"), '"Add web" by maintainer' in said("ok")) == (True, True)
    git.token_file.write_text(host.token("bot", "read:repository"))
    shop.change_policy(git={"path": "apps/$workload-eu"})
    assert (
        said("error") == "the token may not push a branch or open a pull request | "
        "Deployment web: repository deploy has no apps/web-eu"
    )
    assert (git.pulls(), len(git.call("GET", "branches"))) == ([], 1)


def test_a_close_with_no_reason_and_a_deleted_branch_teach_nothing(deployed, shop):
    git = deployed(PLAIN)
    incident = troubled(shop, SMALLER_POOL, SCALE)
    git.call("PATCH", f"pulls/{opened(incident.proposal())}", state="closed")
    assert "maintainer gave no reason" in incident.reaches("Escalated", "PullRequestClosed").message
    plan = incident.annotate(retry="1").proposal(2)
    git.call("DELETE", f"branches/{git.pull(opened(plan))['head']['ref']}")
    assert "was deleted" in plan.reaches("Withdrawn", "PullRequestClosed").message
    incident.annotate(resolved="It passed").has("Retained")
    assert (plan.spec.action, shop.lessons()) == ("smaller-pool", [])


def test_a_suggested_edit_is_a_pull_request_in_which_its_reason_stays_text(deployed, shop):
    git = deployed(PLAIN)
    incident = troubled(shop, EDIT)
    patches = of_config(POOL="10"), of_container(resources={"requests": {"cpu": "0.01"}})

    plan = incident.suggest(*patches, reason="``` @everyone [see](http://127.0.0.1/x)").plan()

    number = opened(plan)
    fenced = re.findall(r"^(`{3,})text\n(.*?)^\1$", git.pull(number)["body"], re.MULTILINE | re.DOTALL)
    assert sum(text.count("@everyone") for _, text in fenced) == git.pull(number)["body"].count("@everyone") > 0
    git.merge(number)
    shop.heal(plan)
    assert (incident.reaches("Resolved").reason, shop.config()["POOL"]) == ("Fixed", "10")
    assert shop.container()["resources"]["requests"]["cpu"] == "10m"
