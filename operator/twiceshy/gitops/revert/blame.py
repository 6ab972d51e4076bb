"""Find the pieces of the history that brought one value."""

import itertools
import posixpath
from dataclasses import dataclass

from twiceshy.api.git import SourcePlace
from twiceshy.gitops.revert.belonging import Belonging, Belongs, are_parallel
from twiceshy.gitops.revert.clues import Clue, came_and_went, is_telling
from twiceshy.gitops.revert.commits import Patch, Window
from twiceshy.gitops.revert.hunks import Hunk
from twiceshy.gitops.source.commit_files import SourceError, is_under
from twiceshy.state.targets.target_registry import TARGETS

# The hunk that wrote the present value, and then those before it in the same place, back to the earlier value.
Trail = list[tuple[Patch, Hunk]]


@dataclass(frozen=True)
class Blame:
    # The newest first.
    patches: list[Patch]
    window: Window
    belonging: Belonging
    root: str
    named: list[SourcePlace]
    # By file, all the words of today's source.
    words: dict[str, set[str]]

    def trails_of(self, clue: Clue) -> list[Trail]:
        """Several if one commit wrote it in several places. Raises SourceError if only one of those can be meant."""
        found = [
            (self._rank(clue, trail), trail)
            for place, patch in enumerate(self.patches)
            for hunk in patch.hunks
            if (trail := self._trail(clue, place, hunk))
        ]
        if not (found := [each for each in found if each[0]]):
            return []
        best, first = max(found, key=lambda each: each[0])
        own = [trail for rank, trail in found if rank[:-1] == best[:-1] and trail[0][0] is first[0][0]]
        kept = [each for each in own if not any(self._gives_way(each[0][1], other[0][1]) for other in own)]
        for hunk, other in itertools.combinations((each[0][1] for each in kept), 2):
            if self._are_rivals(hunk, other):
                raise SourceError(
                    f"one commit changed {clue.subject} at {hunk} or at {other}. Name the right one under git.places "
                    "in the policy, or let the operator read the GitOps tool's objects"
                )
        return kept

    def _trail(self, clue: Clue, place: int, hunk: Hunk) -> Trail | None:
        came, went = came_and_went(hunk)
        is_a_removal = clue.good & went and not (clue.bad and came)
        if not (clue.bad & came or is_a_removal) or not self.belonging.of(hunk):
            return None
        trail = [(self.patches[place], hunk)]
        for patch in self.patches[place + 1 :]:
            if clue.good & went or not went or not clue.good:
                break
            for each in (it for it in patch.hunks if it.file == hunk.file):
                if (each.address == hunk.address or not each.removed) and went & (words := came_and_went(each))[0]:
                    trail.append((patch, each))
                    went = words[1]
                    break
        return trail if clue.good & went or self._uncovers_it(clue, trail, went) else None

    def _uncovers_it(self, clue: Clue, trail: Trail, went: set[str]) -> bool:
        """Whether the earlier value is a default or a base's, which the trail's first commit began to override."""
        first = trail[-1][1]
        if not first.keys and first.identity.kind.lower() in clue.keys:
            return not clue.good
        # Taking that back would delete the whole object. A patch has no selector.
        if not first.keys and first.identity.kind and "selector:" in "".join(first.added):
            return False
        elsewhere = (words for file, words in self.words.items() if file != first.file or not first.is_in_a_new_file)
        is_recent = all(self.window.has(patch.logged) for patch, _ in trail)
        if first.is_in_a_new_file:
            is_an_override = posixpath.basename(first.file).startswith(".argocd-source") and not trail[1:]
            return is_an_override or (is_recent and (not clue.good or any(clue.good & each for each in elsewhere)))
        return not clue.good or (not went and (is_recent or not trail[1:] or any(clue.good & it for it in elsewhere)))

    def _rank(self, clue: Clue, trail: Trail) -> tuple[int, ...]:
        """Empty for a mere coincidence."""
        patch, hunk = trail[0]
        shown = (clue.bad & came_and_went(hunk)[0]) | (clue.good & came_and_went(trail[-1][1])[1])
        is_named, is_recent = clue.is_named_in(hunk), self.window.has(patch.logged)
        is_whole = bool(shown & clue.bad and shown & clue.good)
        if not (is_named or is_telling(shown) or (is_whole and is_recent)):
            return ()
        is_given = any(self._is_given(each, hunk) for each in self.named)
        belongs = self.belonging.of(hunk)
        is_sure = belongs > Belongs.PERHAPS
        return is_given, is_named or is_telling(shown), is_sure, is_recent, belongs, is_whole or not is_recent, is_named

    def _is_given(self, place: SourcePlace, hunk: Hunk) -> bool:
        keys = iter(hunk.keys)
        has_key = not place.key or all(each in keys for each in place.key.split("."))
        return place.file_under(self.root) in (None, hunk.file) and has_key

    def _gives_way(self, hunk: Hunk, other: Hunk) -> bool:
        return self._are_rivals(hunk, other) and self.preference(hunk, other) < self.preference(other, hunk)

    def _are_rivals(self, hunk: Hunk, other: Hunk) -> bool:
        """Whether at most one of them is the workload's, and the other for another workload or environment."""
        if hunk.file == other.file:
            is_one_object = hunk.identity == other.identity and hunk.identity.kind in TARGETS
            return are_parallel(hunk, other) and not is_one_object
        is_shared = any(not is_under(it.file, self.root) or self._is_a_base(it.file) for it in (hunk, other))
        return are_parallel(hunk, other) and not is_shared

    def _is_a_base(self, file: str) -> bool:
        is_a_charts = file.endswith("values.yaml") and f"{file.removesuffix('values.yaml')}Chart.yaml" in self.words
        return (
            is_a_charts and len([it for it in self.words if it.endswith("Chart.yaml")]) == 1
        ) or "/base/" in f"/{file}"

    def preference(self, hunk: Hunk, other: Hunk) -> tuple[int, bool]:
        """How much speaks for it in those parts of its address that the other lacks."""
        own = [each for each in hunk.address if each not in other.address]
        leanings = (self.belonging.leaning(each, is_a_file=each not in hunk.keys) for each in own)
        return max(leanings, default=0), any(map(self.belonging.names_its_namespace, own))
