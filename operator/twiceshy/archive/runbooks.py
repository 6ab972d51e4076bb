"""Tell a runbook from a post-mortem. A runbook is kept whole, because any part of it alone can do harm."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePosixPath

from twiceshy.api.excerpts import is_caution
from twiceshy.api.write_up import WriteUp
from twiceshy.archive.headings import is_unmistakable, plain_label
from twiceshy.archive.record_files import READERS
from twiceshy.archive.sections import LABEL_LEVEL, NUMBERED, STEP, Section, sections_of
from twiceshy.archive.steps import (
    COMMAND,
    ITEM,
    are_steps,
    heads_a_story,
    heads_action_items,
    items_in,
    names_an_incident,
    tell_a_story,
)

_REMEDIES = ("runbook", "resolution", "fixed_by")
_RUNBOOK = re.compile(r"\b(run|play) ?books?\b")
# What a title or a file's name, and what a heading, says for a post-mortem (above zero) or for a runbook.
_NAMES = {
    r"post ?mortem|\brca\b|\bpir\b|incident (report|review|on)|retrospective": 3,
    r"(run|play) ?book|how to|\bsop\b|procedure|checklist|troubleshooting|\bguide\b": -4,
}
_HEADINGS = {
    r"timeline": 2,
    r"what happened|(go|went) (so )?(well|wrong|poorly|badly)|got lucky|we (did|fixed|learn)|(actions|steps) taken": 2,
    r"lesson|learnings|take ?aways|(action|review) (items|points|actions)": 1,
    r"diagnosis|troubleshooting|procedure|instructions|escalation|^steps$": -1,
}
_ONE_CAUSE = re.compile(r"^(?!.*(possible|common|likely|known|usual|typical)).*(\bcause\b|root ?causes|\brca\b)")
_POST_MORTEM = 2
_MOST_STEPS = 100


def _is_step(it: Section) -> bool:
    if STEP.match(it.heading):
        return True
    is_named_so = COMMAND.match(plain_label(it.heading)) or (it.level < LABEL_LEVEL and NUMBERED.match(it.heading))
    return bool(is_named_so) and it.parts[-1] in (None, *_REMEDIES) and not is_unmistakable(it.heading)


def _stands_alone(it: Section) -> bool:
    """Whether it is no subsection of a part, or of a timeline."""
    return not any(it.parts[:-1]) and not any("timeline" in plain_label(each.heading) for each in it.parents)


def _is_a_post_mortem(write_up: WriteUp, sections: list[Section], *, is_dated: bool) -> bool:
    """In doubt it is none: a post-mortem that is shown whole is only long."""
    path = PurePosixPath(write_up.source)
    name = plain_label(f"{write_up.title} {path.name}")
    alone = [each for each in sections if each.heading and _stands_alone(each)]
    steps = [each for each in alone if _is_step(each)]
    headings = [plain_label(each.heading) for each in sections if not _is_step(each)]
    signs = [
        *(weight for pattern, weight in _NAMES.items() if re.search(pattern, name)),
        *(weight for pattern, weight in _HEADINGS.items() if any(re.search(pattern, each) for each in headings)),
        -bool(_RUNBOOK.search(plain_label(str(path.parent)))),
        -2 * (len(steps) > 1),
        -any(is_caution(each.heading) for each in alone),
    ]
    has_a_cause = any(_ONE_CAUSE.search(each) for each in headings)
    # A runbook has no need to name one of its sections so.
    signs.append(has_a_cause and any(_RUNBOOK.fullmatch(each) for each in headings))
    # Many runbooks have all of these, so they only add to another sign.
    hints = [has_a_cause, is_dated, names_an_incident(name)]
    return max(signs) > 0 and sum(signs) + sum(hints) >= _POST_MORTEM


def _is_aside(it: Section) -> bool:
    """Whether it is a timeline or a list of action items, or is under one and names no remedy itself."""
    for each in (it, *reversed(it.parents)):
        # A title may mention either.
        if each.level > 1 and (heads_a_story(each.heading) or heads_action_items(each.heading)):
            return True
        if each.parts and each.parts[-1] in _REMEDIES:
            break
    return False


def _has_bulleted_steps(write_up: WriteUp, sections: list[Section], *, is_dated: bool) -> bool:
    """Action items are worded as steps are, so the rest of the file decides which they are."""
    hints = is_dated + names_an_incident(f"{write_up.title} {write_up.source}")
    lists: dict[Section, list[str]] = defaultdict(list)
    for each in sections:
        # An item that begins in bold is a section of its own.
        is_an_item = ITEM.match(each.source_line) and not heads_a_story(each.heading)
        lists[next(reversed(each.parents), sections[0]) if is_an_item else each] += each.raw
    if hints > 1 or any(heads_a_story(each.heading) or tell_a_story(items_in(raw)) for each, raw in lists.items()):
        return False
    after = bool(hints or write_up.root_cause)
    items = []
    for each, raw in lists.items():
        labels = [*(it.heading for it in (*each.parents, each)), *(line for line in raw if line.rstrip().endswith(":"))]
        is_work = any(heads_action_items(label, after_an_incident=after) for label in labels)
        if not is_work and (not each.part or (each.part == "symptoms" and not after)):
            items += items_in(raw)
    return are_steps(items)


def _instructs(write_up: WriteUp, sections: list[Section], *, is_dated: bool) -> bool:
    # Under "Overview" or "Timeline", a numbered list may as well tell a story.
    plain = [
        line
        for each in sections
        if (not each.part or NUMBERED.match(each.source_line)) and "timeline" not in plain_label(each.heading)
        for line in each.raw
    ]
    return (
        any(each.part in _REMEDIES or (each.heading and _is_step(each)) for each in sections)
        or _has_numbered_steps("\n".join(plain))
        or _has_bulleted_steps(write_up, sections, is_dated=is_dated)
        or any(line.lstrip().startswith(("```", "~~~", "$ ")) for line in plain)
        or bool(_RUNBOOK.search(plain_label(f"{write_up.title} {write_up.source}")))
    )


def _has_numbered_steps(text: str) -> bool:
    return sum(bool(NUMBERED.match(line)) for line in text.split("\n")) > 1


def has_steps(text: str) -> bool:
    return _has_numbered_steps(text) or are_steps(items_in(text.split("\n")))


def _beside(root: Section, sections: list[Section]) -> Iterator[Section]:
    """The unknown sections that touch it, if it may be one step among them."""
    has_code = any("`" in line or line.startswith(("    ", "\t")) for line in root.lines)
    if not (_is_step(root) or (has_code and not is_unmistakable(root.heading)) or not root.body):
        return
    peers = [each for each in sections if each.heading and (each.parents, each.level) == (root.parents, root.level)]
    place = peers.index(root) if root in peers else len(peers)
    for side in (reversed(peers[:place]), peers[place + 1 :]):
        yield from itertools.takewhile(lambda it: not it.part and "timeline" not in plain_label(it.heading), side)


def _runbook_part(sections: list[Section]) -> list[Section]:
    """Few post-mortems have a heading for it. What ended the incident is then what to do next time."""
    own = {each for each in sections if _RUNBOOK.search(plain_label(each.heading)) and each.part == "runbook"}
    roots = own or {each for each in sections if each.part in _REMEDIES}
    alone = [each for each in sections if each.heading and _stands_alone(each)]
    steps = [each for each in alone if _is_step(each)]
    if not roots and len(steps) < 2:
        return []
    chosen = {*roots, *steps, *(each for each in alone if is_caution(each.heading))}
    anchors = [each for each in alone if each in roots or _is_step(each)]
    chosen |= {near for each in anchors[:_MOST_STEPS] for near in _beside(each, sections)}
    return [
        each
        for each in sections
        if own.intersection((*each.parents, each))
        or (each in chosen and not _is_aside(each))
        or (
            chosen.intersection(each.parents)
            and not _is_aside(each)
            and (each.part in _REMEDIES or not is_unmistakable(each.heading))
        )
    ]


def _as_written(sections: list[Section]) -> str:
    """Without a first heading that only says what all of it is."""
    lines = [line for each in sections for line in each.raw]
    first = next((each for each in sections if each.heading), None)
    is_alone = all(each is first or first in each.parents or not "".join(each.raw).strip() for each in sections)
    if first and is_alone and first.part in _REMEDIES and not _is_step(first):
        bare = [*first.lines, *(line for each in sections if first in each.parents for line in each.raw)]
        # A command that is indented would lose its indent.
        lines = lines if "\n".join(bare).lstrip("\n").startswith(("    ", "\t")) else bare
    return "\n".join(lines).strip()


def with_runbook(write_up: WriteUp, *, is_dated: bool) -> WriteUp:
    """From its stored text alone, so that it also serves for what an earlier release imported."""
    sections = sections_of(write_up.text, write_up.source)[1]
    tops = [each for each in sections if each.level == 1]
    # Any other first heading may as well be the first step.
    if len(tops) == 1 and not any(0 < each.level < LABEL_LEVEL for each in sections[: sections.index(tops[0])]):
        [title] = tops
        title.raw, title.heading = title.lines if title.heading in (write_up.title, "") else title.raw, ""
    if _is_a_post_mortem(write_up, sections, is_dated=is_dated) or not _instructs(
        write_up, sections, is_dated=is_dated
    ):
        return write_up.model_copy(update={"is_runbook": False, "runbook": _as_written(_runbook_part(sections))})
    # A step such as "Restore the dump" or "Prevent writes" is no resolution and no lesson.
    return write_up.model_copy(
        update={"is_runbook": True, "runbook": _as_written(sections), "resolution": "", "lesson": ""}
    )


def migrated(stored: WriteUp) -> WriteUp:
    """Earlier releases picked among a runbook's sections, but stored its whole text too."""
    if stored.is_runbook is not None or PurePosixPath(stored.source).suffix.lower() in READERS:
        return stored
    return with_runbook(stored, is_dated=bool(stored.date))
