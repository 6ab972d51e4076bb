"""Revert the commits behind a change, as far as they are about this workload."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace

from twiceshy.api.remediation import Change
from twiceshy.gitops.revert.belonging import Belonging, Belongs, are_parallel
from twiceshy.gitops.revert.blame import Blame
from twiceshy.gitops.revert.clues import Clue, clues_for, words_in
from twiceshy.gitops.revert.commits import Patch, Window, under_todays_names
from twiceshy.gitops.revert.hunks import Hunk, carried_over, without
from twiceshy.gitops.revert.reach import reach_of
from twiceshy.gitops.revert.three_way import ConflictError, taken_back
from twiceshy.gitops.source import writing
from twiceshy.gitops.source.commit_files import Files, SourceError, beside, is_under, is_yaml
from twiceshy.gitops.source.edits import Edits, Subject, finished
from twiceshy.gitops.source.environments import unused_files
from twiceshy.gitops.source.kustomize import is_kustomization, read_documents
from twiceshy.gitops.source.references import may_name_others
from twiceshy.gitops.source.tree import documents
from twiceshy.gitops.source.wanted_values import settings_for
from twiceshy.masking import secret_spans
from twiceshy.state.live import Live
from twiceshy.state.writes import after, reverse

_LISTED = 3


class NoCommitError(SourceError):
    """An older commit may still be the one."""


def rollback_for(
    files: Files, it: Subject, changes: list[Change], patches: list[Patch], window: Window, others: list[Live]
) -> Edits:
    """`patches` are the newest first, and `others` the namespace's other workloads. Raises SourceError."""
    files, settings = replace(files, edited={}), settings_for(it.live, changes)
    states = after(it.live, reverse(changes)), after(it.live, changes)
    belonging = Belonging(states, others, unused_files(files, it.live, it.deployer))
    words = {file: {*words_in([text])} for file, text in files.texts.items() if text}
    blame = Blame(under_todays_names(patches), window, belonging, files.root, it.named, words)
    trails = {clue: blame.trails_of(clue) for clue in clues_for(settings, changes)}
    blamed = {hunk for own in trails.values() for trail in own for _, hunk in trail}
    unexplained, edits = [clue for clue, own in trails.items() if not own], Edits()
    # A value that a chart or a library computes shows in no commit, so only the time tells where it came from.
    may_be_computed = any(not _is_drift(each, words) for each in unexplained)
    for patch in blame.patches:
        own = [each for each in patch.hunks if each in blamed]
        if own or (may_be_computed and window.has(patch.logged)):
            _revert(files, patch, own, list(_companions(blame, patch, own, is_generous=may_be_computed)), edits)
    if not edits.reverts:
        raise NoCommitError(
            f"no commit under {files.root} brought {unexplained[0].subject if unexplained else 'this change'}, as far "
            "as its history was read. If the change was made outside Git, have your GitOps tool sync. Otherwise "
            "correct git.path, or revert its commit by hand"
        )
    if unexplained:
        subjects = ", ".join(list(dict.fromkeys(each.subject for each in unexplained))[:_LISTED])
        edits.remarks.append(f"No commit shows {subjects}. Check that this revert changes that too")
    _unlist_deleted_files(files)
    edits.remarks += reach_of(files, it.live, settings, blame, trails, others)
    return finished(files, it, settings, edits)


def _is_drift(clue: Clue, words: dict[str, set[str]]) -> bool:
    """Whether the source has the earlier value, and no trace of the present one."""
    has_good, has_bad = (any(side & each for each in words.values()) for side in (clue.good, clue.bad))
    return has_good and bool(clue.bad) and not has_bad


def _companions(blame: Blame, patch: Patch, blamed: list[Hunk], *, is_generous: bool) -> Iterator[Hunk]:
    """What else the commit did to this workload. `is_generous` if some value has not been found in any commit."""
    rest = [each for each in patch.hunks if each not in blamed and not each.is_a_separator]
    belongs = {each: blame.belonging.of(each) for each in rest}
    sure = [*blamed, *(each for each in rest if belongs[each] == Belongs.TO_IT)]
    twins = [
        (each, own)
        for each in rest
        for own in sure
        if (are_parallel(each, own) or (each.file, each.keys[:-1]) == (own.file, own.keys[:-1]))
        and (blame.preference(each, own) < blame.preference(own, each) or (own in blamed and each.file != own.file))
    ]
    scopes = {each.address[: _shared(each, own) + 1] for each, own in twins}
    is_for_many = bool(twins) or Belongs.TO_ANOTHER in (belongs[it] for it in rest if not it.file.endswith(".md"))
    chosen = [
        each
        for each in rest
        if belongs[each] == Belongs.TO_IT or (belongs[each] == Belongs.UNKNOWN and (is_generous or not is_for_many))
        if not any(each.address[: len(scope)] == scope for scope in scopes)
    ]
    # A file and the line that lists it come and go together.
    whole = [file for file, sides in patch.versions.items() if None in sides]
    for each in rest:
        listed = [file for file in whole if file != each.file and _names_the_file(each, file)]
        if any(it.file in listed for it in (*blamed, *chosen)) if listed else each in chosen:
            yield each


