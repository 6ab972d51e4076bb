"""Which of the files beside a workload's source belong to another environment."""

import contextlib
import posixpath

from twiceshy.gitops.deployers import Deployer, of_application, of_helm_release
from twiceshy.gitops.source.commit_files import Files, beside, is_under, is_yaml
from twiceshy.gitops.source.kustomize import is_kustomization, read_documents
from twiceshy.gitops.source.places import Document
from twiceshy.gitops.trackers import source_of
from twiceshy.state.live import Live

OVERRIDES = ".argocd-source"


def manifest_of_its_deployer(files: Files, live: Live) -> Document | None:
    """The Application or HelmRelease that deploys it, if that is in the source."""
    found = [
        it
        for file in filter(is_yaml, files.all_names)
        for it in read_documents(files, file)
        if it.root.text("kind") in ("Application", "HelmRelease") and it.root.get("spec")
        if (it.root.text("spec", "destination", "namespace") or it.root.text("spec", "targetNamespace"))
        in ("", live.namespace)
    ]
    source = source_of(live.workload)
    named = [each for each in found if source and each.root.text("metadata", "name") == source.name] or found
    return named[0] if len(named) == 1 else None


def deployer_in(files: Files, live: Live, deployer: Deployer | None) -> Deployer | None:
    """The cluster's, or else the one that the source defines."""
    if deployer or not (it := manifest_of_its_deployer(files, live)):
        return deployer
    # A manifest in Git has passed no schema.
    with contextlib.suppress(LookupError, TypeError, AttributeError, ValueError):
        obj = it.root.plain
        return of_application(obj) if obj["kind"] == "Application" else of_helm_release(obj)
    return None


def value_files(files: Files, live: Live, deployer: Deployer | None) -> list[str] | None:
    """Those that Helm is given, of which the last wins. None if that is not known."""
    deployer = deployer_in(files, live, deployer)
    if deployer and (deployer.value_files or f"{deployer.chart}/Chart.yaml".removeprefix("./") in files.all_names):
        return deployer.value_files
    charts = [
        (file, chart)
        for file in filter(is_kustomization, files.names)
        for it in read_documents(files, file)
        if it.root.text("namespace") in ("", live.namespace)
        for chart in it.root.items("helmCharts")
    ]
    listed = (
        (file, it) for file, chart in charts for it in (chart.get("valuesFile"), *chart.items("additionalValuesFiles"))
    )
    return [beside(file, each.value) for file, each in listed if each] or None


def unused_files(files: Files, live: Live, deployer: Deployer | None) -> set[str]:
    unused, source = set[str](), source_of(live.workload)
    for file in filter(is_kustomization, files.names):
        folder, namespaces = posixpath.dirname(file), (it.root.text("namespace") for it in read_documents(files, file))
        is_an_overlay = folder not in ("", files.root) and ".." in (files.read(file) or "")
        if is_an_overlay and any(each not in ("", live.namespace) for each in namespaces):
            unused |= {each for each in files.names if is_under(each, folder)}
    if source and source.tool == "Argo CD":
        own = (
            f"{OVERRIDES}.yaml",
            f"{OVERRIDES}-{source.name}.yaml",
            f"{OVERRIDES}-{source.namespace}_{source.name}.yaml",
        )
        unused |= {
            it for it in files.all_names if (name := posixpath.basename(it)).startswith(OVERRIDES) and name not in own
        }
    if (used := value_files(files, live, deployer)) is not None:
        unused |= {each for each in files.all_names if each not in used and _is_a_values_file(files, each, used)}
    return unused


def is_a_charts_own(files: Files, file: str) -> bool:
    return posixpath.basename(file) == "values.yaml" and beside(file, "Chart.yaml") in files.all_names


def _is_a_values_file(files: Files, file: str, used: list[str]) -> bool:
    """It is named so, or is named or placed like one that is used."""
    folder, name = posixpath.split(file)
    is_apart = beside(file, "Chart.yaml") not in files.all_names
    is_alike = any(name == posixpath.basename(it) or (folder == posixpath.dirname(it) and is_apart) for it in used)
    is_bare = is_yaml(file) and not any(each.root.get("apiVersion") for each in read_documents(files, file))
    return (
        is_bare and ("values" in name or is_alike) and not is_a_charts_own(files, file) and not is_kustomization(file)
    )
