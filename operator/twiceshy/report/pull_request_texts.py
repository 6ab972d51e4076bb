"""The texts of a pull request. What quotes a log, an alert or a person stands in a code block."""

from dataclasses import dataclass

from twiceshy.actions.planner import in_words
from twiceshy.api.base import cut, digest
from twiceshy.api.incident import Attempt, Incident
from twiceshy.api.pause import Pause
from twiceshy.api.remediation import OPEN, Remediation
from twiceshy.gitops.source.edits import Edits
from twiceshy.machine.reasons import Reason
from twiceshy.report.review import block, cautions, reasons_and_proof

_MARK = "<!-- twiceshy: "
# GitHub takes 65,536 characters.
_LONGEST = 60_000
_OUTCOMES = {
    "Verified": "The fix works. twiceshy now watches that it holds.",
    "Failed": "The fix did not work.",
    "Relapsed": "The fix did not last.",
    "Inconclusive": "twiceshy cannot tell whether the fix worked.",
    "Overwritten": "Something changed the workload while the fix was verified, so nobody can tell whether it worked.",
    "Rejected": "The proposal was rejected.",
}


@dataclass(frozen=True)
class Words:
    title: str
    commit_message: str
    text: str


@dataclass(frozen=True)
class Comment:
    id: str
    words: str

    @property
    def mark(self) -> str:
        return f"{_MARK}{self.id} -->"

    @property
    def text(self) -> str:
        return f"{self.words}\n\n{self.mark}"


def is_ours(comment: str) -> bool:
    return comment.rstrip().rpartition("\n")[2].startswith(_MARK)


def _words(it: Remediation, title: str, parts: list[str]) -> Words:
    """A title and a commit message cannot quote, so they hold only the names of objects."""
    meta = it.metadata
    origin = f"Proposed by twiceshy as Remediation {meta.namespace}/{meta.name}."
    while sum(len(each) + 2 for each in parts) > _LONGEST:
        parts = parts[:-1]
    return Words(cut(title, 200), f"{title}\n\n{origin}", "\n\n".join(parts) + "\n")


def _subject(it: Remediation) -> str:
    return f"{it.spec.action} for {it.spec.target.kind} {it.metadata.namespace}/{it.spec.target.name}"


def proposal(it: Remediation, incident: Incident | None, edits: Edits) -> Words:
    spec, namespace = it.spec, it.metadata.namespace
    status = incident.status if incident else None
    if spec.delivery == "Git":
        title = f"Fix with {_subject(it)}"
        lead = (
            "**To approve, merge.** twiceshy then verifies the fix, and comments here. **To reject, close this with a "
            "comment.** twiceshy remembers your reason. You may edit the branch first; what arrives is verified."
        )
    else:
        title = f"Keep {_subject(it)}"
        lifted = " twiceshy then lets the GitOps tool sync again." if spec.holds and not edits.left_out else ""
        lead = f"This fix already runs in the cluster, and works. **Merge this, or the next sync undoes it.**{lifted}"
    evidence = status.evidence if status else None
    facts = [*evidence.signals, *evidence.pods, *evidence.logs[:5], *evidence.changes[:5]] if evidence else []
    past = (
        f"{it.incident}: {it.action} ended {it.outcome}. {it.detail}\n  then: {it.past}\n  now:  {it.present}"
        for it in (status.precedents[:5] if status else ())
    )
    wrong = [f"What is wrong: {incident.what_is_wrong}"] if incident else []
    gist = [*wrong, f"What this does: {in_words(spec)}", f"Confidence: {spec.confidence}"]
    gist += [*(f"It reverts {each}" for each in edits.reverts[:5]), *edits.remarks]
    gist += [f"Left out, because Git seems to have it already: {each}" for each in edits.left_out[:5]]
    parts = [
        *block("In short", gist),
        *cautions(spec),
        lead,
        *(f"Reverts <{each.link}>" for each in edits.reverts[:5] if each.link),
        f"More: `twiceshy show -n {namespace} {spec.incident}`",
        *reasons_and_proof(spec, [*block("Evidence", facts), *block("Past beside present", past)]),
        *block("Where the values are", edits.places),
    ]
    return _words(it, title, parts)


def revert(it: Remediation) -> Words:
    merged = it.status.pull_request
    assert merged
    lead = f"The fix in {merged.url} did not work. Merge this to take it back; twiceshy then proposes the next one."
    parts = [lead, *block("Why", [it.status.message]), *block("The change that failed", it.spec.changes)]
    return _words(it, f"Revert {_subject(it)}", parts)


def paused(pause: Pause) -> Comment:
    said = "twiceshy has been paused. **Merging this still deploys it**, so wait if the pause applies to you too."
    return Comment(f"Paused-{digest(str(pause), 8)}", "\n\n".join([said, *block("Details", [pause])]))


def outcome(it: Remediation, theirs: Attempt | None, *, is_revert: bool) -> Comment | None:
    """What there is to say now. `theirs` was verified in place of the plan."""
    status, request = it.status, it.status.pull_request
    assert request
    if is_revert:
        return Comment("Reverted", "The change has been taken back in the cluster.") if status.reverted else None
    if it.spec.delivery == "Direct" and status.reverted:
        return Comment("Reverted", "The fix has been taken back in the cluster, so Git no longer needs it.")
    if status.phase == "Proposed" and it.metadata.deletion_timestamp:
        return Comment("Withdrawn", "The proposal was deleted. That counts neither for nor against this fix.")
    if status.phase in OPEN or (it.spec.delivery == "Direct" and status.reason == Reason.HEALTHY):
        return None
    if theirs and status.phase == "Withdrawn" and request.state == "Merged":
        said = "What arrived differs from the proposal, so it was verified as it is. "
        said += _OUTCOMES.get(str(theirs.outcome), "")
        return Comment("Edited", "\n\n".join([said, *block("Details", [*theirs.changes, theirs.message])]))
    said = _OUTCOMES.get(
        str(status.phase), "The proposal no longer stands. That counts neither for nor against this fix."
    )
    said = "The fix has held." if status.reason == Reason.HELD else said
    said += (
        " twiceshy opens a pull request that takes it back."
        if status.awaits_revert and request.state == "Merged"
        else ""
    )
    return Comment(f"{status.phase}-{status.reason}", "\n\n".join([said, *block("Details", [status.message])]))
