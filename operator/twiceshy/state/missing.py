"""What an earlier pod template needs, and the cluster no longer has."""

import re
from datetime import datetime

from twiceshy.api.base import Json
from twiceshy.masking import mask_known
from twiceshy.state.live import Live
from twiceshy.state.pods import condition, container_statuses, is_ready
from twiceshy.state.revisions import created_at
from twiceshy.state.templates import containers

_GONE = re.compile(r"not found|non-existent|couldn't find key")
_CANNOT_BE_MADE = ("CreateContainerConfigError", "ErrImagePull", "ImagePullBackOff")


def secret_names(template: Json) -> set[str]:
    """Those without which its pods cannot start."""
    spec = template["spec"]
    volumes = spec.get("volumes", [])
    sources = [*volumes, *(source for volume in volumes for source in volume.get("projected", {}).get("sources", []))]
    references = [each.get("secret") for each in sources]
    for container in containers(spec):
        references += [each.get("secretRef") for each in container.get("envFrom", [])]
        references += [each.get("valueFrom", {}).get("secretKeyRef") for each in container.get("env", [])]
    return {each.get("secretName", each.get("name", "")) for each in references if each and not each.get("optional")}


def what_new_pods_lack(live: Live, warnings: list[Json], since: datetime) -> str | None:
    """In the cluster's own words. A volume that cannot be mounted shows only in Events."""
    new = [pod for pod in live.current_pods if created_at(pod) >= since.replace(microsecond=0) and not is_ready(pod)]
    waiting = [each.get("state", {}).get("waiting", {}) for pod in new for each in container_statuses(pod)]
    pending = {pod["metadata"]["uid"] for pod in new if pod["status"].get("phase") == "Pending"}
    told = [
        *(condition(pod, "PodScheduled").get("message", "") for pod in new),
        *(
            it.get("message", "")
            for it in warnings
            if it["involvedObject"].get("uid") in pending and it.get("reason") == "FailedMount"
        ),
    ]
    said = [
        *(each.get("message") or each["reason"] for each in waiting if each.get("reason") in _CANNOT_BE_MADE),
        *filter(_GONE.search, told),
    ]
    return mask_known(said[0], live.secrets()) if said else None
