"""What each kind of receiver is sent by Apprise's real plugins. Every request goes to a loopback stand-in."""

import asyncio
import json
import socket
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest
from requests.adapters import HTTPAdapter

from support.http import serving
from twiceshy.report.inert import inert
from twiceshy.report.layout import SHORTENED
from twiceshy.report.notices import Command, Notice
from twiceshy.report.notifier import Notifier, Receiver, Topic
from twiceshy.sandbox.processes import LOOPBACK

MORE = Command("More: twiceshy show -n shop web-alert-1")
APPROVE = Command("Approve: twiceshy approve -n shop web-alert-1-1")
PAGERDUTY = "pagerduty://routing@key"
TOPIC = Topic("shop", "web-alert-1", "uid")
TEAMS = "workflows://teams.invalid/workflow/signature"


@pytest.fixture
def send(monkeypatch):
    taken, really_send, really_resolve = [], HTTPAdapter.send, socket.getaddrinfo

    def answer(request, body):
        taken.append(json.loads(body))
        if taken[-1].get("channel") == "#dead":
            return 404, b"channel_not_found"
        return 200, b"ok" if "/services/" in request.path else b'{"ok": true, "requestId": "1"}'

    def resolve(host, *args, **options):
        assert host == LOOPBACK
        return really_resolve(host, *args, **options)

    def sending(url, lines):
        notice = Notice("id", "escalation", "failure", datetime.now(UTC), "shop/web-alert-1 is escalated", lines)
        assert asyncio.run(Receiver(1, url).send(notice, TOPIC))
        return taken

    with serving(answer) as address:

        def divert(adapter, request, **_):
            request.url = f"http://{address}{request.path_url}"
            return really_send(adapter, request, timeout=10)

        monkeypatch.setattr(HTTPAdapter, "send", divert)
        monkeypatch.setattr(socket, "getaddrinfo", resolve)
        sending.taken = taken
        yield sending


def card_text(sent):
    return sent["attachments"][0]["content"]["body"][-1]["text"]


@pytest.mark.parametrize("words", ["the pool is full ", inert("db.example.com <a_b> *x* "), "接続できません "])
@pytest.mark.parametrize(
    ("url", "text_of", "limit"),
    [
        (PAGERDUTY, lambda sent: sent["payload"]["summary"], 1024),
        ("opsgenie://key", lambda sent: sent["description"], 15_000),
        (TEAMS, lambda sent: json.dumps(sent), 28_000),
        ("slack://T1/B2/C3", lambda sent: sent["attachments"][0]["text"], 40_000),
        (f"discord://{'1' * 24}/{'t' * 64}", lambda sent: sent["content"], 2000),
        ("tgram://123456789:token/1234", lambda sent: sent["text"], 4096),
        ("json://hooks.invalid/", lambda sent: sent["message"], 32_768),
    ],
    ids=["pagerduty", "opsgenie", "teams", "slack", "discord", "telegram", "json"],
)
def test_a_long_message_arrives_as_one_that_fits_with_its_commands_whole(send, url, text_of, limit, words):
    (sent,) = send(url, [f"Change: first {words * 60}", APPROVE, *[f"Why: {words * 60}"] * 50, MORE])
    assert len(text_of(sent).encode()) <= limit
    shown = text_of(sent).replace("\\", "").replace("&nbsp;", " ")
    assert [part for part in ("is escalated", "Change: first") if part not in json.dumps(sent) + shown] == []
    assert [part for part in (APPROVE, MORE, SHORTENED) if part not in shown] == []


def test_pagerduty_gets_as_much_as_it_takes(send):
    (sent,) = send(PAGERDUTY, ["x" * 1024, "A GitOps tool is still paused.", MORE])
    assert 1000 < len(sent["payload"]["summary"]) <= 1024
    assert "still paused" in sent["payload"]["summary"]


def test_teams_gets_a_blank_line_between_lines_and_more_than_apprise_would_allow(send):
    (sent,) = send(TEAMS, ["x" * 1024, "second"])
    assert card_text(sent) == "x" * 1024 + "\n\nsecond"


def test_a_message_that_fits_is_left_alone(send):
    assert send("json://hooks.invalid/", ["first", MORE])[0]["message"] == f"first\n{MORE}"


def test_a_command_with_no_room_is_left_out_and_not_cut(send):
    (sent,) = send(PAGERDUTY, ["Why: it fails", Command("Approve: " + "x" * 1024)])
    assert sent["payload"]["summary"].endswith("Why: it fails")


def test_an_overflow_mode_in_the_url_is_kept(send):
    assert send("json://hooks.invalid/?overflow=upstream", ["x" * 40_000])[0]["message"] == "x" * 40_000


@pytest.mark.parametrize("kinds", ["", "escalation="])
def test_pagerduty_gets_one_alert_for_an_incident_and_its_resolve_also_after_a_restart(send, kinds):
    later = datetime.now(UTC) + timedelta(hours=1)
    paged = [Notice(kind, kind, "failure", later, "title", [kind], need=kind) for kind in ("proposal", "escalation")]
    ended = [Notice("end", "outcome", "success", later, "title", ["end"], ends_the_page=it) for it in (False, True)]

    async def tell(topic, notices, stored):
        notifier = Notifier((kinds + PAGERDUTY,), lambda: True)
        notifier.offer(topic, notices, stored)
        running = asyncio.create_task(notifier.run(lambda _: None))
        while notifier.receivers[0].backlog:
            await asyncio.sleep(0.01)
        running.cancel()
        return notifier.receipts(topic, [], stored)

    asyncio.run(tell(Topic("shop", "never-paged", "other"), ended, []))
    asyncio.run(tell(TOPIC, ended, asyncio.run(tell(TOPIC, paged, []))))
    assert [each["event_action"] for each in send.taken] == ["trigger"] * (1 if kinds else 2) + ["resolve"]
    assert len({each["dedup_key"] for each in send.taken}) == 1


def test_a_dead_channel_in_a_url_gives_the_others_no_second_copy(send):
    receiver = Receiver(1, "slack://T1/B2/C3/#one/#dead/#two")
    notice = Notice("id", "escalation", "failure", datetime.now(UTC), "title", ["text"])
    receiver.backlog[TOPIC, notice.id] = notice
    assert [asyncio.run(receiver.send(notice, TOPIC)) for _ in range(3)] == [False] * 3
    assert Counter(each["channel"] for each in send.taken) == {"#one": 1, "#dead": 3, "#two": 1}


def test_urls_with_commas_between_them_are_receivers_of_their_own():
    notifier = Notifier(("proposal,outcome=json://a.invalid/,json://b.invalid/,",), lambda: True)
    assert [each.kinds for each in notifier.receivers] == [["proposal", "outcome"]] * 2
