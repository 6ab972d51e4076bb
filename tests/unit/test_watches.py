import asyncio
import contextlib
import json
import threading
from types import SimpleNamespace
from unittest.mock import AsyncMock

import pytest

from support.http import serving
from twiceshy.api.base import API_VERSION, GROUP, VERSION
from twiceshy.controllers import watches


def test_the_watches_start_again_though_kopf_hangs_as_it_stops(monkeypatch):
    starts = threading.Semaphore(0)

    async def hanging(**_):
        starts.release()
        with contextlib.suppress(asyncio.CancelledError):
            await asyncio.Event().wait()
        await asyncio.Event().wait()

    monkeypatch.setattr(watches.kopf, "operator", hanging)
    monkeypatch.setattr(watches.Credentials, "load", AsyncMock())
    monkeypatch.setattr(watches, "Cluster", lambda _: AsyncMock())
    monkeypatch.setattr(watches, "_STOP_PATIENCE_SECONDS", 0)
    thread = watches.Watches(SimpleNamespace(namespaces=(), kubeconfig=None), print)
    thread.start()
    assert starts.acquire(timeout=30)
    thread.restarting.set()
    assert starts.acquire(timeout=30)
    thread.stopping.set()
    thread.join(30)
    assert not thread.is_alive()


def answer_of(path):
    """Of an API server that is up, and has no objects."""
    version = {"version": VERSION}
    verbs = {"singularName": "", "namespaced": True, "verbs": ["get", "list", "watch", "patch"]}
    known = {
        "/api": {"versions": ["v1"]},
        "/api/v1": {"resources": [{"name": "namespaces", "kind": "Namespace", **verbs}]},
        "/apis": {"groups": [{"name": GROUP, "versions": [version], "preferredVersion": version}]},
        f"/apis/{API_VERSION}": {
            "resources": [{"name": it, "kind": of, **verbs} for of, it in watches.PLURALS.items()]
        },
    }
    return known.get(path, {"metadata": {"resourceVersion": "1"}, "items": []})


@pytest.mark.parametrize(
    ("place", "status", "body"),
    [
        ("/apis", 200, {"groups": []}),
        (f"/apis/{API_VERSION}", 200, {"resources": []}),
        (f"/apis/{API_VERSION}", 404, {}),
        *(("watch", status, {}) for status in (401, 403, 404, 503)),
    ],
)
def test_each_kind_is_watched_after_a_server_that_is_starting_has_answered_wrongly(tmp_path, place, status, body):
    wrong, watched, all_watched, over = [(status, body)], set(), threading.Event(), threading.Event()

    def answer(request, _body):
        path, is_watch = request.path.partition("?")[0], "watch=true" in request.path
        code, said = wrong.pop() if wrong and place == ("watch" if is_watch else path) else (200, answer_of(path))
        if is_watch and code == 200:
            watched.add((thread.starts, path))
            if sum(start > 1 for start, _ in watched) >= len(watches.PLURALS):
                all_watched.set()
            over.wait()
        return code, json.dumps(said).encode()

    with serving(answer) as address:
        config = {
            "clusters": [{"name": "it", "cluster": {"server": f"http://{address}"}}],
            "users": [{"name": "it", "user": {"token": "any"}}],
            "contexts": [{"name": "it", "context": {"cluster": "it", "user": "it"}}],
            "current-context": "it",
        }
        (tmp_path / "config").write_text(json.dumps(config))
        thread = watches.Watches(SimpleNamespace(namespaces=(), kubeconfig=str(tmp_path / "config")), print)
        thread.start()
        try:
            assert all_watched.wait(30), thread.problem
            assert (thread.starts, thread.problem) == (2, None)
        finally:
            thread.stopping.set()
            thread.join(30)
            over.set()
