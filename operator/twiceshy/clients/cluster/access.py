"""Ask the API server who the caller is, and what someone may do."""

from typing import NamedTuple

from twiceshy.api.base import GROUP, Json
from twiceshy.clients.cluster.api import Cluster


class Right(NamedTuple):
    verb: str
    resource: str
    group: str = GROUP

    def __str__(self) -> str:
        return f"{self.verb} {self.resource}"


APPROVE = Right("approve", "remediations")


async def own_name(cluster: Cluster) -> str:
    return str((await cluster.create("SelfSubjectReview", None, {}))["status"]["userInfo"]["username"])


async def may(cluster: Cluster, right: Right, namespace: str | None, service_account: str | None = None) -> bool:
    """The caller, or the service account NAMESPACE:NAME. With no namespace, in all."""
    resource, _, subresource = right.resource.partition("/")
    asked = {"verb": right.verb, "group": right.group, "resource": resource, "subresource": subresource}
    spec: Json = {"resourceAttributes": {**asked, "namespace": namespace or ""}}
    if service_account:
        home = service_account.partition(":")[0]
        groups = ["system:serviceaccounts", f"system:serviceaccounts:{home}", "system:authenticated"]
        spec |= {"user": f"system:serviceaccount:{service_account}", "groups": groups}
    kind = "SubjectAccessReview" if service_account else "SelfSubjectAccessReview"
    return bool((await cluster.create(kind, None, {"spec": spec}))["status"]["allowed"])
