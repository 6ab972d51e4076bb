"""What an alert's labels name."""

import re
from dataclasses import dataclass

from twiceshy.state.autoscalers import HPA
from twiceshy.state.targets.target_registry import POD_OWNERS, TARGETS

KINDS: tuple[str, ...] = tuple(TARGETS)
# Stands for a Service, or else for a workload with that name or label.
SERVICE = "Service"
_NAME = re.compile(r"[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?")
_NAMESPACE_LABELS = (
    *("exported_namespace", "destination_workload_namespace", "namespace", "kubernetes_namespace", "kube_namespace"),
    *("k8s_namespace_name", "k8s.namespace.name", "destination_service_namespace", "service_namespace"),
    "service.namespace",
)
_SERVICE_LABELS = (
    *("service", "service_name", "service.name", "kubernetes_name", "destination_service_name", "sloth_service"),
    *("app_kubernetes_io_name", "app", "job"),
)
# An alert about a node, a database or a probe carries the name of what measured it.
_MEASURES_OTHERS = re.compile(
    r"exporter|kube-state-metrics|kubelet|cadvisor|blackbox|pushgateway|collector|^kubernetes"
)

Reference = tuple[str, str]


@dataclass(frozen=True)
class AlertLabels:
    """An empty field stands for the usual labels."""

    services: tuple[str, ...] = ()
    namespaces: tuple[str, ...] = ()

    @property
    def namespace_labels(self) -> tuple[str, ...]:
        return self.namespaces or _NAMESPACE_LABELS

    def namespace_of(self, labels: dict[str, str]) -> str | None:
        # OpenTelemetry and a PodMonitor both name a job NAMESPACE/NAME.
        in_job = labels.get("job", "").rpartition("/")[0]
        name = next(filter(None, map(labels.get, self.namespace_labels)), "" if self.namespaces else in_job)
        return name if _NAME.fullmatch(name) else None

    def references(self, labels: dict[str, str]) -> tuple[Reference, ...]:
        """Gives the kind and name of each object that the labels name, best first."""

        def named(kind: str, *keys: str) -> list[Reference]:
            spellings = (*keys, *(f"exported_{key}" for key in keys))
            return [(kind, labels[key]) for key in spellings if labels.get(key)]

        typed = [kind for kind in KINDS if kind.lower() == labels.get("workload_type", kind).lower()]
        found = [each for kind in KINDS for each in named(kind, _label_of(kind), *_in_open_telemetry(kind))]
        found += [each for kind in typed for each in named(kind, "workload", "destination_workload")]
        found += named(HPA, "horizontalpodautoscaler", "hpa")
        found += [each for kind in POD_OWNERS if kind not in KINDS for each in named(kind, kind.lower())]
        # Beside any of those, or beside exported_*, `pod` is the exporter's own.
        exporter = found or "exported_namespace" in labels or _names_an_exporter(labels)
        spellings = ("exported_pod", *(() if exporter else ("pod", "kubernetes_pod_name", *_in_open_telemetry("Pod"))))
        found += [("Pod", labels[key]) for key in spellings if labels.get(key)][:1]
        found += [(SERVICE, name) for name in self._services(labels)]
        return tuple(dict.fromkeys((kind, name) for kind, name in found if _NAME.fullmatch(name)))

    def _services(self, labels: dict[str, str]) -> list[str]:
        keys = self.services or _SERVICE_LABELS
        is_relayed = "exported_namespace" in labels and not self.services
        spellings = (*(f"exported_{key}" for key in keys), *(() if is_relayed else keys))
        names = (labels[key].rpartition("/")[2] for key in spellings if labels.get(key))
        return [name for name in names if not _MEASURES_OTHERS.search(name)]


def _label_of(kind: str) -> str:
    """Prometheus has its own use for `job`."""
    return "job_name" if kind == "Job" else kind.lower()


def _in_open_telemetry(kind: str) -> tuple[str, str]:
    return f"k8s_{kind.lower()}_name", f"k8s.{kind.lower()}.name"


def _names_an_exporter(labels: dict[str, str]) -> bool:
    """An alert about a node or a database carries the pod that measured it. One from these jobs is about the pod."""
    pod, about_pods = labels.get("pod", ""), labels.get("job") in ("kube-state-metrics", "kubelet")
    return "kube-state-metrics" in pod or ("exporter" in pod and not about_pods)
