"""A blocking client of the sandbox's API server, for the demo, the tests and the drills."""

import contextlib
import json
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import requests
import tenacity

from twiceshy.api.base import Json
from twiceshy.clients.cluster.api import ApiError, path_of
from twiceshy.sandbox.control_plane import ControlPlane
from twiceshy.sandbox.failure import SandboxError
from twiceshy.state.pods import is_ready

_Found = TypeVar("_Found")


def until(
    look: Callable[[], _Found | None], what: str | Callable[[], str], seconds: float = 90, every: float = 0.2
) -> _Found:
    """Wait until `look` gives something true, and return it."""
    found = tenacity.Retrying(
        stop=tenacity.stop_after_delay(seconds),
        wait=tenacity.wait_fixed(every),
        retry=tenacity.retry_if_result(lambda result: not result),
        retry_error_callback=lambda _: None,
    )(look)
    if not found:
        raise SandboxError(f"waited {seconds:g}s in vain for {what if isinstance(what, str) else what()}")
    return found


class Client:
    """An administrator in one namespace, or with `user`, whoever that is."""

    def __init__(self, plane: ControlPlane, namespace: str, user: str | None = None) -> None:
        self.namespace = namespace
        self._url = plane.url
        self._session = requests.Session()
        self._session.trust_env = False
        self._session.verify, self._session.cert = str(plane.ca_file), str(plane.admin_pem)
        self._session.headers.update({"User-Agent": "kubectl", **({"Impersonate-User": user} if user else {})})

    def get(self, kind: str, name: str) -> Json:
        return self._call("GET", path_of(kind, self.namespace, name))

    def find(self, kind: str, **query: str) -> list[Json]:
        return list(self._call("GET", path_of(kind, self.namespace), params=query)["items"])

    @contextlib.contextmanager
    def watching(self, kind: str, patience: float = 120) -> Iterator[Iterator[Json]]:
        """Each object as it changes from now on. Raises TimeoutError after a silence of `patience` seconds."""
        path = path_of(kind, self.namespace)
        version = self._call("GET", path, params={"limit": "1"})["metadata"]["resourceVersion"]
        query = {"watch": "true", "resourceVersion": version}
        try:
            with self._session.get(self._url + path, params=query, stream=True, timeout=patience) as response:
                yield (json.loads(line)["object"] for line in response.iter_lines(None))
        except requests.ConnectionError as error:
            raise TimeoutError(f"the watch of {kind} fell silent") from error

    def ready_pods(self) -> dict[str, list[str]]:
        """Their addresses, by their label `app`."""
        found: dict[str, list[str]] = {}
        for pod in self.find("Pod", labelSelector="app", resourceVersion="0"):
            if is_ready(pod) and not pod["metadata"].get("deletionTimestamp"):
                found.setdefault(pod["metadata"]["labels"]["app"], []).append(pod["status"]["podIP"])
        return found

    def create(self, body: Json) -> Json:
        return self._call("POST", path_of(body["kind"], self.namespace), json=body)

    def patch(
        self, kind: str, name: str, patch: Json, subresource: str = "", manager: str = "kubectl", **query: str
    ) -> Json:
        """A strategic merge for core kinds and workloads, which merges containers and env by name."""
        path = path_of(kind, self.namespace, name, subresource)
        style = "strategic-merge" if path.startswith(("/api/", "/apis/apps/")) else "merge"
        headers = {"Content-Type": f"application/{style}-patch+json"}
        return self._call("PATCH", path, json=patch, headers=headers, params={"fieldManager": manager, **query})

    def annotate(self, kind: str, name: str, **notes: str | None) -> Json:
        """`fixed_with="x"` sets twiceshy.io/fixed-with."""
        named = {f"twiceshy.io/{key.replace('_', '-')}": value for key, value in notes.items()}
        return self.patch(kind, name, {"metadata": {"annotations": named}})

    def delete(self, kind: str, name: str) -> None:
        self._call("DELETE", path_of(kind, self.namespace, name))

    def _call(self, method: str, path: str, **options: Any) -> Json:
        response = self._session.request(method, self._url + path, timeout=30, **options)
        body: Json = response.json()
        if not response.ok:
            raise ApiError(response.status_code, body["message"])
        return body
