"""Read a write-up in Markdown or plain text."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath

import yaml

from twiceshy.archive.dates import first_date
from twiceshy.archive.fields import TOO_LONG, Draft, Fields, TextLoader, field_of, yaml_problem
from twiceshy.archive.labels import Part, is_unmistakable, part_of, plain_label
from twiceshy.archive.passages import PARSER, plain_blocks
from twiceshy.archive.problems import NotAWriteUpError, UnreadableError
from twiceshy.model.write_up import MAX_LENGTH, printable, safe_prose

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(?P<yaml>[\w\"'#].*?)\n(?:---|\.\.\.)[ \t]*(?:\n|$)", re.DOTALL)
# Comments and what a site generator runs. Code is left as it is, and so is a placeholder such as `<%= namespace %>`.
_NOT_CONTENT = re.compile(
    r"(?P<code>^[ \t]*+(?P<fence>```|~~~)(?![^\n]*`).*?(?:^[ \t]*+(?P=fence)|\Z)|`[^`\n]++`)"
    r"|<!--.{0,5000}?-->|<%(?!=(?! ?(?:current_page|partial|yield)\b)).{0,500}?%>|\{\{[<%].{0,500}?[>%]\}\}",
    re.DOTALL | re.MULTILINE,
)
_LABELS = [
    re.compile(r" ?(?:[-*+] |\d+[.)] )?(\*\*|__)(?P<label>[^*_]{2,80})\1 ?[:–—-]? ?(?P<rest>.*)"),  # noqa: RUF001
    re.compile(r"\| *[*_]*(?P<label>[^|*]{2,40}?)[*_]* *\| *(?P<rest>[^|]+)\| *"),
    re.compile(r"(?P<label>[A-Z][\w'/-]*(?: [\w'/&-]+){0,3}) ?:(?: +(?P<rest>.*)|$)"),
    re.compile(r"(?:={1,4} |h\d\. )(?P<label>.{2,80})(?P<rest>)"),
    re.compile(r"(?P<label>[A-Z][\w'/-]*(?: [\w'/&-]+){0,3}\??) *(?P<rest>)"),
]
_LABEL_LEVEL = 7
_LIST_ITEM = re.compile(r" ?(?:[-*+]|\d+[.)]) ")
_NUMBERED = re.compile(r" ?\d+[.)] ")
# As in `2. **Restore** the backup`, where the sentence goes on.
_BOLD_VERB = re.compile(r" ?\d+[.)] (\*\*|__)[^*_:]+\1 [a-z`]")
_STEP = re.compile(r"step \d", re.IGNORECASE)
_RST_UNDERLINE = re.compile(r"(?<=\S\n)(?:~{4,}|\^{4,})$", re.MULTILINE)
_PLACEHOLDER = re.compile(
    r"\{\{[^$.{}][^$.{}]{0,200}\}\}|<[A-Za-z][^<>=:/\n]{0,200} [^<>=\n]{0,200}>"
    r"|(?<!\])\[[A-Za-z][^\]\n]{3,200}\](?![(\[:])"
    r"|\b(?:TODO|TBD|TBC|FIXME|YYYY|yyyy)\b"
)
_INDEX_NAMES = {"index", "readme", "summary", "toc", "contents", "sidebar", "home"}
_MANY_LINKS = 15
_TEMPLATE_NAME = re.compile(
    r"(?:(?:incident|report|post|mortem|postmortem|runbook|rca|review|pir|blank|template|of) ?)+"
)


@dataclass
class _Section:
    # The parts that its own heading and those above it stand for, the outermost first.
    parts: list[Part | None]
    heading: str = ""
    source_line: str = ""
    lines: list[str] = field(default_factory=list)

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
        return _LABEL_LEVEL, line, ""
    if _BOLD_VERB.match(line):
        return None
    for pattern in _LABELS:
        if (found := pattern.fullmatch(line)) and (after_gap or pattern is not _LABELS[-1]):
            # Any bold label ends the part before it. Without bold, only a name that we know is a label.
            known = field_of(found["label"]) or plain_label(found["label"]) == "timeline"
            if known or pattern is _LABELS[0]:
                # The items of a list stay under the label above it.
                return _LABEL_LEVEL + listed, found["label"], (found["rest"] or "").strip()
    return None


def _sections(text: str) -> tuple[str, list[_Section]]:
    """The first heading, if it is a title, and the sections."""
    lines = text.split("\n")
    title, sections = "", [_Section([])]
    above: dict[int, Part | None] = {}
    for line, (level, heading, rest) in zip(lines, _marks(lines), strict=True):
        if not level:
            sections[-1].lines.append(rest)
            continue
        # "Step 2: Find the cause" is a step, and no cause.
        part = "runbook" if _STEP.match(heading) else part_of(heading)
        is_first = len(sections) == 1 and level < _LABEL_LEVEL
        if is_first and (not part or level == 1 or len(heading.split()) > 3):
            title, part = heading, part if len(heading.split()) <= 2 else None
        above = {outer: each for outer, each in above.items() if outer < level and not is_unmistakable(heading)}
        sections.append(_Section([*above.values(), part], heading, line, [rest]))
        # `RCA: checkout` as a title does not make all that follows a cause.
        above[level] = None if is_first and title and not is_unmistakable(title) else part
    return title, sections


def _front_matter(text: str, fields: Fields) -> str:
    """Take it off, and return the rest."""
    if not (found := _FRONT_MATTER.match(text)):
        return text
    try:
        keys = yaml.load(found["yaml"], TextLoader)
    except yaml.YAMLError as error:
        raise yaml_problem(error, text.count("\n", 0, found.start("yaml")) + 1) from error
    if not isinstance(keys, Mapping):
        return text
    fields.add_keys(keys)
    return text[found.end() :]


def _check_that_it_is_one(source: str, name: str, text: str, sections: list[_Section], fields: Fields) -> None:
    explains = any(fields.found[part] for part in ("root_cause", "resolution", "runbook", "lesson"))
    lines = [line for section in sections for line in section.lines if line.strip()]
    links = sum(bool(re.match(r"\s*(?:[-*+|]|\d+\.)?\s*\[[^\]]+\]\([^)]+\)", line)) for line in lines)
    dated = first_date(name)
    # A folder for each incident holds its write-up as `index` or `README`.
    tells = explains or (fields.found["symptoms"] and (plain_label(name) == "index" or ("/" in source and not links)))
    is_named_so = plain_label(name) in _INDEX_NAMES and not dated
    if (is_named_so and (not tells or links >= _MANY_LINKS)) or (not tells and links > max(2, len(lines) / 2)):
        raise NotAWriteUpError("an index")
    headed = sum(bool(section.parts and section.parts[-1]) for section in sections)
    filled = any(each.part and re.search(r"\w\w", _PLACEHOLDER.sub("", each.body)) for each in sections)
    named = "template" in plain_label(name).split()
    blanks = len(_PLACEHOLDER.findall(text))
    if named and not dated and (_TEMPLATE_NAME.fullmatch(plain_label(name)) or blanks >= 3):
        raise NotAWriteUpError("a template")
    if headed >= 2 and not filled:
        raise NotAWriteUpError("a template: none of its parts is filled in")
    if not lines and not explains and not fields.found["symptoms"]:
        raise NotAWriteUpError("it has no text")


def _is_only_steps(sections: list[_Section], *, has_title: bool) -> bool:
    """Whether it has numbered steps as headings, or numbered steps under no heading that we know."""
    if sum(bool(_STEP.match(each.heading)) for each in sections) > 1:
        return True
    headed = [each for each in sections[1 + has_title :] if not _NUMBERED.match(each.source_line)]
    # Steps may be followed by "Next steps", but those under that heading are no runbook.
    own = [
        each
        for place, each in enumerate(sections)
        if place <= has_title or not each.part or _NUMBERED.match(each.source_line)
    ]
    has_timeline = any(plain_label(each.heading) == "timeline" for each in sections)
    is_plain = not has_timeline and all(each.part in (None, "lesson") for each in headed)
    return is_plain and has_numbered_steps("\n".join(line for each in own for line in (each.source_line, *each.lines)))


def has_numbered_steps(text: str) -> bool:
    return sum(bool(_NUMBERED.match(line)) for line in text.split("\n")) > 1


def read_markdown(text: str, source: str) -> Draft:
    fields, name = Fields(), PurePosixPath(source).name.lstrip(".").split(".")[0]
    if len(text := re.sub(r"data:image/[^\s)>\"]+", "", text)) > MAX_LENGTH:
        raise UnreadableError(TOO_LONG)
    # Text pasted from a terminal or a wiki has colour codes and non-breaking spaces, also in its labels.
    text = printable(text).replace("\xa0", " ")
    text = _NOT_CONTENT.sub(lambda found: found["code"] or "", _front_matter(text, fields)).strip()
    # What the front matter says is searched too, and belongs to no section.
    said = [
        f"{plain_label(key).capitalize()}: {each}"
        for key, texts in fields.found.items()
        for each in texts
        if key not in ("id", "title", "date")
    ]
    # To Markdown, such an underline would open a block of code.
    title, sections = _sections(_RST_UNDERLINE.sub("----", text) if source.lower().endswith(".rst") else text)
    fields.add("title", title)
    previous = None
    for section in sections:
        if section.part and section.part == previous and not is_unmistakable(section.heading):
            own_line = section.source_line.startswith("#") or not section.lines[0]
            lead = f"{section.heading.rstrip(':')}:" if own_line else section.source_line
            fields.add(section.part, "\n".join([lead, "\n".join(section.lines[1:]).strip()]))
        elif section.part:
            fields.add(section.part, section.body)
        if (labelled := field_of(section.heading)) in ("title", "service", "date", "url"):
            fields.add(labelled, section.body.split("\n")[0])
        previous = section.part
    _check_that_it_is_one(source, name, text, sections, fields)

    opening = sections[0].body.split("\n")[0]
    fields.add("title", " ".join(plain_blocks(opening, inline=True)) if len(opening) < 120 else "")
    fields.add("title", re.sub(r"[-_]+", " ", name))
    draft = fields.draft(source, "\n\n".join([*said, text]), dated_by=(fields.first("title"), source, text[:500]))
    write_up = draft.write_up
    # Few write-ups have a heading for it: what ended the incident is what to do next time.
    write_up.runbook = "\n\n".join(filter(None, [write_up.runbook, write_up.resolution, *write_up.fixed_by]))
    if not write_up.root_cause and _is_only_steps(sections, has_title=bool(title)):
        write_up.runbook = safe_prose(text.removeprefix(sections[1].source_line if title else "").strip())
    return draft
