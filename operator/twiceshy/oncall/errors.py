"""Errors as one line, with the next step."""

import re

from twiceshy.cluster.api import ApiError
from twiceshy.model.base import GROUP


class CannotError(Exception):
    """The message says why not, and what to do."""


class MissingError(CannotError):
    """There is no such object."""


def explain(error: Exception) -> str:
    said = str(error)
    if not isinstance(error, ApiError):
        return said
    if refusal := re.search(r"ValidatingAdmissionPolicy 'twiceshy-.*? denied request: (.*)", said):
        return refusal[1]
    if error.status == 403:
        reads = re.search("cannot (get|list|watch) ", said)
        ours = "twiceshy-viewer" if reads else "twiceshy-reporter" if '"incidents"' in said else "twiceshy-approver"
        role = ours if f'"{GROUP}"' in said else "view"
        elsewhere = "pick a namespace with -n, or " if "cluster scope" in said else ""
        return f"{said.partition('is forbidden: ')[2] or said}; {elsewhere}ask for the ClusterRole {role}"
    steps = {
        0: "check that the cluster can be reached, and --context",
        401: "log in to the cluster again",
        404: "is twiceshy installed in this cluster? `twiceshy doctor` checks",
    }
    return f"{said}; {steps.get(error.status, 'look again, or run `twiceshy doctor`')}"
