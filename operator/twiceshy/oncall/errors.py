"""Errors as one line, with the next step."""

import re

from twiceshy.cluster.api import ApiError
from twiceshy.model.base import GROUP
from twiceshy.model.errors import AdvisedError


class CannotError(Exception):
    """The message says why not, and what to do."""


class MissingError(CannotError):
    """There is no such object."""


def explain(error: Exception) -> str:
    return str(advised(error) if isinstance(error, ApiError) else error)


def advised(error: ApiError) -> AdvisedError:
    said = str(error)
    if refusal := re.search(r"ValidatingAdmissionPolicy 'twiceshy-.*? denied request: (.*)", said):
        return AdvisedError(refusal[1])
    if error.status == 403:
        reads = re.search("cannot (get|list|watch) ", said)
        ours = "twiceshy-viewer" if reads else "twiceshy-reporter" if '"incidents"' in said else "twiceshy-approver"
        role = ours if f'"{GROUP}"' in said else "view"
        elsewhere = "pick a namespace with -n, or " if "cluster scope" in said else ""
        return AdvisedError(said.partition("is forbidden: ")[2] or said, f"{elsewhere}ask for the ClusterRole {role}")
    steps = {
        0: "check that the cluster can be reached, and --context",
        401: "log in to the cluster again",
        404: "is twiceshy installed in this cluster? `twiceshy doctor` checks",
    }
    return AdvisedError(said, steps.get(error.status, "look again, or run `twiceshy doctor`"))
