import asyncio
import contextlib
import threading
from types import SimpleNamespace
from unittest.mock import AsyncMock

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
