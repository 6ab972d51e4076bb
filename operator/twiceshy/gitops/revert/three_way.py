"""Take an edit of one file back, also when other lines have changed since. None stands for no file."""

import json

from twiceshy.gitops.revert.hunks import hunks_between, key_of, lines_of
from twiceshy.gitops.source.commit_files import SourceError


class ConflictError(SourceError):
    """What is to be taken back has been changed again."""


def _spaced(text: str) -> bytes:
    """Git sees a conflict in edits of neighbouring lines, so each line gets one before and after that stay."""
    lines = ((json.dumps(key_of(each)), json.dumps(each)) for each in lines_of(text))
    return "".join(f"<{key}\n{line}\n>{key}\n" for key, line in lines).encode()


def _merged(base: str | None, ours: str | None, theirs: str | None) -> str | None:
    """Raises ConflictError."""
    if ours == base or theirs in (base, ours):
        return theirs if ours == base else ours
    if base is None or ours is None or theirs is None:
        raise ConflictError
    # libgit2 is large, and most operators never merge.
    from twiceshy.gitops.revert.libgit import merge_file

    if (text := merge_file(*map(_spaced, (base, ours, theirs)))) is None:
        raise ConflictError
    return "".join(json.loads(each) for each in text.split("\n") if each.startswith('"'))


def taken_back(file: str, before: str | None, edited: str | None, now: str | None) -> str | None:
    """Raises ConflictError."""
    meant = list(hunks_between(file, before, edited))
    try:
        text = _merged(edited, now, before)
        # Another object in the file may have the very same lines.
        if {it.identity for it in hunks_between(file, text, now)} - {it.identity for it in meant}:
            raise ConflictError
    except ConflictError:
        raise ConflictError(f"{meant[0]} has been changed again since; take the change back by hand") from None
    return text


def is_kept(before: str | None, edited: str | None, now: str | None) -> bool:
    """Whether the file still has all of the edit."""
    try:
        return _merged(before, now, edited) == now
    except ConflictError:
        return False
