"""Which part of a write-up a heading, a bold label or a column name stands for."""

import re
from typing import Literal

Part = Literal["failed_actions", "corrections", "fixed_by", "lesson", "root_cause", "runbook", "resolution", "symptoms"]

# The first that fits wins, so that "steps to prevent this" is a lesson and "failed fixes" no resolution.
_PARTS: dict[Part, str] = {
    "failed_actions": r"^failed$|failed (action|attempt|fix|remediation|mitigation|step)|unsuccessful|dead end"
    r"|(what|things?|actions?) (that )?(did ?n.?t|did not|does ?n.?t|does not) (work|help)|^did ?n.?t work",
    "corrections": r"\bcorrections?\b",
    "fixed_by": r"fixed by|what (fixed|worked|solved)( it)?$|(successful|working) (action|fix|remediation)",
    "lesson": r"lesson|learn|take ?away|prevent|follow ?up|action (item|point)|(review|corrective|future) (action|work)"
    r"|next steps|recommend|improvement|going forward|recurrence|happen(ing)? again|retrospective"
    r"|we (are|re|will) (doing|do|chang)|(go|went) (so )?(well|poorly|badly)|got lucky",
    "root_cause": r"\bcauses?\b|rootcause|\brca\b|contributing|\bwhys?\b|\btrigger|went wrong|\banalysis",
    "runbook": r"run ?book|play ?book|procedure|troubleshoot|diagnos|how to|what to do|instructions|checklist"
    r"|^steps?( to (follow|take))?$",
    "resolution": r"resolution|resolv|\bfix|solution|recover|remed|mitigat|work ?around|repair|restor"
    r"|(actions?|steps) taken|what we did",
    "symptoms": r"symptom|impact|summary|meaning|detect|identified|what happened|overview|description|problem|tl dr",
}
# Measurements, and the steps that cause the fault.
_NO_PART = re.compile(
    r"(?<!this )(?<!next )\btime\b|\bmtt[rd]\b|duration|\b(date|at|on|status)$|^(resolved|repaired)$|reproduc"
)
_UNMISTAKABLE = re.compile(r"root causes?( analysis)?|resolution|solution|run ?book|lessons?( learn(ed|t))?")
_MAX_WORDS = 10


def plain_label(label: str) -> str:
    """`rootCause`, `ROOT_CAUSE` and `2. Root cause:` all give `root cause`."""
    return " ".join(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", label).lower()))


def is_unmistakable(label: str) -> bool:
    """Whether it stands for its part wherever it is put."""
    return bool(_UNMISTAKABLE.fullmatch(plain_label(label)))


def part_of(label: str) -> Part | None:
    name = plain_label(label)
    if len(name.split()) > _MAX_WORDS or _NO_PART.search(name):
        return None
    return next((part for part, pattern in _PARTS.items() if re.search(pattern, name)), None)
