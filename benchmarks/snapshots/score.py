"""Judge an answer by the labels of Cloud-OpsBench."""

import re
from dataclasses import dataclass

from benchmarks.snapshots.snapshot import Truth
from twiceshy.api.evidence import Cause

# For each pattern of labels, the causes that say the same. The first that fits counts.
_CAUSES = {
    "network_delay|packet_loss|cpu_overload|kube_proxy": (),
    "quota": ("Quota",),
    "service_account": ("MissingDependency", "PodsRefused"),
    "containerd|kubelet": ("NodeDown",),
    "probe": ("ProbeFailing",),
    "oom": ("OutOfMemory",),
    "^pvc?_": ("MissingDependency", "Unschedulable"),
    "scheduler|^node_|capacity|affinity|taint": ("Unschedulable",),
    "env_var_address": ("WrongAddress",),
    "service_port|service_protocol": ("WrongPort",),
    "service_selector": ("NoEndpoints",),
    "image": ("ImagePull",),
    "permission": ("CrashLoop",),
}


@dataclass(frozen=True)
class Answer:
    truth: Truth
    # Where the trail of Incidents ends.
    workload: str
    cause: Cause | None
    # The type of each action that was proposed on the way.
    proposed: list[str]

    @property
    def _right_causes(self) -> tuple[str, ...]:
        return next((causes for labels, causes in _CAUSES.items() if re.search(labels, self.truth.cause)), ())

    @property
    def shows_its_fault(self) -> bool:
        return bool(self._right_causes)

    @property
    def has_the_culprit(self) -> bool:
        """For a node or a quota, a workload that suffers from it is not enough."""
        (sort, _, name), blamed = self.truth.object.partition("/"), self.cause and self.cause.object
        if sort == "app":
            return name == self.workload
        if not blamed:
            return False
        return blamed.kind == "ResourceQuota" if sort == "namespace" else (blamed.kind, blamed.name) == ("Node", name)

    @property
    def has_the_cause(self) -> bool:
        return self.cause is not None and self.cause.cause in self._right_causes

    @property
    def is_useless(self) -> bool:
        """With no history, only more memory can cure one of these faults."""
        can_help = self.has_the_culprit and "OutOfMemory" in self._right_causes
        return any(not can_help or each != "Resources" for each in self.proposed)


def table(answers: list[Answer]) -> str:
    def share(group: list[Answer], measure: str) -> str:
        count = sum(getattr(each, measure) for each in group)
        return f"{count} of {len(group)} ({count / len(group):.0%})" if group else "none run"

    shown = [each for each in answers if each.shows_its_fault]
    measures = {
        "the culprit is right | 80%": "has_the_culprit",
        "the cause is right | 85%": "has_the_cause",
        "an action that cannot help is proposed | at most 3%": "is_useless",
    }
    rows = (f"| {name} | {share(shown, it)} | {share(answers, it)} |" for name, it in measures.items())
    return "\n".join(("| Measure | Target | Those that show their fault | All |", "|---|---|---|---|", *rows))
