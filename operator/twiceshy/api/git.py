"""Where a workload's source is, and a pull request to it."""

import posixpath
import re
from typing import Annotated, Literal

from pydantic import Field

from twiceshy.api.base import Duration, Few, Identifier, Link, Model, ShortName, Text, Time, Word, rules

_Path = Annotated[str, Field(min_length=1, max_length=512)]

# Kept while a proposal's pull request may be open, so that deleting the proposal closes it.
PULL_REQUEST_FINALIZER = "twiceshy.io/pull-request"


class SourcePlace(Model):
    model_config = rules(("has(self.file) || has(self.key)", "set file, key or both"))
    field: Identifier | None = None
    """What it gives: image, replicas, memory, cpu, or the name of a variable or key. Without it, any value."""
    file: _Path | None = None
    """The file, relative to `path`."""
    key: _Path | None = None
    """The key in it, with dots between the levels, such as web.image.tag."""

    def file_under(self, root: str) -> str | None:
        return self.file and posixpath.normpath(posixpath.join(root, self.file))


class GitSource(Model):
    repository: ShortName
    """The name of a repository in the operator's own settings."""
    path: _Path
    """The folder or file with the workload's source. $workload and $namespace are filled in."""
    branch: Annotated[str, Field(max_length=253, pattern=r"^[-\w]+([./][-\w]+)*$")] | None = None
    """The branch that is deployed. The default is the repository's."""
    places: list[SourcePlace] = Field(default=[], max_length=16)
    """Where a value is, if twiceshy finds several places or none. $workload is filled in here too."""
    sync_delay: Duration | None = None
    """How long after a merge a hold is lifted. The default is verification.timeout."""

    def filled(self, namespace: str, workload: str) -> "GitSource":
        def fill(text: str) -> str:
            values = {"namespace": namespace, "workload": workload}
            return re.sub(
                r"\$(?:\{(namespace|workload)\}|(namespace|workload))", lambda it: values[it[1] or it[2]], text
            )

        places = [
            each.model_copy(update={"file": each.file and fill(each.file), "key": each.key and fill(each.key)})
            for each in self.places
        ]
        return self.model_copy(update={"path": posixpath.normpath(fill(self.path).strip("/") or "."), "places": places})


class PullRequest(Model):
    state: Literal["Pending", "Open", "Merged", "Closed", "NotNeeded"] = "Pending"
    """Pending until it is opened. NotNeeded if Git seems to have the values, or if nothing waits for it any more."""
    url: Link | None = None
    """Its page."""
    number: int | None = None
    """Its number."""
    problem: Text | None = None
    """What is in the way, and what to do about it."""
    repository: Identifier | None = None
    """The repository's name in the operator's settings."""
    base: Identifier | None = None
    """The branch that it is to be merged into."""
    commit: Identifier | None = None
    """twiceshy's commit."""
    refused: Identifier | None = None
    """A digest of the source and the policy with which it could not be made. It is tried again when they change."""
    by: Word | None = None
    """Who merged or closed it, as the host names them."""
    reason: Text | None = None
    """The comment with which a person closed it. Only then is the close a rejection."""
    unjudged: Text | None = None
    """Why its close counts neither for nor against the fix."""
    left_out: Few[Word] | None = None
    """The values of the fix that the source seemed to have already. With any, its merge lifts no hold."""
    ended_at: Time | None = None
    """When it was merged, or seen to be closed."""
    told: Few[Word] = Field(default=[])
    """The comments that twiceshy has made."""
    settled: Word | None = None
    """The state of the Remediation for which nothing is left to do."""
