"""Which other workloads one calls, as far as its settings and its error lines name them."""

import re
from collections.abc import Iterable

from twiceshy.model.evidence import LogPattern
from twiceshy.workload.live import Live
from twiceshy.workload.templates import containers, literal_env


def names_mentioned(live: Live, logs: Iterable[LogPattern]) -> frozenset[str]:
    """Every word that could be the name of a workload or of its Service."""
    texts = [
        *(value for _, value in literal_env(live.template)),
        *(word for each in containers(live.template["spec"]) for word in each.get("args", [])),
        *(value for each in live.contents.values() for value in each.values.values()),
        *(line.pattern for line in logs),
    ]
    return frozenset(re.findall(r"[a-z0-9](?:[a-z0-9-]*[a-z0-9])?", " ".join(texts))) - {live.target.name}
