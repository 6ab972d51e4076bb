"""What Flux's and Argo CD's own objects say about where a workload comes from, and how far they have got."""

import posixpath
import re
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from twiceshy.api.base import Json

_COMMIT = re.compile(r"\b[0-9a-f]{40}(?:[0-9a-f]{24})?\b")
_NO_BRANCH = re.compile(r"[0-9a-f]{7,64}|v?\d+\.[\d.*x]+.*|.*[*<>=~^].*|refs/tags/.*")
IMAGE_LIST = "argocd-image-updater.argoproj.io/image-list"


@dataclass(frozen=True)
class Deployer:
    """A Kustomization, HelmRelease or Application. What it does not say is None."""

    kind: str
    name: str
    url: str | None = None
    path: str | None = None
    branch: str | None = None
    # The tag or commit that it deploys in place of a branch.
    pinned_to: str | None = None
    # The commit that it is applying or has applied.
    attempted: str | None = None
    # When a release was last upgraded in full.
    upgraded_at: datetime | None = None
    # Of a chart that is in Git.
    chart: str | None = None
    rebuilds_by_version: bool = False
    # From the top of the repository. The last wins, and the chart's own is not among them.
    value_files: list[str] | None = None
    # What it sets on top of the source: Helm values, the names of images, and the workloads whose replicas it sets.
    values: Json = field(default_factory=dict)
    images: list[str] = field(default_factory=list)
    replicas: list[str] = field(default_factory=list)
    # Why a merge would not be deployed by itself.
    idle_because: str | None = None
    updates_images: str | None = None

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"


def _at(obj: Any, *path: str) -> Any:
    for key in path:
        obj = obj.get(key) if isinstance(obj, dict) else None
    return obj


def _commit_in(*revisions: object) -> str | None:
    return next((found[0] for each in revisions if (found := _COMMIT.search(str(each)))), None)


def _folder(*parts: str) -> str:
    return posixpath.normpath(posixpath.join(*parts).lstrip("/") or ".")


def _from_flux_source(it: Deployer, repository: Json | None) -> Deployer:
    ref = _at(repository, "spec", "ref") or {}
    named = ref.get("name", "").removeprefix("refs/heads/")
    pinned = ref.get("commit") or ref.get("semver") or ref.get("tag") or (named if named.startswith("refs/") else None)
    idle = it.idle_because or ("its GitRepository is suspended" if _at(repository, "spec", "suspend") else None)
    # Flux's default, unlike Git's, is not the repository's own.
    branch = None if pinned or not repository else named or ref.get("branch", "master")
    return replace(it, url=_at(repository, "spec", "url"), branch=branch, pinned_to=pinned, idle_because=idle)


def of_kustomization(obj: Json, repository: Json | None) -> Deployer:
    spec = obj["spec"]
    it = Deployer(
        obj["kind"],
        obj["metadata"]["name"],
        path=_folder(spec.get("path", "")),
        attempted=_commit_in(_at(obj, "status", "lastAttemptedRevision")),
        images=[each.get("newName") or each["name"] for each in spec.get("images", [])],
        idle_because="it is suspended" if spec.get("suspend") else None,
    )
    return _from_flux_source(it, repository)


def of_helm_release(obj: Json, repository: Json | None = None, parent: Deployer | None = None) -> Deployer:
    """`repository` holds its chart, and `parent` is the Kustomization that applies it."""
    spec, status, chart = obj["spec"], obj.get("status", {}), _at(obj, "spec", "chart", "spec") or {}
    is_in_git = _at(chart, "sourceRef", "kind") == "GitRepository"
    last: Json = next(iter(status.get("history", [])), {})
    is_done = last.get("status") == "deployed" and status.get("observedGeneration") == obj["metadata"].get("generation")
    it = Deployer(
        obj["kind"],
        obj["metadata"]["name"],
        upgraded_at=datetime.fromisoformat(last["lastDeployed"]) if is_done else None,
        chart=_folder(chart["chart"]) if is_in_git else None,
        rebuilds_by_version=is_in_git and chart.get("reconcileStrategy") != "Revision",
        value_files=None if spec.get("valuesFrom") else [_folder(each) for each in chart.get("valuesFiles", [])],
        values=spec.get("values") or {},
        idle_because="it is suspended" if spec.get("suspend") else None,
    )
    if parent and parent.url:
        where = {key: getattr(parent, key) for key in ("url", "path", "branch", "pinned_to", "attempted")}
        return replace(it, **where, idle_because=it.idle_because or parent.idle_because)
    return _from_flux_source(replace(it, path=it.chart), repository)


def of_application(obj: Json) -> Deployer:
    spec = obj["spec"]
    sources: list[Json] = spec.get("sources") or [spec.get("source") or {}]
    own = next((each for each in sources if each.get("helm")), sources[0])
    helm, kustomize = own.get("helm") or {}, own.get("kustomize") or {}
    files = [
        _folder(each.partition("/")[2]) if each.startswith("$") else _folder(own.get("path", ""), each)
        for each in helm.get("valueFiles", [])
    ]
    in_git = own if "path" in own else next((each for each in sources if "ref" in each or "path" in each), {})
    revision = str(in_git.get("targetRevision") or "HEAD").removeprefix("refs/heads/")
    state, place = _at(obj, "status", "operationState") or {}, sources.index(in_git) if in_git else 0

    def commit_in(holder: Any) -> str | None:
        return _commit_in(_at(holder, "revision"), (_at(holder, "revisions") or [])[place : place + 1])

    automated = _at(spec, "syncPolicy", "automated")
    return Deployer(
        obj["kind"],
        obj["metadata"]["name"],
        url=in_git.get("repoURL"),
        path=_folder(in_git["path"]) if "path" in in_git else _folder(posixpath.dirname(files[-1])) if files else None,
        branch=None if revision == "HEAD" or _NO_BRANCH.fullmatch(revision) else revision,
        pinned_to=revision if _NO_BRANCH.fullmatch(revision) else None,
        attempted=commit_in(_at(state, "operation", "sync")) or commit_in(state.get("syncResult")),
        chart=_folder(own["path"]) if "path" in own else None,
        value_files=files,
        values=(helm.get("valuesObject") or {})
        | {each["name"]: each.get("value") for each in helm.get("parameters", [])},
        images=[
            re.split("[:@]", each.rpartition("=")[2].rpartition("/")[2])[0] for each in kustomize.get("images", [])
        ],
        replicas=[each["name"] for each in kustomize.get("replicas", [])],
        idle_because="it syncs only by hand" if automated is None or automated.get("enabled") is False else None,
        updates_images=_at(obj, "metadata", "annotations", IMAGE_LIST),
    )
