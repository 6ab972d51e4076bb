"""Calls to the API server in raw JSON, because the client's typed models drop fields they do not know."""

import asyncio
import contextlib
import copy
import functools
import json
import random
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

import aiohttp
from pydantic_core import from_json

from twiceshy import metrics
from twiceshy.api.base import API_VERSION, FIELD_MANAGER, Json
from twiceshy.clients.cluster.credentials import Credentials, LoginError
from twiceshy.clock import monotonic
from twiceshy.state.kinds.object_registry import OBJECTS
from twiceshy.state.targets.target_registry import REVISIONS, TARGETS

TIMEOUT_SECONDS = 15
# How long one call waits in all for a server that sheds load.
_PATIENCE_SECONDS = 10
_CALLS_AT_ONCE = 24
_JSON_PATCH = "application/json-patch+json"
_PAGE = "250"
_ONLY_METADATA = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"
_ONE_METADATA = _ONLY_METADATA.replace("List", "")
_WATCH_SECONDS = 300

RESOURCES = {
    "Event": ("v1", "events"),
    "LimitRange": ("v1", "limitranges"),
    "Pod": ("v1", "pods"),
    "ResourceQuota": ("v1", "resourcequotas"),
    **{kind.name: (kind.api_version, kind.plural) for kind in (*TARGETS.values(), *REVISIONS.values())},
    **{kind.name: (kind.api_version, kind.plural) for kind in OBJECTS.values() if kind.plural},
    "ScaledObject": ("keda.sh/v1alpha1", "scaledobjects"),
    "VerticalPodAutoscaler": ("autoscaling.k8s.io/v1", "verticalpodautoscalers"),
    "Application": ("argoproj.io/v1alpha1", "applications"),
    "ApplicationSet": ("argoproj.io/v1alpha1", "applicationsets"),
    "Kustomization": ("kustomize.toolkit.fluxcd.io/v1", "kustomizations"),
    "HelmRelease": ("helm.toolkit.fluxcd.io/v2", "helmreleases"),
    "GitRepository": ("source.toolkit.fluxcd.io/v1", "gitrepositories"),
    "Lease": ("coordination.k8s.io/v1", "leases"),
    "Incident": (API_VERSION, "incidents"),
    "Remediation": (API_VERSION, "remediations"),
    "RemediationPolicy": (API_VERSION, "remediationpolicies"),
    "Checkpoint": (API_VERSION, "checkpoints"),
    "Suggestion": (API_VERSION, "suggestions"),
    "Pause": (API_VERSION, "pauses"),
    "ClusterPause": (API_VERSION, "clusterpauses"),
    "Namespace": ("v1", "namespaces"),
    "Node": ("v1", "nodes"),
    "Secret": ("v1", "secrets"),
    "PodDisruptionBudget": ("policy/v1", "poddisruptionbudgets"),
    "Role": ("rbac.authorization.k8s.io/v1", "roles"),
    "RoleBinding": ("rbac.authorization.k8s.io/v1", "rolebindings"),
    "ValidatingWebhookConfiguration": ("admissionregistration.k8s.io/v1", "validatingwebhookconfigurations"),
    "MutatingWebhookConfiguration": ("admissionregistration.k8s.io/v1", "mutatingwebhookconfigurations"),
    # Only the on-call tools and the sandbox use the rest. The operator needs no right to them.
    "CustomResourceDefinition": ("apiextensions.k8s.io/v1", "customresourcedefinitions"),
    "ValidatingAdmissionPolicy": ("admissionregistration.k8s.io/v1", "validatingadmissionpolicies"),
    "ValidatingAdmissionPolicyBinding": ("admissionregistration.k8s.io/v1", "validatingadmissionpolicybindings"),
    "SelfSubjectReview": ("authentication.k8s.io/v1", "selfsubjectreviews"),
    "SelfSubjectAccessReview": ("authorization.k8s.io/v1", "selfsubjectaccessreviews"),
    "ServiceAccount": ("v1", "serviceaccounts"),
    "SubjectAccessReview": ("authorization.k8s.io/v1", "subjectaccessreviews"),
}


