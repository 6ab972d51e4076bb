"""The field tables of docs/reference.md, from the CRDs' own descriptions."""

from collections.abc import Iterator

import yaml

from twiceshy.api.base import Json

_LEAD = """\
# Fields

This page is generated from the CRDs by `make generate`. It has the fields that you write, and the main ones that
twiceshy writes. `kubectl explain` has the rest. Write durations as `30s`, `10m` or `1h30m`.
"""
# By kind and part: the fields to list, or None for all.
_TABLES: dict[tuple[str, str], str | None] = {
    ("RemediationPolicy", "spec"): None,
    ("Incident", "spec"): None,
    ("Incident", "status"): "phase reason message remediation attachedTo causedBy evidence onset impact diagnosis "
    "related precedents alternatives attempts suggestions closedBy expected reversal postmortem",
    ("Remediation", "spec"): "action changes warnings why confidence withoutMemory alternatives suggestedBy managedBy "
    "holds sharedWith restarts notRestarted leftInPlace rollback expiresAt",
    ("Remediation", "status"): "phase reason decision attribution newErrors pullRequest revertPullRequest",
    ("Checkpoint", "status"): "verdict periods changes barriers usual",
    ("Suggestion", "spec"): None,
    ("Pause", "spec"): None,
}
# Only a policy is listed in depth. The fields under these are Kubernetes' own, or repeat those of another.
_NOT_OPENED = ("selector", "actions.resources.cpu", "actions.resources.memory")
_MOST_CHOICES = 5


def _rows(node: Json, path: str, *, is_deep: bool) -> Iterator[tuple[str, str, str]]:
    for name, child in node.get("items", node).get("properties", {}).items():
        default, choices = child.get("default"), child.get("enum", []) if is_deep else []
        value = str(default).lower() if isinstance(default, bool) else default
        one_of = f" One of {', '.join(f'`{it}`' for it in choices)}." * (0 < len(choices) <= _MOST_CHOICES)
        meaning = " ".join(child["description"].split()).replace("$", r"\$")
        yield path + name, "" if default in (None, [], {}) else f"`{value}`", meaning + one_of
        if is_deep and path + name not in _NOT_OPENED:
            yield from _rows(child, f"{path}{name}.", is_deep=True)


def reference_page(crds: dict[str, str]) -> str:
    specs = (yaml.safe_load(text)["spec"] for name, text in crds.items() if name.endswith(".yaml"))
    schemas = {each["names"]["kind"]: each["versions"][0]["schema"]["openAPIV3Schema"] for each in specs}
    lines = [_LEAD]
    for (kind, part), names in _TABLES.items():
        node, is_deep = schemas[kind]["properties"][part], kind == "RemediationPolicy"
        found = {row[0]: row for row in _rows(node, "", is_deep=is_deep)}
        rows = [found[each] for each in names.split()] if names else list(found.values())
        table = [("Field", "Default", "Meaning"), ("---",) * 3, *((f"`{name}`", *rest) for name, *rest in rows)]
        columns = slice(None, None, 1 if any(default for _, default, _ in rows) else 2)
        lines += [f"## {kind} {part}\n", *(f"|{'|'.join(row[columns])}|" for row in table), ""]
    return "\n".join(lines)
