"""Whether pods are sure to be replaced when a ConfigMap changes."""

import re

from twiceshy.gitops.source.commit_files import Files
from twiceshy.gitops.source.helm_values import is_template
from twiceshy.gitops.source.wanted_values import Setting
from twiceshy.state.kinds.config_map import source_name
from twiceshy.state.live import Live
from twiceshy.state.templates import names_a_checksum

_RELOADER = "reloader.stakater.com"


def _is_reloaded(live: Live, name: str) -> bool:
    notes = live.template["metadata"].get("annotations", {}) | live.workload["metadata"].get("annotations", {})
    own = live.config_maps.get(name, {}).get("metadata", {}).get("annotations", {})

    def lists(key: str) -> bool:
        return name in map(str.strip, notes.get(key, "").split(","))

    if own.get(f"{_RELOADER}/ignore") == "true" or lists(f"configmaps.exclude.{_RELOADER}/reload"):
        return False
    is_matched = notes.get(f"{_RELOADER}/search") == own.get(f"{_RELOADER}/match") == "true"
    is_automatic = "true" in (notes.get(f"{_RELOADER}/auto"), notes.get(f"configmap.{_RELOADER}/auto"))
    return is_automatic or is_matched or lists(f"configmap.{_RELOADER}/reload")


def _has_a_checksum_of_each(files: Files, live: Live) -> bool:
    """A checksum may be of a Secret, of another ConfigMap, or written by hand. Only the chart tells."""
    templates = {each: files.read(each) or "" for each in files.all_names if is_template(files, each)}
    keys = filter(names_a_checksum, live.template["metadata"].get("annotations", {}))
    lines = [line for key in keys for text in templates.values() for line in text.splitlines() if key in line]
    sums = "".join(each for each in lines if "sum" in each.partition("{{")[2])
    config_maps = [file for file, text in templates.items() if re.search(r"^kind: *ConfigMap", text, re.MULTILINE)]
    return bool(config_maps) and all(f"/{each.rpartition('/templates/')[2]}" in sums for each in config_maps)


def needs_a_restart(files: Files, live: Live, settings: list[Setting]) -> bool:
    """A generated ConfigMap gets a new name, and that rolls the pods."""
    edited = {each.name for each in settings if each.kind == "ConfigMap"}
    unseen = [each for each in edited if source_name(each) == each and not _is_reloaded(live, each)]
    is_released = any("template" in each.path[1:4] and each.kind != "ConfigMap" for each in settings)
    has_rolled = any(source_name(each) != each or _is_reloaded(live, each) for each in edited)
    return bool(unseen) and not (is_released or has_rolled or _has_a_checksum_of_each(files, live))
