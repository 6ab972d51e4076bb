"""Calls that a loopback stand-in for the API server sheds."""

import asyncio
import json

import pytest

from support.http import serving
from twiceshy.clients.cluster.api import ApiError, Cluster
from twiceshy.clients.cluster.credentials import Credentials


@pytest.fixture
def play(tmp_path):
    def run(answer, use, **options):
        async def main():
            cluster = Cluster(await Credentials.load(str(tmp_path / "config")), **options)
            try:
                return await use(cluster)
            finally:
                await cluster.close()

        with serving(answer) as address:
            config = {
                "clusters": [{"name": "it", "cluster": {"server": f"http://{address}"}}],
                "users": [{"name": "it", "user": {"token": "none"}}],
                "contexts": [{"name": "it", "context": {"cluster": "it", "user": "it"}}],
                "current-context": "it",
            }
            (tmp_path / "config").write_text(json.dumps(config))
            return asyncio.run(main())

    return run


def shedding_first(calls, retry_after):
    def answer(request, _body):
        calls.append(request.command)
        return (429, b"later", {"Retry-After": retry_after}) if len(calls) == 1 else (200, b'{"spec": {}}')

    return answer


def create(cluster):
    return cluster.create("Event", "shop", {})


@pytest.mark.parametrize("retry_after", ["0", "soon"])
def test_a_shed_write_is_sent_again(play, retry_after):
    calls = []
    assert (play(shedding_first(calls, retry_after), create), calls) == ({"spec": {}}, ["POST", "POST"])


def test_a_wait_beyond_its_patience_is_not_begun(play):
    with pytest.raises(ApiError, match="later"):
        play(shedding_first([], "3600"), create)


def test_a_leader_that_was_deposed_while_it_waited_does_not_write(play):
    calls = []
    with pytest.raises(ApiError, match="not the leader"):
        play(shedding_first(calls, "0"), create, may_write=lambda: not calls)
    assert calls == ["POST"]


def test_calls_that_wait_leave_their_slots_to_others(play):
    shed = []

    def answer(request, _body):
        if request.command == "GET":
            return 200, b"{}"
        shed.append(request.path)
        return 429, b"later", {"Retry-After": "3600"}

    async def crowd(cluster):
        waiting = []
        while len(waiting) < 40:
            waiting.append(asyncio.create_task(create(cluster)))
            while len(shed) < len(waiting):
                await asyncio.sleep(0.001)
        return await cluster.get("Pod", "shop", "web"), any(each.done() for each in waiting)

    assert play(answer, crowd, patience=7200) == ({}, False)
