"""Split Markdown or plain text at its headings and labels."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from twiceshy.archive.headings import Part, is_unmistakable, part_of, plain_label
from twiceshy.archive.passages import PARSER, plain_blocks
from twiceshy.archive.record_fields import field_of

_LABELS = [
    re.compile(r" ?(?:[-*+] |\d+[.)] )?(\*\*|__)(?P<label>[^*_]{2,80})\1 ?[:–—-]? ?(?P<rest>.*)"),  # noqa: RUF001
    re.compile(r"\| *[*_]*(?P<label>[^|*]{2,40}?)[*_]* *\| *(?P<rest>[^|]+)\| *"),
    re.compile(r"(?P<label>[A-Z][\w'/-]*(?: [\w'/&-]+){0,3}) ?:(?: +(?P<rest>.*)|$)"),
    re.compile(r"(?:={1,4} |h\d\. )(?P<label>.{2,80})(?P<rest>)"),
    re.compile(r"(?P<label>[A-Z][\w'/-]*(?: [\w'/&-]+){0,3}\??) *(?P<rest>)"),
]
LABEL_LEVEL = 7
_LIST_ITEM = re.compile(r" ?(?:[-*+]|\d+[.)]) ")
NUMBERED = re.compile(r" ?\d+[.)] ")
# As in `2. **Restore** the backup`, where the sentence goes on.
_BOLD_VERB = re.compile(r" ?\d+[.)] (\*\*|__)[^*_:]+\1 [a-z`]")
STEP = re.compile(r"step \d", re.IGNORECASE)
_RST_UNDERLINE = re.compile(r"(?<=\S\n)(?:~{4,}|\^{4,})$", re.MULTILINE)


@dataclass(eq=False)
class Section:
    # The parts that its own heading and those above it stand for, the outermost first.
    parts: list[Part | None]
    heading: str = ""
    source_line: str = ""
    lines: list[str] = field(default_factory=list)
    # As it was written, with its heading.
    raw: list[str] = field(default_factory=list)
    level: int = 0
    parents: list["Section"] = field(default_factory=list)

    @property
    def part(self) -> Part | None:
        """`What went wrong` under `Lessons` is a lesson, but `Root cause` under `Summary` is the cause."""
        parts = [part for part in self.parts if part]
        if parts and parts[-1] in ("failed_actions", "corrections", "fixed_by"):
            return parts[-1]
        return next((part for part in parts if part != "symptoms"), "symptoms" if parts else None)

    @property
    def body(self) -> str:
        return "\n".join(self.lines).strip()


def _marks(lines: list[str]) -> Iterator[tuple[int, str, str]]:
    """For each line its heading level (0 for none), heading and remaining text."""
    headings: dict[int, tuple[int, str, str]] = {}
    code: set[int] = set()
    tokens = PARSER.parse("\n".join(lines))
    for place, token in enumerate(tokens):
        span = range(*token.map) if token.map else range(0)
        if token.type == "heading_open":
            headings |= dict.fromkeys(span, (0, "", ""))
            headings[span[0]] = (int(token.tag[1]), " ".join(plain_blocks(tokens[place + 1].content, inline=True)), "")
        elif token.type in ("fence", "code_block"):
            code.update(span)
    for number, line in enumerate(lines):
        after_gap = number == 0 or not lines[number - 1].strip()
        yield headings.get(number) or (None if number in code else _label(line, after_gap)) or (0, "", line)


def _label(line: str, after_gap: bool) -> tuple[int, str, str] | None:
    line = re.sub(r"(?<=\S) {2,}", " ", line)
    listed = bool(_LIST_ITEM.match(line))
    if listed and after_gap and line[0].isdigit() and is_unmistakable(line):
        return LABEL_LEVEL, line, ""
    if _BOLD_VERB.match(line):
        return None
    for pattern in _LABELS:
        if (found := pattern.fullmatch(line)) and (after_gap or pattern is not _LABELS[-1]):
            # Any bold label ends the part before it. Without bold, only a name that we know is a label.
            known = field_of(found["label"]) or plain_label(found["label"]) == "timeline"
            if known or pattern is _LABELS[0]:
                # The items of a list stay under the label above it.
                return LABEL_LEVEL + listed, found["label"], (found["rest"] or "").strip()
    return None


def sections_of(text: str, source: str) -> tuple[str, list[Section]]:
    """The first heading, if it is a title, and the sections."""
    # To Markdown, such an underline would open a block of code.
    lines = (_RST_UNDERLINE.sub("----", text) if source.lower().endswith(".rst") else text).split("\n")
    title, sections = "", [Section([])]
    above: dict[int, Part | None] = {}
    for line, (level, heading, rest) in zip(lines, _marks(lines), strict=True):
        if not level:
            sections[-1].lines.append(rest)
            sections[-1].raw.append(line)
            continue
        # "Step 2: Find the cause" is a step, and no cause.
        part = "runbook" if STEP.match(heading) else part_of(heading)
        is_first = len(sections) == 1 and level < LABEL_LEVEL
        if is_first and (not part or level == 1 or len(heading.split()) > 3):
            title, part = heading, part if len(heading.split()) <= 2 else None
        above = {outer: each for outer, each in above.items() if outer < level and not is_unmistakable(heading)}
        parents = [each for each in (*sections[-1].parents, sections[-1]) if 0 < each.level < level]
        sections.append(Section([*above.values(), part], heading, line, [rest], [line], level, parents))
        # `RCA: checkout` as a title does not make all that follows a cause.
        above[level] = None if is_first and title and not is_unmistakable(title) else part
    return title, sections
