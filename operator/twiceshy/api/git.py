"""Where a workload's source is, and a pull request to it."""

import posixpath
import re
from typing import Annotated, Literal

from pydantic import Field

from twiceshy.api.base import Duration, Few, Identifier, Link, Model, Text, Time, Word, rules
from twiceshy.api.links import safe_link

_Path = Annotated[str, Field(min_length=1, max_length=512)]

# Kept while a proposal's pull request may be open, so that deleting the proposal closes it.
PULL_REQUEST_FINALIZER = "twiceshy.io/pull-request"


class Commit(Model):
    id: Identifier
    """Its hash."""
    subject: Word | None = None
    """The first line of its message. Absent if the operator cannot read the repository."""
    author: Word | None = None
    """Its author's name."""
    url: Link | None = None
    """Its page."""

    @property
    def short_id(self) -> str:
        return f"commit {self.id[:8]}"

    @property
    def link(self) -> str | None:
        return safe_link(self.url)

    def __str__(self) -> str:
        return (
            self.short_id + (f' "{self.subject}"' if self.subject else "") + (f" by {self.author}" * bool(self.author))
        )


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
    repository: Annotated[str, Field(max_length=512, pattern=r"^([-\w.]+|https?://[-\w.:]+/[-\w./~%]+)$")]
    """The name or the address of a repository in the operator's own settings."""
    path: _Path
    """The folder or file with the workload's source. $workload and $namespace are filled in."""
    branch: Annotated[str, Field(max_length=253, pattern=r"^[-\w]+([./][-\w]+)*$")] | None = None
    """The branch that is deployed. The default is the repository's."""
    places: list[SourcePlace] = Field(default=[], max_length=16)
    """Where a value is, if twiceshy finds several places or none. $workload is filled in here too."""
    sync_delay: Duration | None = None
    """When after a merge a hold is lifted, if the tool does not show that it has it. Default: verification.timeout."""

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
    reverts: Few[Commit] | None = None
    """For a Restore or an undo, the commits that it takes back."""
    remarks: Few[Text] | None = None
    """What a reviewer must know, such as what would undo or block the merge."""
    left_out: Few[Word] | None = None
    """The values of the fix that the source seemed to have already. With any, its merge lifts no hold."""
    ended_at: Time | None = None
    """When it was merged, or seen to be closed."""
    told: Few[Word] = Field(default=[])
    """The comments that twiceshy has made."""
    settled: Word | None = None
    """The state of the Remediation for which nothing is left to do."""
