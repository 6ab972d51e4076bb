"""Errors as one line, with the next step."""

import re

from twiceshy.api.base import GROUP
from twiceshy.api.errors import AdvisedError
from twiceshy.clients.cluster.api import ApiError


class CannotError(Exception):
    """The message says why not, and what to do."""

    def __init__(self, message: str, at_a_prompt: str = "") -> None:
        """`at_a_prompt` is advice that only someone on the command line can follow."""
        super().__init__(f"{message}; {at_a_prompt}" if at_a_prompt else message)
        self.message = message


class MissingError(CannotError):
    """There is no such object."""


def explain(error: Exception, *, in_a_browser: bool = False) -> str:
    if isinstance(error, ApiError):
        return str(advised(error, in_a_browser=in_a_browser))
    return error.message if in_a_browser and isinstance(error, CannotError) else str(error)


def advised(error: ApiError, *, in_a_browser: bool = False) -> AdvisedError:
    said = str(error)
    if refusal := re.search(r"ValidatingAdmissionPolicy 'twiceshy-.*? denied request: (.*)", said):
        return AdvisedError(refusal[1])
    if error.status == 403:
        reads = re.search("cannot (get|list|watch) ", said)
        ours = "twiceshy-viewer" if reads else "twiceshy-reporter" if '"incidents"' in said else "twiceshy-approver"
        ours = "twiceshy-adviser" if '"suggestions"' in said else ours
        role = ours if f'"{GROUP}"' in said else "view"
        elsewhere = f"pick a namespace {'above' if in_a_browser else 'with -n'}, or " if "cluster scope" in said else ""
        return AdvisedError(said.partition("is forbidden: ")[2] or said, f"{elsewhere}ask for the ClusterRole {role}")
    if in_a_browser:
        steps = {0: "check that the cluster can be reached", 401: "log in to the cluster again"}
        return AdvisedError(said, steps.get(error.status, "try again"))
    steps = {
        0: "check that the cluster can be reached, and --context",
        401: "log in to the cluster again",
        404: "is twiceshy installed in this cluster? `twiceshy doctor` checks",
    }
    return AdvisedError(said, steps.get(error.status, "look again, or run `twiceshy doctor`"))
