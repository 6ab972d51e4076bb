"""Whether the close of a pull request is a person's judgement of the fix. In doubt it is not, and teaches nothing."""

import re
from datetime import timedelta
from typing import NamedTuple

from twiceshy.clients.git.host import Closer, Comment

# An older comment, such as "I will merge this after lunch", is not the reason for the close.
_BELONGS_TO_IT = timedelta(minutes=30)
# Deleting a branch closes its pull requests too. Only a comment that came with the close shows that it was meant.
_ONE_GESTURE = timedelta(seconds=3)
# Many bots use an ordinary account, which no host marks.
_MACHINE_NAME = re.compile(
    r"(^|[-_.\[])((ro|stale|depend[ae]|merge|triage)?bot|automation|actions|renovate|stale|service[-_]account)"
    r"\d*($|[-_.\]])",
    re.IGNORECASE,
)
_HOUSEKEEPING = re.compile(
    r"\binactivity\b|\b(no|lack of|without|not had|not seen)( \w+){0,2} activity\b"
    r"|\b(marked|labell?ed|clos\w+)( it| this)?( as)? stale\b"
    r"|\b(PR|MR|(pull|merge) request|it|this) (is|was|has been|has gone|went) (stale|stalled|inactive)\b"
    r"|\b(auto-?|automatically )clos(ed|ing)\b|\bclos(ed|ing) automatically\b",
    re.IGNORECASE,
)
_LONGEST_READ = 4096


class Closing(NamedTuple):
    # The person's own words, if they rejected the fix.
    reason: str | None = None
    # Otherwise, why the close says nothing about the fix.
    unjudged: str | None = None


def judged(closer: Closer | None, comments: list[Comment], *, has_branches: bool) -> Closing:
    """`comments` are the oldest first, and without twiceshy's own."""
    if not closer:
        return Closing(unjudged="the host does not say who closed it")
    if closer.is_bot or _MACHINE_NAME.search(closer.name):
        return Closing(unjudged=f"{closer.name}, which closed it, is taken to be a bot")
    last = next((each for each in reversed(comments) if each.by == closer.name and each.text.strip()), None)
    if not has_branches and not (last and abs(closer.at - last.at) <= _ONE_GESTURE):
        return Closing(unjudged="its branch, or the one that it was to be merged into, was deleted")
    if not last or closer.at - last.at > _BELONGS_TO_IT:
        return Closing(unjudged=f"{closer.name} gave no reason with the close")
    if _HOUSEKEEPING.search(last.text[:_LONGEST_READ]):
        return Closing(unjudged=f"{closer.name} closed it only because nobody had attended to it")
    return Closing(reason=last.text.strip())
