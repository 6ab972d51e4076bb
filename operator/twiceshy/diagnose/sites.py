"""One namespace, as the index outlines it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from twiceshy.api.base import Json
from twiceshy.api.evidence import NearbyChange
from twiceshy.api.resource import ObjectRef, Place, Ref
from twiceshy.diagnose.network_policies import End
from twiceshy.state.kinds.service import selector_of
from twiceshy.state.templates import pod_labels


@dataclass(frozen=True)
class Site:
    name: str
    # None if they cannot be read.
    services: Mapping[str, Json] | None
    workloads: Sequence[Json] = ()
    policies: Sequence[Json] = ()
    labels: dict[str, str] | None = None
    # Of Services and NetworkPolicies, in the last hour.
    changes: Mapping[Ref, NearbyChange] = field(default_factory=dict)
    # Gives the workloads, as Kind/name, in whose history a Service is.
    holders: Callable[[str], list[str]] = lambda _: []

    def behind(self, service: Json) -> list[Json]:
        selector = selector_of(service).items()
        return [each for each in self.workloads if selector <= pod_labels(each).items()] if selector else []

    def once_behind(self, service: str) -> list[Json]:
        """The workloads that a Service was for, by their history or else by their name."""
        held = self.holders(service)
        known = [each for each in self.workloads if str(Ref.of(each)) in held] if held else []
        return known or [each for each in self.workloads if each["metadata"]["name"] == service]

    def place_of(self, workload: Json) -> Place:
        return Place(kind=workload["kind"], namespace=self.name, name=workload["metadata"]["name"])

    def object(self, kind: str, name: str) -> ObjectRef:
        return ObjectRef(kind=kind, namespace=self.name, name=name)

    def end(self, labels: dict[str, str]) -> End:
        return End(self.name, self.labels, labels)
