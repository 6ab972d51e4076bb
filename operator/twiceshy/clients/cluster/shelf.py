"""A small store of texts that outlasts the operator's process, and every namespace but its own.

It is kept in the annotations of Leases, which the operator may write already. It may neither list nor delete them, so
their names are fixed. Only the leader writes, and each write sets one annotation, so no write needs a condition.
"""

import asyncio
from collections.abc import Callable, Mapping

import structlog

from twiceshy.clients.cluster.api import ApiError, Cluster
from twiceshy.clock import monotonic

LEASES = 16
# The API server takes 256 KiB of annotations on one object.
LEASE_BYTES = 240 * 1024
_MAX_UNSTORED = 256
_RETRY_SECONDS = 60
_PREFIX = "twiceshy.io/owed-"


class Shelf:
    """A text for which the Leases have no room, or the operator no right, is kept for as long as this process leads."""

    def __init__(self, place: tuple[str, str] | None = None, term: Callable[[], int] = lambda: 0) -> None:
        """`place` is the Leases' namespace and the start of their names. `term` changes when another may have led."""
        self._namespace, self._name = place or ("", "")
        self._leases = range(LEASES if place else 0)
        self._term = term
        self._read_in: int | None = None
        self._is_in_doubt = False
        self._was_refused, self._retry_at = False, 0.0
        self._writing: str | None = None
        self._texts: dict[str, str] = {}
        # Each entry has the sizes of the texts in one Lease.
        self._sizes: list[dict[str, int]] = []
        self._unstored: dict[str, str] = {}
        self._turn = asyncio.Lock()

    async def read(self, cluster: Cluster) -> Mapping[str, str]:
        """Now and then, it also tries again what was refused. A server that has just started refuses everything."""
        async with self._turn:
            if tries_again := (self._was_refused or self._unstored) and monotonic() >= self._retry_at:
                self._is_in_doubt, self._retry_at = True, monotonic() + _RETRY_SECONDS
            await self._catch_up(cluster)
            for key, text in list(self._unstored.items()) if tries_again else ():
                if await self._put(cluster, key, text):
                    break
            return self._texts | self._unstored

    async def change(self, cluster: Cluster, key: str, changed: Callable[[str | None], str | None]) -> None:
        """None stands for no text. It costs no call if the text stays as it is. Raises ApiError."""
        if self._is_current() and key != self._writing and changed(self._text(key)) == self._text(key):
            return
        async with self._turn:
            await self._catch_up(cluster)
            if (text := changed(self._text(key))) != self._text(key):
                await self._put(cluster, key, text)

    async def _put(self, cluster: Cluster, key: str, text: str | None) -> str | None:
        self._writing = key
        try:
            problem = await self._store(cluster, key, text)
        except BaseException:
            # The write may have been carried out all the same.
            self._is_in_doubt = True
            raise
        finally:
            self._writing = None
        if problem and not self._unstored:
            structlog.get_logger().warning("what a deleted Incident owes would be lost at a restart", why=problem)
        self._unstored.pop(key, None)
        if problem and text and len(self._unstored) < _MAX_UNSTORED:
            self._unstored[key] = text
        if not text:
            self._texts.pop(key, None)
        return problem

    def _text(self, key: str) -> str | None:
        return self._unstored.get(key) or self._texts.get(key)

    def _is_current(self) -> bool:
        return self._read_in == self._term() and not self._is_in_doubt

    async def _catch_up(self, cluster: Cluster) -> None:
        if self._is_current():
            return
        term, self._was_refused = self._term(), False
        found = await asyncio.gather(*(self._texts_in(cluster, number) for number in self._leases))
        self._texts = {key: text for texts in found for key, text in texts.items()}
        self._sizes = [{key: _size(key, text) for key, text in texts.items()} for texts in found]
        self._unstored = self._unstored if term == self._read_in else {}
        self._read_in, self._is_in_doubt = term, False

    async def _texts_in(self, cluster: Cluster, number: int) -> dict[str, str]:
        try:
            lease = await cluster.get("Lease", self._namespace, f"{self._name}-{number}")
        except ApiError as error:
            if not error.denied:
                raise
            self._was_refused = True
            return {}
        notes = lease["metadata"].get("annotations", {}) if lease else {}
        return {key.removeprefix(_PREFIX): text for key, text in notes.items() if key.startswith(_PREFIX)}

    async def _store(self, cluster: Cluster, key: str, text: str | None) -> str | None:
        """Says why if it cannot. A text that outgrows its Lease is in the next before it leaves the first."""
        holding, chosen = [number for number in self._leases if key in self._sizes[number]], None
        try:
            if text:
                chosen = next((each for each in (*holding, *self._leases) if self._fits(each, key, text)), None)
                if chosen is None:
                    return f"the Leases {self._namespace}/{self._name}-* are full"
                await self._write(cluster, chosen, key, text)
                self._texts[key] = text
            for number in (each for each in holding if each != chosen):
                await self._write(cluster, number, key, None)
        except ApiError as error:
            if not error.denied and error.status != 404:
                raise
            return f"the Leases {self._namespace}/{self._name}-* cannot be written: {error}"
        return None

    def _fits(self, number: int, key: str, text: str) -> bool:
        sizes = self._sizes[number]
        return sum(sizes.values()) - sizes.get(key, 0) + _size(key, text) <= LEASE_BYTES

    async def _write(self, cluster: Cluster, number: int, key: str, text: str | None) -> None:
        name, notes = f"{self._name}-{number}", {"annotations": {_PREFIX + key: text}}
        lease = {"kind": "Lease", "metadata": {"namespace": self._namespace, "name": name}}
        try:
            await cluster.merge(lease, {"metadata": notes})
        except ApiError as error:
            if error.status != 404:
                raise
            if text:
                await cluster.create("Lease", self._namespace, {"metadata": {"name": name, **notes}, "spec": {}})
        self._sizes[number].pop(key, None)
        if text:
            self._sizes[number][key] = _size(key, text)


def _size(key: str, text: str) -> int:
    return len(_PREFIX) + len(key) + len(text.encode())