def _shared(one: Hunk, other: Hunk) -> int:
    return len(posixpath.commonprefix([one.address, other.address]))


def _names_the_file(hunk: Hunk, file: str) -> bool:
    return bool(hunk.keys) and posixpath.basename(file) in "".join((*hunk.added, *hunk.removed))


def _revert(files: Files, patch: Patch, blamed: list[Hunk], companions: list[Hunk], edits: Edits) -> None:
    """A companion that cannot be reverted is left, and named. Raises ConflictError for a blamed hunk."""
    commit, done = patch.logged.commit, list[Hunk]()
    for file, (before, later) in patch.versions.items():
        chosen = [each for each in blamed if each.file == file]
        others = [each for each in companions if each.file == file]
        if not chosen and not others:
            continue
        now, is_as_it_was = files.read_whole(file), True

        def reverted(hunks: list[Hunk], file: str = file, now: str | None = now) -> str | None:
            own = [it for it in patch.hunks if it.file == file and (it in hunks or (hunks and it.is_a_separator))]
            return taken_back(file, without(own, *patch.versions[file]), patch.versions[file][1], now)

        try:
            text = reverted(chosen)
        except ConflictError as error:
            text, is_as_it_was = now, False
            for each in chosen:
                text = text and carried_over(each, text)
            if not text:
                raise ConflictError(f"{commit.short_id} cannot be reverted, because {error}") from None
        for each in others:
            if _brings_back_a_secret(each):
                edits.remarks.append(f"{each} stays, because it would get back what looks like a secret")
                continue
            try:
                text = reverted([*chosen, each]) if is_as_it_was else reverted([each], now=text)
                chosen.append(each)
            except ConflictError:
                if carried := text and carried_over(each, text):
                    text, is_as_it_was, chosen = carried, False, [*chosen, each]
                    continue
                edits.remarks.append(f"{each} stays, because it has been changed again since {commit.short_id}")
        if is_yaml(file) and text and not documents(text) and all(map(documents, filter(None, (before, later, now)))):
            raise SourceError(
                f"{commit.short_id} cannot be reverted for this workload alone; do that by hand in {file}"
            )
        if text != now:
            files.edited[file] = text
        done += chosen
    if done:
        edits.reverts.append(commit)
        edits.places += map(str, done)
    if done and (left := [each for each in patch.hunks if each not in done and not each.is_a_separator]):
        edits.remarks.append(f"The rest of {commit.short_id} stays, such as {', '.join(map(str, left[:_LISTED]))}")


def _brings_back_a_secret(hunk: Hunk) -> bool:
    text = "".join(hunk.removed)
    return any(text[start:end] not in "".join(hunk.added) for start, end in secret_spans(text))


def _unlist_deleted_files(files: Files) -> None:
    """A later commit may have added to the very list that named one. Left there, it would break the whole build."""
    for deleted in [file for file, text in files.edited.items() if text is None]:
        for file in filter(is_kustomization, files.all_names):
            for it in read_documents(files, file):
                entries = (each for _, value in it.root.entries for each in value.items())
                if entry := next((e for e in entries if beside(file, e.value or e.text("path")) == deleted), None):
                    files.write(file, writing.remove(it.text, entry), is_whole=False)
        name = re.compile(rf"^[^#\n]*(?<![\w.-]){re.escape(posixpath.basename(deleted))}\b", re.MULTILINE)
        near = (each for each in files.all_names if is_under(deleted, posixpath.dirname(each) or "."))
        if user := next((it for it in filter(may_name_others, near) if name.search(files.read(it) or "")), None):
            raise SourceError(f"the revert would delete {deleted}, which {user} has come to need; do it by hand")
