"""An alert as Prometheus has it, and which of its labels come from the series that its rule reads."""

import re
from dataclasses import dataclass

from twiceshy.api.base import Json
from twiceshy.clients.prometheus.narrowing import ANY_POD, OUTCOME_LABEL, Labels

# Whoever evaluates a rule adds these. The second is vmalert's.
_OF_THE_EVALUATOR = ("alertname", "alertgroup")
_POD_LABELS = ("pod", "exported_pod", "pod_name", "kubernetes_pod_name", "k8s_pod_name", "k8s.pod.name")
# A fix replaces pods, and with them these. Dots are read as underscores.
_PASSING = re.compile(
    r"(exported_)?(instance|uid|id|node|image|pod_ip|replicaset"
    r"|(.*_)?(version|revision|template_hash|revision_hash|instance_id))"
    r"|container_(id|image_\w+)|k8s_(pod_(uid|ip|start_time)|node_(name|uid)|replicaset_\w+)|host_name|helm_sh_chart"
)
# A template that gives one label of the series, perhaps with text around it.
_COPY = re.compile(
    r"(?P<before>[^{}]*)\{\{-?\s*"
    r'(?:(?:\$labels|\.Labels)\.(?P<name>\w+)|index\s+(?:\$labels|\.Labels)\s+"(?P<quoted>[^"]+)")'
    r"\s*-?\}\}(?P<after>[^{}]*)"
)


@dataclass(frozen=True)
class Firing:
    rule: Json
    labels: Labels

    @property
    def set_by_rule(self) -> Labels:
        return dict(self.rule.get("labels") or {})

    @property
    def external(self) -> Labels:
        """Thanos adds a server's external labels to its rules and its series, but not to the alerts that it lists."""
        return {
            name: value for name, value in self.set_by_rule.items() if name not in self.labels and "{{" not in value
        }

    @property
    def certain(self) -> Labels:
        """Those that the result of its expression has, and that outlast a fix."""
        added = {*_OF_THE_EVALUATOR, *self.set_by_rule, *(f"exported_{name}" for name in self._displaced)}
        found = {name: value for name, value in self.labels.items() if name not in added}
        for name, template in self.set_by_rule.items():
            copy, value = _COPY.fullmatch(template), self.labels.get(name, "")
            if copy and (own := value.removeprefix(copy["before"]).removesuffix(copy["after"])):
                found.setdefault(copy["name"] or copy["quoted"], own)
        # cAdvisor's `name` is a container's id.
        kept = {name: value for name, value in _lasting(found).items() if name != "name" or "id" not in self.labels}
        # Beside exported labels, `pod` is that of a proxy or an exporter.
        is_relayed = "exported_pod" in found or "exported_namespace" in found
        return kept | {name: ANY_POD for name in (("exported_pod",) if is_relayed else _POD_LABELS) if name in found}

    @property
    def doubtful(self) -> Labels:
        """Those that its rule sets. Only the series can say if they have them too."""
        found = {name: self.labels.get(name, value) for name, value in self.set_by_rule.items()}
        for name, value in self._displaced.items():
            found |= {name: value, f"exported_{name}": value}
        certain = self.certain
        return {name: value for name, value in may_name_series(found).items() if name not in certain}

    @property
    def _displaced(self) -> Labels:
        """Where a rule sets a label that the series have too, vmalert keeps theirs as `exported_NAME`."""
        names = self.set_by_rule if "alertgroup" in self.labels else ()
        return {name: value for name in names if (value := self.labels.get(f"exported_{name}"))}


def _lasting(labels: Labels) -> Labels:
    return {
        name: value
        for name, value in labels.items()
        if name not in _POD_LABELS and not _PASSING.fullmatch(name.replace(".", "_"))
    }


def may_name_series(set_by_rule: Labels) -> Labels:
    """A rule's severity or outcome is its own, also where the series have a label of that name."""
    return {
        name: value
        for name, value in _lasting(set_by_rule).items()
        if value and "{{" not in value and name != "severity" and not OUTCOME_LABEL.search(name)
    }


def firing(rules: list[Json], labels: Labels) -> list[Firing]:
    """The closest first. Alertmanager has the labels that Prometheus has, and its external ones too."""
    found = (
        Firing(rule, each["labels"])
        for rule in rules
        if rule.get("type") == "alerting" and rule["name"] == labels.get("alertname")
        for each in rule.get("alerts") or ()
        if each["labels"].items() <= labels.items()
    )
    same_server = (it for it in found if all(labels.get(name, value) == value for name, value in it.external.items()))
    return sorted(same_server, key=lambda each: -len(each.labels))
