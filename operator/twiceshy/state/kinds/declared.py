"""What someone declared of an object around a workload: its spec, labels and annotations, less what tools add."""

import re
from typing import Any

from twiceshy.api.base import Json
from twiceshy.state.kinds.object_kind import METADATA_KEYS, put_in
from twiceshy.state.templates import names_a_stamp

# Controllers report in these, and GitOps tools are paused by them.
_NOT_DECLARED = re.compile(
    r"^kubectl\.kubernetes\.io/|^twiceshy\.io/|^autoscaling\.alpha\.|^argo-rollouts\.|^rollouts?\.argoproj\.io/"
    r"|status$|/publicEndpoints$|/ip-allocated-from-pool$|/(reconcile|driftDetection)$|^kubernetes\.io/change-cause$"
    r"|^(ingress|service)\.kubernetes\.io/(backends|url-map|ssl-cert|healthcheck|.*(-rule|target-proxy|-service).*)$"
)


def _is_declared(key: str) -> bool:
    return not _NOT_DECLARED.search(key) and not names_a_stamp(key)


def values(_template: Json, obj: Json) -> Json:
    notes = {
        section: {key: text for key, text in (obj["metadata"].get(section) or {}).items() if _is_declared(key)}
        for section in METADATA_KEYS
    }
    return dict(obj.get("spec", {})) | {section: found for section, found in notes.items() if found}


def put(obj: Json, key: str, value: Any) -> None:
    if key not in METADATA_KEYS:
        put_in(obj["spec"], key, value)
        return
    others = {name: text for name, text in obj["metadata"].get(key, {}).items() if not _is_declared(name)}
    obj["metadata"][key] = others | (value or {})


def differ(before: Json | None, after: Json | None, *keys: str) -> bool:
    return any((before or {}).get(key) != (after or {}).get(key) for key in keys)
