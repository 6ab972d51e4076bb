"""Which logs are read, and what is said of those that were not read in full."""

import asyncio

import pytest

from twiceshy.clients.cluster.api import ApiError
from twiceshy.evidence.log_tail import MAX_BYTES
from twiceshy.evidence.logs import read_logs
from twiceshy.state.live import Live


class Node:
    def __init__(self, logs):
        self._logs = logs

    async def logs(self, _namespace, _pod, take, **query):
        log = self._logs[query["container"]]
        if isinstance(log, Exception):
            raise log
        for start in range(0, min(len(log), int(query["limitBytes"])), 4096):
            take(log[start : start + 4096])


async def no_services():
    return {}


def read(**logs):
    first, *others = ({"name": name, "state": {"running": {}}} for name in logs)
    pod = {
        "metadata": {"name": "web-0", "creationTimestamp": "2026-06-01T00:00:00Z"},
        "status": {"initContainerStatuses": [first], "containerStatuses": others},
    }
    workload = {"kind": "StatefulSet", "metadata": {"name": "web", "namespace": "shop", "uid": "1"}}
    workload["spec"] = {"template": {"spec": {"containers": []}}}
    gaps = []
    found = asyncio.run(read_logs(Node(logs), Live(workload, pods=[pod]), no_services(), gaps.append))
    return [each.text for stream in found for each in stream.troubles], gaps


def test_init_containers_are_read_too_and_a_whole_log_leaves_no_gap():
    assert read(proxy=b"ERROR no route\n", app=b"ERROR no pool") == (["ERROR no route", "ERROR no pool"], [])


@pytest.mark.parametrize(
    ("log", "found", "gap"),
    [
        (b"x" * 3_000_000 + b"\nERROR after\n", ["ERROR after"], "and 1 had more"),
        (b"ERROR before\n" + b"x" * MAX_BYTES + b"\nERROR after\n", ["ERROR before"], "stopped after 8 MiB"),
        (ApiError(500, "the node is down"), [], "the node is down"),
        (b"unable to retrieve container logs for containerd://abc", [], "no longer has it"),
    ],
    ids=["long line", "over the limit", "failed", "cleaned away"],
)
def test_what_is_missing_of_one_log_is_a_gap(log, found, gap):
    patterns, (said,) = read(proxy=b"", app=log)
    assert patterns == found
    assert said.startswith("the log of web-0/app: ")
    assert gap in said


def test_reading_no_log_at_all_is_an_error():
    with pytest.raises(ApiError, match="forbidden"):
        read(app=ApiError(403, "forbidden"))
