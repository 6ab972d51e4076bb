import asyncio
from types import SimpleNamespace

import pytest
import yaml

from support.commands import run
from twiceshy.chat import clicks
from twiceshy.chat.offer import Offer
from twiceshy.chat.people import people_in


@pytest.mark.parametrize("text", ["U01=dana,W02=Jo Doe", " U01 = dana ,\r\nW02=Jo Doe\n", "U01=dana W02=Jo Doe"])
def test_people_are_read_as_they_are_usually_written(text):
    assert people_in(text) == {"U01": "dana", "W02": "Jo Doe"}


@pytest.mark.parametrize("text", ["U01", "U01=", "@dana=dana", "U01=a,U01=b", "U01=system:masters"])
def test_an_entry_that_is_in_doubt_is_refused(text):
    with pytest.raises(ValueError, match=r"U01|dana|system"):
        people_in(text)


def test_the_manifest_asks_for_socket_mode_and_one_scope():
    manifest = yaml.safe_load(run("chat", "--print-manifest").stdout)
    assert manifest["oauth_config"]["scopes"] == {"bot": ["chat:write"]}
    assert manifest["settings"]["socket_mode_enabled"] and manifest["settings"]["interactivity"]["is_enabled"]


def test_a_tap_that_lands_as_the_plan_changes_approves_nothing(monkeypatch):
    offer, said = Offer(namespace="shop", incident="trouble", uid="1", plan="2"), []

    async def as_shown(*_):
        return SimpleNamespace(stored_plans=[{"metadata": {"uid": "2"}}])

    async def whisper(_user, text, _blocks):
        said.append(text)

    monkeypatch.setattr(clicks, "_as_shown", as_shown)
    mirror = SimpleNamespace(seconds_since_a_swap=lambda _: 0.4, look_again=lambda _: None)
    taker = clicks.Clicks(SimpleNamespace(as_user=str), SimpleNamespace(whisper=whisper), mirror, {"U01": "dana"})
    tap = {"action_id": "approve", "value": offer.model_dump_json()}
    asyncio.run(taker.take({"type": "block_actions", "user": {"id": "U01"}, "actions": [tap]}))
    assert "changed just as you tapped" in said[0]
