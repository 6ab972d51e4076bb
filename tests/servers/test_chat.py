"""`twiceshy chat` with the real SDK, the chart's own rights, and a stand-in for Slack."""

import json
import subprocess

import pytest
import yaml
from tools.programs import helm

from support import manifests, slack
from support.commands import run
from support.manifests import EDIT, RESTART, RESTORE, SCALE, SMALLER_POOL
from support.release import ROOT
from support.states import breaks, edit, proven
from twiceshy.sandbox.client import until

DANA, EVE, STRANGER = "U0DANA", "U0EVE", "U0NOBODY"
PEOPLE = {DANA: "oidc:dana@example.com", EVE: "eve"}


def rendered(shop, **values):
    chat = {"enabled": True, "channel": slack.CHANNEL, "tokenSecret": "slack", "users": PEOPLE} | values
    argv = [helm(), "template", "team", ROOT / "charts/twiceshy", f"--namespace={shop.namespace}", "--values=-"]
    given = json.dumps({"chat": chat | {"namespaces": [shop.namespace]}})
    return subprocess.run([*argv, "-s", "templates/optional/chat.yaml"], input=given, text=True, capture_output=True)


@pytest.fixture
def room():
    with slack.slack() as stand_in:
        yield stand_in


@pytest.fixture
def chat(shop, room):
    """`with chat():` runs it under the chart's service account."""
    made = rendered(shop)
    assert made.returncode == 0, made.stderr
    objects = list(yaml.safe_load_all(made.stdout))
    shop.kubectl("apply", "--dry-run=server", "--validate=strict", "-f", "-", stdin=made.stdout)
    shop.kubectl("apply", "-f", "-", stdin=yaml.safe_dump_all(it for it in objects if it["kind"] != "Deployment"))
    shop.kubectl("create", "rolebinding", "dana", "--clusterrole=twiceshy-approver", f"--user={PEOPLE[DANA]}")
    shop.kubectl("create", "role", "patcher", "--verb=get,patch", "--resource=remediations,incidents")
    shop.kubectl("create", "rolebinding", "eve", "--role=patcher", "--user=eve")
    account = f"system:serviceaccount:{shop.namespace}:team-twiceshy-chat"
    until(lambda: shop.may("eve", "get", "incidents") and shop.may(account, "list", "incidents"), "the rights")
    assert not (shop.may(account, "approve", "remediations") or shop.may(account, "patch", "incidents"))
    token = shop.kubectl("create", "token", "team-twiceshy-chat").strip()
    kubeconfig = shop.stack.plane.write_kubeconfig(f"chat-{shop.namespace}", {"token": token})
    return lambda people=PEOPLE: slack.chatting(
        room, shop.namespace, kubeconfig, people, TWICESHY_CHAT_CONFIG_MAP="team-twiceshy-chat"
    )


def test_one_tap_leads_from_the_page_to_resolved_in_the_right_name(shop, room, chat):
    proven(shop, RESTORE, config={"HOST": "db.prod.internal"}, mounted=True)
    with chat():
        breaks(shop, lambda: edit(shop, HOST="db.test.internal"))
        incident = shop.open()
        page = room.shows("Needs a decision")
        assert "- HOST: db.test.internal\n+ HOST: db.prod.internal" in page.words.replace("data.", "")
        approve = page.buttons["approve"]
        room.tap(DANA, approve)
        with room.refusing(DANA, "it was approved by oidc:dana@example.com"):
            room.tap(DANA, approve)
        shop.heal(incident.proposal())
        assert room.shows("Resolved") is page
        until(lambda: "worked and held" in page.thread, "the end of the story")
    assert (len(room.messages), page.buttons, shop.config()) == (1, {}, {"HOST": "db.prod.internal"})
    assert "Approved by oidc:dana@example.com" in page.words
    assert page.thread.count("oidc:dana@example.com approved restore") == 1
    assert not [each for each in page.replies if each.sent["reply_broadcast"]]
    assert [(each.by, each.held) for each in incident.status.attempts] == [("oidc:dana@example.com", True)]


def test_a_stranger_a_user_without_approve_and_one_who_may_not_be_impersonated_change_nothing(shop, room, chat):
    incident = shop.trouble(SMALLER_POOL)
    plan = incident.proposal()
    with chat(PEOPLE | {"U0ROOT": "admin"}):
        buttons = room.shows("Needs a decision").buttons
        for button in buttons.values():
            with room.refusing(STRANGER, f"{STRANGER}, is mapped to no Kubernetes user"):
                room.tap(STRANGER, button)
        with room.refusing("U0ROOT", "no right to act as admin"):
            room.tap("U0ROOT", buttons["approve"])
        with room.refusing(EVE, "that takes the verb approve"):
            room.tap(EVE, buttons["approve"])
        for name, choice in (("reject", None), ("expected", "4h")):
            form = room.form_of(EVE, buttons[name])
            with room.refusing(EVE, "twiceshy-approver.\nYou wrote:\nMy reason"):
                room.submit(EVE, form, "My reason", choice)
        with room.refusing(STRANGER, "is mapped to no"):
            room.submit(STRANGER, form, "My reason", "4h")
    assert (plan.status.phase, shop.writes()) == ("Proposed", 0)
    assert (plan.read().metadata.annotations, incident.read().metadata.annotations) == ({}, {})


