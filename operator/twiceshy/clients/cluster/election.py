"""One replica acts. No clock is compared between machines: each times the Lease from what it saw itself."""

import asyncio
import contextlib
import secrets
import socket
from datetime import timedelta
from pathlib import Path

import structlog

from twiceshy import clock
from twiceshy.api.base import Json, digest
from twiceshy.clients.cluster.api import ApiError, Cluster
from twiceshy.clock import monotonic

_BOOT_ID = Path("/proc/sys/kernel/random/boot_id")
# Shares of the Lease's duration. The last third is for a write that is still on its way.
_RENEW_EVERY = 1 / 5
_ACT_FOR = 2 / 3


def lease_name(namespaces: tuple[str, ...]) -> str:
    """Operators that serve other namespaces elect leaders of their own."""
    return f"twiceshy-leader-{digest(sorted(set(namespaces)), 8)}" if namespaces else "twiceshy-leader"


def identity(listen: tuple[str, int]) -> str:
    """Only one process can have this address on this host, so a restarted one need not wait for its own Lease."""
    boot = _BOOT_ID.read_text() if listen[1] and _BOOT_ID.exists() else secrets.token_hex()
    return f"{socket.gethostname()}_{digest([boot, listen], 8)}"


class Leadership:
    """Without an election, it always leads."""

    def __init__(self, *, elected: bool) -> None:
        self._until = 0.0 if elected else float("inf")
        self._gained = asyncio.Event()
        # Counts the times that it began to lead. In between, another may have written.
        self.term = 0

    def is_leader(self) -> bool:
        """By the clock and not by a flag, so that it is true also for a process that was frozen."""
        return monotonic() < self._until

    def extend(self, until: float) -> None:
        self.term += not self.is_leader() and monotonic() < until
        self._until = until
        self._gained.set()

    async def wait(self) -> None:
        while not self.is_leader():
            self._gained.clear()
            await self._gained.wait()


class Election:
    def __init__(self, cluster: Cluster, place: tuple[str, str], me: str, duration: timedelta) -> None:
        (self._namespace, self._name), self._me = place, me
        self._seconds = round(duration.total_seconds())
        # No Retry-After may put off the next renewal.
        self._cluster = cluster.with_patience(self._seconds * _RENEW_EVERY)
        self._seen: tuple[Json | None, float] = (None, 0)
        self.problem: str | None = None

    async def run(self, leadership: Leadership) -> None:
        led = False
        while True:
            began = monotonic()
            try:
                async with asyncio.timeout(self._seconds * _RENEW_EVERY * 2):
                    leadership.extend(began + self._seconds * _ACT_FOR if await self._take() else 0)
                self.problem = None
            except (ApiError, TimeoutError) as error:
                if isinstance(error, ApiError) and (error.denied or error.status == 404):
                    self.problem = f"cannot hold the Lease {self._namespace}/{self._name}: {error}"
                    structlog.get_logger().warning(self.problem)
            if led != (led := leadership.is_leader()):
                structlog.get_logger().info("leading" if led else "no longer leading", identity=self._me)
            await asyncio.sleep(began + self._seconds * _RENEW_EVERY - monotonic())

    async def resign(self, leadership: Leadership) -> None:
        """Spares the other replica its wait."""
        leadership.extend(0)
        with contextlib.suppress(ApiError, TimeoutError):
            async with asyncio.timeout(2):
                lease = await self._cluster.get("Lease", self._namespace, self._name)
                if lease and lease["spec"].get("holderIdentity") == self._me:
                    await self._cluster.replace_if_unchanged(lease, {"/spec/holderIdentity": ""})

    async def _take(self) -> bool:
        now = clock.now().strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        ours = {"holderIdentity": self._me, "leaseDurationSeconds": self._seconds, "renewTime": now}
        lease = await self._cluster.get("Lease", self._namespace, self._name)
        spec = lease["spec"] if lease else None
        last, since = self._seen
        # A Lease that was deleted counts as it was last seen: its holder does not know yet.
        if spec and spec != last:
            last, since = self._seen = spec, monotonic()
        theirs = last and last.get("holderIdentity") not in (None, "", self._me)
        if last and theirs and monotonic() < since + last.get("leaseDurationSeconds", self._seconds):
            return False
        if lease:
            await self._cluster.replace_if_unchanged(lease, {"/spec": ours})
        else:
            await self._cluster.create("Lease", self._namespace, {"metadata": {"name": self._name}, "spec": ours})
        self._seen = ours, monotonic()
        return True
