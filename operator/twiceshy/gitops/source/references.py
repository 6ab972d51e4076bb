"""The files and folders outside a workload's path that its source names."""

import posixpath
import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from twiceshy.gitops.source.commit_files import Files, beside, is_under, is_yaml

_PROGRAMS = (".jsonnet", ".libsonnet", ".cue", ".gotmpl", ".tpl", ".env")
_PATH = re.compile(r"(?<![\w$./:-])[\w$.][\w$./-]{0,255}")
_FROM_THE_TOP = re.compile(r"\./|\$\w+/")


def may_name_others(file: str) -> bool:
    return is_yaml(file) or file.endswith(_PROGRAMS)


def _meanings(file: str, word: str) -> Iterator[str]:
    if word.startswith(("./", "..")) or may_name_others(word):
        yield beside(file, word)
    # Flux and Argo CD name a chart or a values file from the top of the repository.
    if _FROM_THE_TOP.match(word):
        yield posixpath.normpath(word.partition("/")[2])
    # Jsonnet looks for an import in a folder of libraries.
    if word.endswith((".jsonnet", ".libsonnet")) and not word.startswith("."):
        yield from (str(each / "lib" / word) for each in PurePosixPath(file).parents)


def named_outside(files: Files) -> list[str]:
    """Not all of them exist."""
    found = dict[str, None]()
    for file in filter(may_name_others, files.all_names):
        for path in (each for word in _PATH.findall(files.texts.get(file) or "") for each in _meanings(file, word)):
            # A folder above holds other environments too, so only its own kustomization is followed.
            own = posixpath.normpath(f"{path}/kustomization.yaml") if is_under(files.root, path) else path
            if not (is_under(own, files.root) or own.startswith("..") or "$" in own):
                found[own] = None
    return list(found)
