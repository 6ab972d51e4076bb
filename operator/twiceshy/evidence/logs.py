"""Reduce pods' error lines to masked patterns with counts."""

import asyncio
import re
from collections import Counter
from collections.abc import Callable, Iterable

from twiceshy.cluster.api import ApiError, Cluster
from twiceshy.evidence.log_tail import LONGEST_LINE, read_tail
from twiceshy.model.evidence import LogPattern
from twiceshy.model.masking import mask_known
from twiceshy.workload.live import Live
from twiceshy.workload.pods import container_statuses, is_ready

_PODS = 3
_GAPS = 4

_ERROR = re.compile(
    r"error|exception|\b(err|fatal|panic|crit(ical)?|severe|warn(ing)?|fail(s|ed|ure|ing)?|refused|denied|timed? ?out"
    r"|cannot|could not|unable|exhausted|too many|out of memory|deadlock|stuck|stalled)\b|^[EFW]\d{4} ",
    re.IGNORECASE,
)
_ROUTINE = re.compile(r"""^\W*(?:[\d:.,/TZ+ -]+\W*)?(info|debug|trace)\b|\blevel\W{1,4}(info|debug|trace)\b""", re.I)
_VARIABLE_PARTS = [
    (re.compile(pattern), placeholder)
    for pattern, placeholder in (
        (r"\x1b\[[\d;]*m", ""),
        (r"\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d([.,]\d+)?(Z|[+-]\d\d:?\d\d)?", ""),
        (r"[\w.+-]{1,64}@[\w-]+\.[\w.-]+", "<email>"),
        (r"\b\d{1,3}(\.\d{1,3}){3}(:\d+)?\b", "<ip>"),
        (r"\b(?=[\w-]*\d)(?=[\w-]*[a-zA-Z])[\w-]{8,}\b", "<id>"),
        (r"\d+([.,]\d+)*", "<n>"),
        (r"\s+", " "),
    )
]


def patterns(logs: Iterable[str], secrets: list[str], workload: str) -> list[LogPattern]:
    # The same fault on another workload should give the same pattern.
    own_name = re.compile(rf"(?<![\w-]){re.escape(workload)}(-[a-z0-9]+-[a-z0-9]{{5}})?(?![\w-])")
    counts: Counter[str] = Counter()
    for log in logs:
        for line in log.splitlines():
            if _ERROR.search(line[:LONGEST_LINE]) and not _ROUTINE.search(line[:200]):
                line = own_name.sub("<workload>", mask_known(line[:LONGEST_LINE], secrets))
                for variable, placeholder in _VARIABLE_PARTS:
                    line = variable.sub(placeholder, line)
                counts[line.strip()[:250]] += 1
    return [LogPattern(pattern=pattern, count=count) for pattern, count in counts.most_common(16)]


async def read_logs(cluster: Cluster, live: Live, note_gap: Callable[[str], None]) -> list[LogPattern]:
    """Raises ApiError if no log could be read. What is missing besides goes to `note_gap`."""
    worst_first = sorted(
        live.pods,
        key=lambda pod: (is_ready(pod), -sum(each.get("restartCount", 0) for each in container_statuses(pod))),
    )
    calls = []
    for pod in worst_first[:_PODS]:
        for container in container_statuses(pod):
            place = live.namespace, pod["metadata"]["name"], container["name"]
            if "waiting" not in container.get("state", {}):
                calls.append(read_tail(cluster, *place, previous=False))
            if "terminated" in container.get("lastState", {}):
                calls.append(read_tail(cluster, *place, previous=True))
    tails = await asyncio.gather(*calls)
    if tails and all(tail.problem and not tail.text for tail in tails):
        raise ApiError(0, str(tails[0].problem))
    gaps = [f"{tail.source}: {tail.problem}" for tail in tails if tail.problem]
    for gap in gaps[:_GAPS]:
        note_gap(gap)
    if gaps[_GAPS:]:
        note_gap(f"{len(gaps) - _GAPS} more logs were not read in full")
    return await asyncio.to_thread(patterns, [tail.text for tail in tails], live.secrets(), live.target.name)