class ApiError(Exception):
    """A refusal by the API server, or, with status 0, no answer from it."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status

    @property
    def conflict(self) -> bool:
        return self.status == 409

    @property
    def denied(self) -> bool:
        """Asking again would get the same answer."""
        return self.status in (400, 403, 405, 413, 422)

    @property
    def unserved(self) -> bool:
        """For a listing or a watch: the kind's CRD or the right to it is missing."""
        return self.denied or self.status == 404


@functools.lru_cache(4096)
def path_of(kind: str, namespace: str | None, name: str = "", subresource: str = "") -> str:
    version, plural = RESOURCES[kind]
    parts = ["namespaces", namespace] if namespace else []
    tail = "/".join(quote(part, safe="") for part in [*parts, plural, name, subresource] if part)
    return f"/{'apis' if '/' in version else 'api'}/{version}/{tail}"


class Request(NamedTuple):
    method: str
    target: str
    body: Any = None
    headers: dict[str, str] | None = None
    # Gets a good answer piece by piece, so that it is never held whole.
    take: Callable[[bytes], None] | None = None


class Answer(NamedTuple):
    status: int
    data: bytes
    retry_after: str


class Cluster:
    def __init__(
        self,
        credentials: Credentials,
        may_write: Callable[[], bool] = lambda: True,
        patience: float = _PATIENCE_SECONDS,
    ) -> None:
        self.credentials = credentials
        self._patience = patience
        self._may_write = may_write
        self._calls = asyncio.Semaphore(_CALLS_AT_ONCE)
        self._user: str | None = None

    def as_user(self, name: str) -> "Cluster":
        """Its calls have that user's name and rights, and no group's."""
        other = copy.copy(self)
        other._user = name
        return other

    def with_patience(self, seconds: float) -> "Cluster":
        other = copy.copy(self)
        other._patience = seconds
        return other

    async def close(self) -> None:
        await self.credentials.client.close()

    async def get(self, kind: str, namespace: str | None, name: str) -> Json | None:
        try:
            return await self._json("GET", path_of(kind, namespace, name))
        except ApiError as error:
            if error.status == 404:
                return None
            raise

    async def find(self, kind: str, namespace: str | None, **query: str) -> list[Json]:
        listed = await self._json("GET", path_of(kind, namespace), query=query)
        return [{**item, "kind": kind, "apiVersion": RESOURCES[kind][0]} for item in listed["items"]]

    async def each(
        self, kind: str, namespace: str | None, *, metadata_only: bool = False, **query: str
    ) -> AsyncIterator[Json]:
        """A page at a time, so that a large namespace is never held whole."""
        query, headers = {"limit": _PAGE, **query}, {"Accept": _ONLY_METADATA} if metadata_only else {}
        while True:
            page = await self._json("GET", path_of(kind, namespace), query=query, headers=headers)
            for item in page["items"] or []:
                yield {**item, "kind": kind, "apiVersion": RESOURCES[kind][0]}
            if not page["metadata"].get("continue"):
                return
            query["continue"] = page["metadata"]["continue"]

    async def each_served(self, kind: str, namespace: str | None, **options: Any) -> AsyncIterator[Json]:
        """As `each`, but a kind of workload that is optional counts as empty where it cannot be read."""
        with _unless_optional(kind):
            async for each in self.each(kind, namespace, **options):
                yield each

    async def get_served(self, kind: str, namespace: str | None, name: str) -> Json | None:
        with _unless_optional(kind):
            return await self.get(kind, namespace, name)
        return None

    async def discover(self, path: str) -> Json:
        return await self._json("GET", path)

    async def newest_version(self, kind: str, namespace: str | None) -> str:
        """From which `changes` misses nothing."""
        page = await self._json(
            "GET", path_of(kind, namespace), query={"limit": "1"}, headers={"Accept": _ONLY_METADATA}
        )
        return str(page["metadata"]["resourceVersion"])

    async def changes(
        self, kind: str, namespace: str | None, version: str, *, metadata_only: bool = True, **selectors: str
    ) -> AsyncIterator[tuple[Json | None, bool]]:
        """Yields None once the watch is open, then each written object and whether it is deleted. Raises ApiError."""
        url = self.credentials.server + path_of(kind, namespace)
        headers = {"Accept": _ONE_METADATA} if metadata_only else {}
        query = {"watch": "true", "allowWatchBookmarks": "true", "timeoutSeconds": str(_WATCH_SECONDS), **selectors}
        timeout, is_new = aiohttp.ClientTimeout(_WATCH_SECONDS + TIMEOUT_SECONDS, connect=TIMEOUT_SECONDS), True
        try:
            async with self.credentials.session() as session:
                while True:
                    params, began = query | {"resourceVersion": version}, monotonic()
                    async with session.get(url, params=params, headers=headers, timeout=timeout) as response:
                        if response.status >= 300:
                            raise ApiError(response.status, _message(await response.read()))
                        if is_new:
                            is_new = False
                            yield None, False
                        async for line in response.content:
                            event = from_json(line)
                            if event["type"] == "ERROR":
                                raise ApiError(event["object"].get("code", 0), event["object"].get("message", ""))
                            version = event["object"]["metadata"]["resourceVersion"]
                            if event["type"] != "BOOKMARK":
                                yield event["object"] | {"kind": kind}, event["type"] == "DELETED"
                    # A proxy may end each watch at once.
                    await asyncio.sleep(began + 1 - monotonic())
        except (aiohttp.ClientError, OSError, LoginError, ValueError) as error:
            raise ApiError(0, f"the watch of {kind} broke: {str(error) or 'timed out'}") from error

    async def create(self, kind: str, namespace: str | None, body: Json, *, dry_run: bool = False) -> Json:
        typed = {"apiVersion": RESOURCES[kind][0], "kind": kind, **body}
        return await self._json("POST", path_of(kind, namespace), typed, _writing(dry_run))

    async def merge(self, obj: Json, patch: Json, *, subresource: str = "", dry_run: bool = False) -> Json:
        return await self._patch(obj, patch, "application/merge-patch+json", subresource, dry_run)

    async def replace_if_unchanged(
        self, obj: Json, parts: dict[str, Any], *, subresource: str = "", dry_run: bool = False
    ) -> Json:
        """Set the parts, keyed by JSON pointer. A conflict if anyone wrote the object since it was read."""
        return await self._patch(obj, _conditional(obj, parts), _JSON_PATCH, subresource, dry_run)

    async def update_status(self, obj: Json, changed: Json, removed: Iterable[str]) -> Json:
        """Only these fields are sent, and only metadata comes back. A conflict if anyone wrote the object meanwhile."""
        meta, parts = obj["metadata"], {f"/status/{key}": value for key, value in changed.items()}
        patch = [*_conditional(obj, parts), *({"op": "remove", "path": f"/status/{key}"} for key in removed)]
        headers = {"Content-Type": _JSON_PATCH, "Accept": _ONE_METADATA}
        path = path_of(obj["kind"], meta.get("namespace"), meta["name"], "status")
        answer: Json = (await self._json("PATCH", path, patch, _writing(False), headers))["metadata"]
        return answer

    async def delete(self, obj: Json, *, if_unchanged: bool = False, **options: Any) -> None:
        meta = obj["metadata"]
        guard = {key: meta[key] for key in (["uid", "resourceVersion"] if if_unchanged else ["uid"])}
        try:
            path = path_of(obj["kind"], meta.get("namespace"), meta["name"])
            await self._call(Request("DELETE", path, {"preconditions": guard, **options}))
        except ApiError as error:
            if error.status != 404:
                raise

    async def logs(self, namespace: str, pod: str, take: Callable[[bytes], None], **query: str) -> None:
        await self._call(Request("GET", _target(path_of("Pod", namespace, pod, "log"), query), take=take))

    async def _patch(self, obj: Json, patch: Any, content_type: str, subresource: str, dry_run: bool) -> Json:
        meta = obj["metadata"]
        path = path_of(obj["kind"], meta.get("namespace"), meta["name"], subresource)
        return await self._json("PATCH", path, patch, _writing(dry_run), {"Content-Type": content_type})

    async def _json(
        self,
        method: str,
        path: str,
        body: Any = None,
        query: dict[str, str] | None = None,
        headers: dict[str, str] | None = None,
    ) -> Json:
        try:
            decoded: Json = from_json(await self._call(Request(method, _target(path, query), body, headers)))
        except ValueError as error:
            raise ApiError(0, "what answered is no API server, but perhaps a gateway's login page") from error
        return decoded

    async def _call(self, request: Request) -> bytes:
        give_up_at = monotonic() + self._patience
        answer = await self._send_patiently(request, give_up_at)
        if answer.status == 403 and "cannot " in _message(answer.data):
            # A server that has just started refuses everyone until it has read the roles. That is no lack of rights.
            if (await self._send_patiently(Request("GET", "/readyz"), give_up_at)).status >= 500:
                raise ApiError(0, "the API server is not ready")
            answer = await self._send_patiently(request, give_up_at)
        if answer.status < 300:
            return answer.data
        if answer.status == 401:
            self.credentials.expire()
        raise ApiError(answer.status, _message(answer.data))

    async def _send_patiently(self, request: Request, give_up_at: float) -> Answer:
        """A call that was shed with 429 was not carried out, so a write, too, is safe to send again."""
        while (answer := await self._send(request)).status == 429:
            pause = _pause(answer.retry_after)
            if monotonic() + pause > give_up_at:
                break
            await asyncio.sleep(pause)
        if answer.status in (401, 429) or answer.status >= 500:
            metrics.ERRORS.labels("kubernetes").inc()
        return answer

    async def _send(self, request: Request) -> Answer:
        url = self.credentials.server + request.target
        usual = {"Content-Type": "application/json", "User-Agent": FIELD_MANAGER}
        try:
            headers = usual | await self.credentials.headers(self._user) | (request.headers or {})
            async with asyncio.timeout(TIMEOUT_SECONDS), self._calls:
                if request.method != "GET" and not self._may_write():
                    raise ApiError(0, "this replica is not the leader, and writes nothing")
                sent = await self.credentials.client.call_api(request.method, url, headers, request.body)
                async with sent.response as response:
                    if request.take and response.status < 300:
                        async for piece in response.content.iter_any():
                            request.take(piece)
                    return Answer(response.status, await response.read(), response.headers.get("Retry-After", ""))
        except (aiohttp.ClientError, OSError, LoginError) as error:
            metrics.ERRORS.labels("kubernetes").inc()
            raise ApiError(0, f"no answer from the API server: {str(error) or 'timed out'}") from error


