"""A Remediation for review in Git: the manifest, and the summary for the pull request."""

import re
from collections.abc import Iterable

import yaml

from twiceshy.model import annotations
from twiceshy.model.base import Json
from twiceshy.model.masking import mask
from twiceshy.model.remediation import Remediation


class ManifestError(Exception):
    """No manifest can be given. The message says why."""


class _Dumper(yaml.SafeDumper):
    """Quotes whatever any YAML reader could take for something else: kubectl reads `y` and `12e3` as no strings."""

    def represent_str(self, data: str) -> yaml.ScalarNode:
        plain = re.match(r"[A-Za-z$/]", data) and data.lower() not in ("y", "n")
        style = "|" if "\n" in data else None if plain else '"'
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)

    def ignore_aliases(self, data: object) -> bool:
        return True


_Dumper.add_representer(str, _Dumper.represent_str)


def as_yaml(documents: list[Json]) -> str:
    return yaml.dump_all(documents, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=120)


def manifest(stored: Json, *, approved: bool) -> Json:
    """The spec exactly as stored, because it is immutable, and nothing that the cluster added."""
    # The operator that stored it may have known fewer kinds of secret.
    spec = stored["spec"]
    quoted = [*spec.get("why", []), *(line for change in spec.get("changes", []) for line in change.get("diff", []))]
    if any(mask(line) != line for line in quoted):
        raise ManifestError("its spec holds what looks like a secret, which must not reach Git")
    metadata = {key: stored["metadata"][key] for key in ("name", "namespace")}
    if approved:
        metadata["annotations"] = {annotations.APPROVED: "true"}
    return {"apiVersion": stored["apiVersion"], "kind": stored["kind"], "metadata": metadata, "spec": spec}


def _block(title: str, lines: Iterable[object]) -> list[str]:
    """Fenced, because a forge makes mentions and links of any other text, and these lines quote logs."""
    text = "\n".join(f"- {line}" for line in lines)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return [f"### {title}", f"{fence}text\n{text}\n{fence}"] if text else []


def summary(remediation: Remediation) -> str:
    meta, spec, status = remediation.metadata, remediation.spec, remediation.status
    subject = f"`{spec.action}` on {spec.target.kind} `{meta.namespace}/{spec.target.name}`"
    lead = f"Remediation `{meta.name}` of Incident `{spec.incident}` is **{status.phase}**."
    if status.awaits_revert:
        parts = [f"## Take back {subject}", f"{lead} twiceshy goes on once this patch has reached the cluster."]
        parts += _block("Why", [status.message]) + _block("The change that failed", spec.changes)
        return "\n\n".join(parts) + "\n"

    if status.phase != "Proposed":
        step = "It is not waiting for a decision, so applying its manifest does nothing."
    elif spec.delivery == "Git":
        step = "twiceshy changes nothing itself. It verifies the patch once that has reached the cluster."
    else:
        step = (
            f'Merging its manifest with the annotation `{annotations.APPROVED}: "true"` runs it once, '
            f"unless that is after {spec.expires_at:%d %b %Y %H:%M} UTC."
        )
    others = (
        f"{each.action} ({f'rank {each.rank}' if each.rank else 'ruled out'}): {each.reason}"
        for each in spec.alternatives
    )
    proof = [spec.expected_outcome, *(f"{each.name} must be {each.healthy}" for each in spec.verification.signals)]
    parts = [
        f"## {subject}",
        f"{lead} {step}",
        *_block("Changes", [*spec.changes, *spec.holds]),
        *_block("Why", [*spec.why, f"Without memory: {spec.without_memory or 'nothing'}"]),
        *_block("GitOps", spec.managed_by),
        *_block("Verification", proof),
        *_block("If it fails", [spec.rollback]),
        *_block("Alternatives", others),
    ]
    return "\n\n".join(parts) + "\n"
