"""Reduce pods' error lines to masked patterns with counts."""

import asyncio
import re
from collections import Counter
from collections.abc import Iterable

from twiceshy.cluster.api import ApiError, Cluster
from twiceshy.model.evidence import LogPattern
from twiceshy.model.masking import mask_known
from twiceshy.workload.live import Live
from twiceshy.workload.pods import container_statuses, is_ready

_PODS = 3
_LIMITS = {"tailLines": "300", "limitBytes": "262144"}
_RECENT = {"sinceSeconds": "900"}
_LONGEST_LINE = 2000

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
            if _ERROR.search(line[:_LONGEST_LINE]) and not _ROUTINE.search(line[:200]):
                line = own_name.sub("<workload>", mask_known(line[:_LONGEST_LINE], secrets))
                for variable, placeholder in _VARIABLE_PARTS:
                    line = variable.sub(placeholder, line)
                counts[line.strip()[:250]] += 1
    return [LogPattern(pattern=pattern, count=count) for pattern, count in counts.most_common(16)]


async def read_logs(cluster: Cluster, live: Live) -> list[LogPattern]:
    worst_first = sorted(
        live.pods,
        key=lambda pod: (is_ready(pod), -sum(each.get("restartCount", 0) for each in container_statuses(pod))),
    )
    calls = []
    for pod in worst_first[:_PODS]:
        for container in container_statuses(pod):
            query = {"container": container["name"], **_LIMITS, **_RECENT}
            if "waiting" not in container.get("state", {}):
                calls.append(cluster.logs(live.namespace, pod["metadata"]["name"], **query))
            if "terminated" in container.get("lastState", {}):
                calls.append(cluster.logs(live.namespace, pod["metadata"]["name"], previous="true", **query))
    answers = await asyncio.gather(*calls, return_exceptions=True)
    logs = [answer for answer in answers if isinstance(answer, str)]
    # One pod's log may have gone with the pod. Not being able to read any is worth saying.
    if failures := [answer for answer in answers if isinstance(answer, ApiError) and not logs]:
        raise failures[0]
    return await asyncio.to_thread(patterns, logs, live.secrets(), live.target.name)