@contextlib.contextmanager
def _unless_optional(kind: str) -> Iterator[None]:
    try:
        yield
    except ApiError as error:
        if not (error.unserved and kind in TARGETS and TARGETS[kind].is_optional):
            raise


def _conditional(obj: Json, parts: dict[str, Any]) -> list[Json]:
    guarded = {"/metadata/resourceVersion": obj["metadata"]["resourceVersion"], **parts}
    return [{"op": "add", "path": pointer, "value": value} for pointer, value in guarded.items()]


def _target(path: str, query: dict[str, str] | None) -> str:
    return f"{path}?{_encoded(*query.items())}" if query else path


@functools.lru_cache(256)
def _encoded(*pairs: tuple[str, str]) -> str:
    return urlencode(pairs)


def _pause(retry_after: str) -> float:
    """The API server names whole seconds. A little is added, so that calls shed together do not return together."""
    return (float(retry_after) if retry_after.isdecimal() else 1) + random.uniform(0.05, 0.2)


def _writing(dry_run: bool) -> dict[str, str]:
    return {"fieldManager": FIELD_MANAGER, **({"dryRun": "All"} if dry_run else {})}


def _message(data: bytes) -> str:
    try:
        return str(json.loads(data)["message"])
    except (ValueError, KeyError, TypeError):
        return data.decode(errors="replace").strip()[:500]
