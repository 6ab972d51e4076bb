"""Read a part of one container's log, keeping only the start of each line."""

import asyncio
from dataclasses import dataclass

from twiceshy.clients.cluster.api import ApiError, Cluster

LONGEST_LINE = 16_000
# The kubelet cuts the newest lines off at this limit. It counts each 16 KiB of a long line as a line, so 300 fit.
MAX_BYTES = 8 * 2**20
LATEST = {"tailLines": "300", "sinceSeconds": "900", "limitBytes": str(MAX_BYTES)}
PREVIOUS = {**LATEST, "previous": "true"}
# The latest lines of a busy container do not reach back to when it was healthy.
OLDEST = {"sinceSeconds": "3600", "limitBytes": str(2**17)}
# Less than all evidence gets, so that one slow node does not cost the logs of the others.
_DEADLINE_SECONDS = 6
# What the kubelet sends as the log, with status 200, once a container has been cleaned away.
_GONE = "unable to retrieve container logs for "


@dataclass(frozen=True)
class Tail:
    source: str
    text: str
    # What is missing from the text, and why.
    problem: str | None


class _LineStarts:
    def __init__(self) -> None:
        # One byte more than is used, which shows that a line was cut.
        self.lines = [b""]
        self.size = 0

    def take(self, piece: bytes) -> None:
        self.size += len(piece)
        self.lines[-1:] = [line[: LONGEST_LINE + 1] for line in (self.lines[-1] + piece).split(b"\n")]

    def missing(self) -> str | None:
        if self.size >= MAX_BYTES:
            return f"reading stopped after {MAX_BYTES // 2**20} MiB, before the newest lines"
        if long := sum(len(line) > LONGEST_LINE for line in self.lines):
            return f"only the first {LONGEST_LINE} bytes of a line are read, and {long} had more"
        return None


async def read_tail(cluster: Cluster, namespace: str, pod: str, container: str, part: dict[str, str]) -> Tail:
    source = f"the {'previous ' if part is PREVIOUS else ''}log of {pod}/{container}"
    starts, query = _LineStarts(), {**part, "container": container, "timestamps": "true"}
    try:
        async with asyncio.timeout(_DEADLINE_SECONDS):
            await cluster.logs(namespace, pod, starts.take, **query)
        problem = starts.missing()
    except TimeoutError:
        problem = f"no whole answer within {_DEADLINE_SECONDS}s"
    except ApiError as error:
        problem = str(error)
    text = b"\n".join(starts.lines).decode(errors="replace")
    if text.startswith(_GONE):
        return Tail(source, "", "the node no longer has it")
    return Tail(source, text, problem)
