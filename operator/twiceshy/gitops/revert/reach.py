"""Whom else a revert changes. Nothing is rendered, so that can only be told from what the others run."""

import posixpath
from collections.abc import Iterator

from twiceshy.gitops.revert.belonging import Belongs
from twiceshy.gitops.revert.blame import Blame, Trail
from twiceshy.gitops.revert.clues import Clue, came_and_went
from twiceshy.gitops.source.commit_files import Files, SourceError, is_under
from twiceshy.gitops.source.environments import is_a_charts_own
from twiceshy.gitops.source.helm_values import is_template, relaxed
from twiceshy.gitops.source.images import Image
from twiceshy.gitops.source.wanted_values import Setting
from twiceshy.gitops.trackers import source_of
from twiceshy.state.live import Live
from twiceshy.state.templates import containers, literal_env

_LISTED = 4


def reach_of(
    files: Files, live: Live, settings: list[Setting], blame: Blame, trails: dict[Clue, list[Trail]], others: list[Live]
) -> Iterator[str]:
    """What a reviewer must know. Raises SourceError if other programs would go back too."""
    environments = [
        it for it in files.all_names if "values" in posixpath.basename(it) and not is_a_charts_own(files, it)
    ]
    for file in sorted(files.edited):
        if not is_under(file, files.root):
            yield f"{file} is outside this workload's own path. Whatever else is built from it changes too"
        elif environments[1:] and (is_template(files, file) or is_a_charts_own(files, file)):
            yield f"{file} is part of the chart, so every environment that is built from it changes too"
    alongside = [each for each in others if _is_built_with(each, live, files)]
    for setting in settings:
        for patch, hunk in (it[0] for clue, own in trails.items() if clue.subject == str(setting) for it in own):
            came = came_and_went(hunk)[0]
            is_one_of_several = any(
                it is not hunk and came & came_and_went(it)[0] for it in patch.hunks if not blame.belonging.of(it)
            )
            sharers = [each for each in alongside if _has_the_same(each, setting)]
            is_its_own = blame.belonging.of(hunk) == Belongs.TO_IT and not _is_for_all(hunk.keys)
            if not sharers or is_one_of_several or (is_its_own and not setting.is_image):
                continue
            twins = [each for each in sharers if not setting.is_image or setting.before in _images(each)]
            if not is_its_own and (strangers := [each for each in sharers if each not in twins]):
                raise SourceError(
                    f"{hunk} also gives the version of {_listed(strangers)}, so {patch.logged.commit.short_id} cannot "
                    "be reverted for this workload alone. Revert it by hand, or give the workload a version of its own"
                )
            if twins and not (is_its_own and hunk.identity.name):
                yield f"This may also change {setting.field} of {_listed(twins)}, which is not verified"


def _is_for_all(keys: tuple[str, ...]) -> bool:
    return keys[:1] == ("global",)


def _listed(workloads: list[Live]) -> str:
    return ", ".join(str(each.target) for each in workloads[:_LISTED])


def _images(live: Live) -> list[str]:
    return [each.get("image", "") for each in containers(live.template["spec"])]


def _has_the_same(other: Live, it: Setting) -> bool:
    if it.is_image:
        return Image.parse(it.before)[1:] in (Image.parse(each)[1:] for each in _images(other))
    return (it.field, it.before) in literal_env(other.template)


def _is_built_with(other: Live, live: Live, files: Files) -> bool:
    """By the same object of a GitOps tool, or from a source that names it."""
    if (ours := source_of(live.workload)) and (theirs := source_of(other.workload)):
        return ours == theirs
    own = other.target.name.removeprefix(
        posixpath.commonprefix([other.target.name, live.target.name]).rpartition("-")[0]
    )
    return any(relaxed(own) in relaxed(f"{file}{files.texts.get(file) or ''}") for file in files.names)
