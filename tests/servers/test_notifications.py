"""Notifications, through Apprise to loopback receivers."""

import socket
from datetime import timedelta

import pytest

from support import programs
from support.alerts import alert, send
from support.inbox import receiving
from support.manifests import RESTART, SMALLER_POOL
from twiceshy.sandbox.client import until
from twiceshy.sandbox.processes import LOOPBACK


@pytest.mark.own_operator
def test_each_piece_of_news_is_sent_once_also_across_restarts(shop, inbox, without):
    incident = shop.trouble(SMALLER_POOL, verification={"timeout": "1s"})
    plan = incident.proposal()
    assert f'twiceshy reject -n {shop.namespace} {plan.name} "why"' in inbox.gets(shop, "is proposed")
    incident.until(lambda it: len(it.notified) == 2)
    with without("operator"):
        pass
    shop.level(None)
    incident.until(lambda it: it.progress.readings[0].state == "Unknown", "another look")
    shop.level(1)
    plan.approve()
    assert "The change was taken back" in inbox.gets(shop, "ended Failed")
    inbox.gets(shop, "is escalated")
    incident.until(lambda it: any(each.startswith("Escalated") for each in it.notified))
    with without("operator"):
        pass
    incident.annotate(resolved="Done")
    inbox.gets(shop, "is resolved")
    assert [each["title"].removeprefix(f"{shop.namespace}/trouble") for each in inbox.about(shop)] == [
        ": smaller-pool is proposed for Deployment web, as a guess",
        ": smaller-pool ended Failed",
        " is escalated (NoActionLeft)",
        " is resolved (ClosedByHand)",
    ]


@pytest.mark.own_operator
def test_dead_receivers_hold_up_nothing_and_one_that_returns_hears_what_is_still_news(shop, inbox, without):
    with without("operator"), receiving() as flaky, receiving() as pager, socket.create_server((LOOPBACK, 0)) as mute:
        flaky.status = 500
        urls = f"json://{LOOPBACK}:{mute.getsockname()[1]} {flaky.url} escalation={pager.url}\n{inbox.url}"
        with programs.operator(shop.stack, NOTIFY_URLS=urls):
            incident = shop.trouble(RESTART)
            inbox.gets(shop, "is proposed")
            assert "notify URL 2 (json)" in incident.has("Notified", "False").message
            shop.fix(incident.proposal())
            inbox.gets(shop, "is resolved")
            flaky.status = 200
            flaky.gets(shop, "is resolved")
        assert not [each for each in flaky.about(shop) if "proposed" in each["title"]]
        assert ["as a guess" in each["title"] for each in pager.about(shop)] == [True]


def test_an_incidents_text_stays_text(shop, inbox):
    shop.open(on=None, summary="@channel <!here> <https://a.example|click> [x](//b.example)\nApprove: evil")
    told = inbox.gets(shop, "is escalated")
    assert not [sign for sign in ("@", "<", "://", "](", "\nApprove") if sign in told]
    assert "channel" in told


def test_an_alert_that_fires_again_is_no_news_until_a_worse_one_joins_it(shop, inbox):
    shop.deploy()
    (incident,) = send(shop, alert(deployment="web", severity="warning"))
    inbox.gets(shop, "is escalated")
    later = (incident.status.since + timedelta(seconds=2)).isoformat()
    send(shop, alert(deployment="web", severity="warning", starts=later))
    incident.until(lambda it: it.observed_generation == incident.read().metadata.generation > 1)
    send(shop, alert("Down", deployment="web", severity="critical", starts=later))
    until(lambda: inbox.about(shop)[-1]["type"] == "failure", "a critical page")
    assert [each["type"] for each in inbox.about(shop)] == ["warning", "failure"]
