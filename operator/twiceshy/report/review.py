"""A Remediation for review in Git: the manifest, and the summary for the pull request."""

import re
from collections.abc import Iterable

from twiceshy.api import annotations
from twiceshy.api.base import Json
from twiceshy.api.delivery import owners_among
from twiceshy.api.remediation import Remediation, RemediationSpec
from twiceshy.gitops.routes import pinning_warning
from twiceshy.masking import mask


class ManifestError(Exception):
    """No manifest can be given. The message says why."""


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


def block(title: str, lines: Iterable[object]) -> list[str]:
    """Fenced, because a forge makes mentions and links of any other text, and these lines quote logs."""
    text = "\n".join(f"- {line}" for line in lines)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return [f"### {title}\n\n{fence}text\n{text}\n{fence}"] if text else []


def summary(remediation: Remediation) -> str:
    meta, spec, status = remediation.metadata, remediation.spec, remediation.status
    subject = f"`{spec.action}` on {spec.target.kind} `{meta.namespace}/{spec.target.name}`"
    lead = f"Remediation `{meta.name}` of Incident `{spec.incident}` is **{status.phase}**."
    if status.awaits_revert:
        parts = [f"## Take back {subject}", f"{lead} twiceshy goes on once this patch has reached the cluster."]
        parts += block("Why", [status.message]) + block("The change that failed", spec.changes)
        return "\n\n".join(parts) + "\n"

    if status.phase != "Proposed":
        step = "It is not waiting for a decision, so applying its manifest does nothing."
    elif spec.delivery == "Git":
        step = "twiceshy changes nothing itself. It verifies the patch once that has reached the cluster."
        step += f" {pinning_warning(spec) or ''}".rstrip()
    else:
        step = (
            f'Merging its manifest with the annotation `{annotations.APPROVED}: "true"` runs it once, '
            f"unless that is after {spec.expires_at:%d %b %Y %H:%M} UTC."
        )
    return "\n\n".join([f"## {subject}", *cautions(spec), f"{lead} {step}", *reasons_and_proof(spec)]) + "\n"


def cautions(spec: RemediationSpec) -> list[str]:
    """They go before the way to approve."""
    owners = block("Another controller may undo this", owners_among(spec.managed_by))
    return [*block("Before you approve", spec.warnings or ()), *owners]


def reasons_and_proof(spec: RemediationSpec, evidence: Iterable[str] = ()) -> list[str]:
    others = (
        f"{each.action} ({f'rank {each.rank}' if each.rank else 'ruled out'}): {each.reason}"
        for each in spec.alternatives
    )
    proof = [spec.expected_outcome, *(f"{each.name} must be {each.healthy}" for each in spec.verification.signals)]
    return [
        *block("Changes", [*spec.changes, *spec.holds]),
        *block("Left in place", spec.left_in_place or ()),
        *block("Why", [*spec.why[len(spec.warnings or ()) :], f"Without memory: {spec.without_memory or 'nothing'}"]),
        *block("What will prove the fix", proof),
        *block("If it fails", [spec.rollback]),
        *evidence,
        *block("GitOps", (each for each in spec.managed_by if not each.is_owner)),
        *block("Alternatives", others),
    ]