def test_a_rejection_names_another_action_and_the_old_buttons_decide_nothing_more(shop, room, chat):
    incident = shop.trouble(RESTART, SCALE, SMALLER_POOL)
    with chat():
        old = room.shows("Approve restart").buttons
        form, late = room.form_of(DANA, old["reject"]), room.form_of(DANA, old["expected"])
        room.submit(DANA, form, "It hides a leak", "smaller-pool")
        new = room.shows("Approve smaller-pool").buttons
        with room.refusing(DANA, "restart, is no longer open, because it was rejected by oidc:dana"):
            room.tap(DANA, old["approve"])
        for sent, choice in ((form, "scale"), (late, "1h")):
            with room.refusing(DANA, "no longer open"):
                room.submit(DANA, sent, "Again", choice)
        assert (incident.proposal(2).status.phase, shop.writes()) == ("Proposed", 0)
        room.submit(DANA, room.form_of(DANA, new["reject"]), "I will look myself", "stop here")
        assert "nothing else be proposed" in room.shows("Needs a person").words
    assert [(each.by, each.message) for each in incident.status.attempts] == [
        (PEOPLE[DANA], "It hides a leak"),
        (PEOPLE[DANA], "I will look myself"),
    ]
    assert len(room.messages) == 1


@pytest.mark.parametrize(("button", "choice"), [("expected", "4h"), ("close", None)])
def test_an_incident_is_closed_once_and_in_the_right_name(shop, room, chat, button, choice):
    incident = shop.trouble(RESTART)
    with chat():
        form = room.form_of(DANA, room.shows("Needs a decision").buttons[button])
        room.submit(DANA, form, "A load test", choice)
        with room.refusing(DANA, "closed"):
            room.submit(DANA, form, "Something else", choice)
        room.shows(f"Closed by {PEOPLE[DANA]}: A load test")
    expected = incident.status.expected
    assert (expected and expected.by) == (choice and PEOPLE[DANA])


def test_it_posts_once_across_mishaps_and_calls_again_only_when_a_fix_has_failed(shop, room, chat):
    incident = shop.trouble(SMALLER_POOL, verification={"timeout": "1s"})
    room.mishaps = [(429, "ratelimited"), (500, "internal_error"), (200, "not_in_channel")]
    with chat():
        page = room.shows("Needs a decision")
        until(lambda: page.replies, "its story")
    with chat():
        room.break_the_socket()
        room.tap(DANA, page.buttons["approve"])
        assert room.shows("Needs a person") is page
        until(lambda: "No allowed action is left" in page.thread, "its story")
        assert (page.thread.count("Proposed smaller-pool"), len(room.messages)) == (1, 1)
        assert [each.sent["reply_broadcast"] for each in page.replies].count(True) == 1
    incident.delete()
    with chat():
        assert room.shows("Deleted").buttons == {}
        until(lambda: not shop.api.get("ConfigMap", "team-twiceshy-chat").get("data"), "it to be forgotten")


def test_text_stays_text_and_a_plan_that_does_not_fit_has_no_approve_button(shop, room, chat):
    shop.deploy()
    shop.allow(EDIT)
    shop.level(1)
    incident = shop.open(summary="<!channel> & <https://a.example|click> " * 50)
    with chat():
        page = room.shows("Needs a person")
        assert ("<" in page.sent["text"], "mrkdwn" in json.dumps(page.sent["blocks"])) == (False, False)
        incident.suggest(manifests.of_config(**dict.fromkeys("ABCD", "a long value " * 70)), action="edit").plan()
        room.shows("too long to show whole")
    assert ("approve" in page.buttons, "reject" in page.buttons) == (False, True)


def test_wrong_settings_are_named(shop, room):
    given = slack.settings_of(room, PEOPLE) | {"KUBECONFIG": str(shop.stack.plane.kubeconfig)}
    for name, value, said in (
        ("APP_TOKEN", "xapp-old", "apps.connections.open failed: invalid_auth"),
        ("CHANNEL", "#incidents", "a channel's ID"),
        ("USERS", "dana=dana", "not a Slack member ID"),
        ("USERS", "U0DANA=system:admin", "is no person"),
    ):
        assert said in run("chat", "-n", shop.namespace, exits=None, **given | {f"TWICESHY_CHAT_{name}": value}).output
    assert "chat.users is needed" in rendered(shop, users={}).stderr
