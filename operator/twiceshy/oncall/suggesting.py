"""Make a Suggestion in the caller's name, and wait for its answer."""

import json
from collections.abc import Iterator
from typing import Any

from pydantic import ValidationError

from twiceshy.api.annotations import SUGGESTED_BY
from twiceshy.api.base import Json, safe_text
from twiceshy.api.incident import Incident
from twiceshy.api.resource import Target
from twiceshy.api.suggestion import MAX_PATCH_BYTES, MAX_REASON, ObjectPatch, Suggestion, SuggestionSpec
from twiceshy.clients.cluster.access import own_name
from twiceshy.clients.cluster.api import RESOURCES, Cluster
from twiceshy.masking import MASK
from twiceshy.oncall.decisions import soon
from twiceshy.oncall.error_lines import CannotError
from twiceshy.oncall.finding import find_workload
from twiceshy.oncall.story import rules_of
from twiceshy.state.sealing import Sealer
from twiceshy.state.targets.target_registry import TARGETS

_SHORT_NAMES = {"cm": "ConfigMap", "svc": "Service", "hpa": "HorizontalPodAutoscaler"}


def kind_meant(typed: str) -> str:
    """As kubectl takes it: in any case, in the plural, or by its short name. One that is not known stays as typed."""
    names = {name: kind for kind, (_, plural) in RESOURCES.items() for name in (kind.lower(), plural)}
    names |= _SHORT_NAMES | {name: kind for kind, it in TARGETS.items() for name in it.spellings}
    return names.get(typed.partition(".")[0].lower(), typed)


def patch_of(kind: str, name: str, body: Any) -> ObjectPatch:
    """Raises CannotError, so that nothing huge or secret is ever stored."""
    pieces, room = [], MAX_PATCH_BYTES
    try:
        # Piece by piece, because a few YAML aliases can stand for gigabytes.
        for piece in json.JSONEncoder(default=str, allow_nan=False, ensure_ascii=False).iterencode(body):
            pieces.append(piece)
            if (room := room - len(piece)) < 0:
                raise CannotError(f"the patch of {kind} {name} is larger than {MAX_PATCH_BYTES // 1024} KiB")
        it = ObjectPatch(kind=kind_meant(kind), name=name, patch=json.loads("".join(pieces)))
        settings = list(_settings(it.patch, ""))
    except (ValueError, TypeError, RecursionError) as error:
        why = _first_problem(error) if isinstance(error, ValidationError) else "it cannot be written as JSON"
        raise CannotError(f"the patch of {kind} {name} is not valid: {why}") from None
    for key, text in settings:
        sealer = Sealer("", ())
        sealer.value(key, text)
        if {*sealer.secrets.values()} - {MASK}:
            raise CannotError(
                f"{key} of {it.kind} {name} holds what looks like a secret, and secrets are not edited. "
                f"In a file, write {MASK} for each secret that is to stay"
            )
    return it


def _settings(node: Any, key: str) -> Iterator[tuple[str, str]]:
    """Each variable and each value of a ConfigMap, with its name."""
    if isinstance(node, list):
        yield from (found for each in node for found in _settings(each, key))
    elif isinstance(node, dict) and isinstance(node.get("value"), str) and key in ("env", "httpHeaders"):
        yield str(node.get("name")), node["value"]
    elif isinstance(node, dict) and key in ("data", "stringData"):
        yield from ((name, text) for name, text in node.items() if isinstance(text, str))
    elif isinstance(node, dict):
        yield from (found for name, child in node.items() for found in _settings(child, name))


def _first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    return f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}"


async def suggest(
    cluster: Cluster,
    incident: Incident,
    reason: str,
    action: str | None,
    patches: list[ObjectPatch],
    target: str | None = None,
    model: str | None = None,
) -> Json:
    """`target` is KIND/NAME or NAME. With patches and no action, the policy's Edit is meant."""
    meta = incident.metadata
    if not 0 < len(reason.strip()) <= MAX_REASON:
        raise CannotError(f"give a reason of up to {MAX_REASON} characters: the approver will read it")
    other = (await find_workload(cluster, meta.namespace, target)).target if target else None
    if patches and not action:
        allowed = (await rules_of(cluster, incident)).allowed
        action = next((name for name, each in allowed.items() if each.action.edit), "edit")
    try:
        spec = SuggestionSpec(
            incident=meta.name,
            action=action,
            target=Target(kind=other.kind, name=other.name) if other else None,
            patches=patches,
            reason=safe_text(reason.strip(), MAX_REASON),
            model=safe_text(model, 128) if model else None,
        )
    except ValidationError as error:
        raise CannotError(f"that is no valid suggestion: {_first_problem(error)}") from None
    metadata = {
        "generateName": f"{meta.name[:200].rstrip('.-')}-",
        "annotations": {SUGGESTED_BY: await own_name(cluster)},
    }
    body = {"metadata": metadata, "spec": spec.to_json()}
    return await cluster.create("Suggestion", meta.namespace, body)


async def answer_to(cluster: Cluster, made: Json, seconds: float) -> Json:
    """The Suggestion once it is accepted or refused. Raises CannotError if that takes longer."""
    meta = made["metadata"]

    async def look() -> Json | None:
        now = await cluster.get("Suggestion", meta["namespace"], meta["name"])
        return now if now and Suggestion.model_validate(now).status.phase else None

    if found := await soon(look, seconds):
        return found
    raise CannotError(
        f"the operator has not answered the Suggestion {meta['name']} in {seconds:g}s, and still may",
        "run `twiceshy doctor`",
    )
