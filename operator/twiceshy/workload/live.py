"""A workload and what belongs to it, as read at one moment."""

from dataclasses import dataclass, field

from twiceshy.model.base import Json
from twiceshy.model.masking import secrets_in
from twiceshy.model.resource import PinnedTarget
from twiceshy.workload.history import Revision
from twiceshy.workload.templates import literal_env, template_of


@dataclass(frozen=True)
class Live:
    workload: Json
    # Newest first.
    revisions: list[Revision] = field(default_factory=list)
    # Those that are not being deleted.
    pods: list[Json] = field(default_factory=list)
    # Those that exist, of the ones that the workload or one of its revisions names.
    config_maps: dict[str, Json] = field(default_factory=dict)

    @property
    def target(self) -> PinnedTarget:
        meta = self.workload["metadata"]
        return PinnedTarget(kind=self.workload["kind"], name=meta["name"], uid=meta["uid"])

    @property
    def namespace(self) -> str:
        return str(self.workload["metadata"]["namespace"])

    @property
    def labels(self) -> dict[str, str]:
        return dict(self.workload["metadata"].get("labels", {}))

    @property
    def template(self) -> Json:
        return template_of(self.workload)

    @property
    def wanted_pods(self) -> int:
        if self.workload["kind"] == "DaemonSet":
            return int(self.workload.get("status", {}).get("desiredNumberScheduled", 0))
        return int(self.workload["spec"].get("replicas", 1))

    def object(self, kind: str, name: str) -> Json | None:
        return self.config_maps.get(name) if kind == "ConfigMap" else self.workload

    def secrets(self) -> list[str]:
        templates = [self.template, *(revision.template for revision in self.revisions)]
        settings = [variable for template in templates for variable in literal_env(template)]
        settings += [item for config_map in self.config_maps.values() for item in config_map.get("data", {}).items()]
        return secrets_in(settings)


@dataclass(frozen=True)
class Surroundings:
    """The rest of the namespace, as far as a plan depends on it."""

    # The other workloads, CronJobs and pods that might share a ConfigMap.
    neighbours: list[Json] = field(default_factory=list)
    quotas: list[Json] = field(default_factory=list)
