"""What would undo a merge, or keep it from being deployed. Where it can, it is handled in the same commit."""

import posixpath
import re
from collections.abc import Iterator

from twiceshy.gitops.deployers import IMAGE_LIST, Deployer
from twiceshy.gitops.revert.hunks import hunks_between, lines_of
from twiceshy.gitops.source.commit_files import Files, is_under
from twiceshy.gitops.source.environments import OVERRIDES, deployer_in, manifest_of_its_deployer
from twiceshy.gitops.source.images import Image
from twiceshy.gitops.source.kustomize import read_documents
from twiceshy.gitops.source.wanted_values import Setting
from twiceshy.gitops.trackers import source_of
from twiceshy.state.live import Live

_IMAGE_POLICY = re.compile(r'\{\s*"\$imagepolicy"\s*:\s*"([^"]*)"\s*\}')
_VERSION = re.compile(r"(v?\d+\.\d+\.)(\d+)(.*)")


def unblock(files: Files, live: Live, deployer: Deployer | None, settings: list[Setting]) -> Iterator[str]:
    """Makes further edits, and gives what a reviewer must know."""
    known = deployer_in(files, live, deployer)
    yield from _stop_flux_image_automation(files)
    yield from _stop_image_updater(files, live, known, settings)
    yield from _give_the_chart_a_version(files, live, known)
    if deployer and deployer.pinned_to:
        yield f"{deployer} deploys {deployer.pinned_to}, and no branch. A merge alone does not deploy this"
    if deployer and deployer.idle_because:
        yield f"{deployer} will not deploy a merge by itself, because {deployer.idle_because}"


def _stop_flux_image_automation(files: Files) -> Iterator[str]:
    """A change of the ImagePolicy could arrive after the automation's next run. A line with no marker is safe."""
    for file, text in list(files.edited.items()):
        lines = lines_of(text)
        for hunk in hunks_between(file, files.texts[file], text):
            for at in range(hunk.start, hunk.start + len(hunk.added)):
                if marker := _IMAGE_POLICY.search(lines[at]):
                    lines[at] = lines[at].replace(marker[0], f"pinned by twiceshy; its image policy was {marker[1]}")
                    files.edited[file] = "".join(lines)
                    yield (
                        f"Flux's image automation would commit the bad tag again, so {file}:{at + 1} loses its marker "
                        f"and gets no more updates. Once a good image is out, put the comment {marker[0]} back"
                    )


def _stop_image_updater(files: Files, live: Live, deployer: Deployer | None, settings: list[Setting]) -> Iterator[str]:
    is_its_file = any(posixpath.basename(each).startswith(OVERRIDES) for each in files.edited)
    entries = (each.strip().partition("=") for each in ((deployer and deployer.updates_images) or "").split(","))
    aliases = {Image.parse(image).repository: alias for alias, _, image in entries if image}
    for image in {Image.parse(each.before) for each in settings if each.is_image}:
        if not image.tag or not ((alias := aliases.get(image.repository)) or is_its_file):
            continue
        it, key = manifest_of_its_deployer(files, live), IMAGE_LIST.replace("image-list", f"{alias}.ignore-tags")
        if alias and it and it.root.get("metadata", "annotations", IMAGE_LIST):
            path, old = ("metadata", "annotations", key), it.root.text("metadata", "annotations", key)
            place = it.place_at(path, old or None, ", ".join(filter(None, (old, image.tag))))
            if not place.obstacle:
                files.write(it.file, place.edit(), is_whole=False)
                yield f"Argo CD Image Updater would commit {image.tag} again, so {it.file} tells it to ignore that tag"
                continue
        yield f"Argo CD Image Updater may commit {image.tag} again. Before you merge, have it ignore that tag"


def _give_the_chart_a_version(files: Files, live: Live, deployer: Deployer | None) -> Iterator[str]:
    source = source_of(live.workload)
    if not (deployer.rebuilds_by_version if deployer else source and source.kind == "HelmRelease"):
        return
    listed = (deployer and deployer.value_files) or []
    charts = sorted((each for each in files.all_names if posixpath.basename(each) == "Chart.yaml"), key=len)
    for file in charts:
        folder = posixpath.dirname(file) or "."
        is_edited = any(is_under(each, folder) and each not in listed for each in files.edited)
        if not is_edited or not (it := next(iter(read_documents(files, file)), None)):
            continue
        is_new = any(
            each.keys == ("version",) for each in hunks_between(file, files.texts[file], files.read_whole(file))
        )
        if not is_new and (old := _VERSION.fullmatch(it.root.text("version"))):
            version = f"{old[1]}{int(old[2]) + 1}{old[3]}"
            files.write(file, it.place_at(("version",), old[0], version).edit(), is_whole=False)
            yield f"Flux builds a chart again only when its version changes, so that becomes {version}"
        return
