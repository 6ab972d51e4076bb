"""Read a write-up in Markdown or plain text."""

import re
from collections.abc import Mapping
from pathlib import PurePosixPath

import yaml

from twiceshy.api.write_up import MAX_LENGTH, printable
from twiceshy.archive.dates import first_date
from twiceshy.archive.headings import is_unmistakable, plain_label
from twiceshy.archive.passages import plain_blocks
from twiceshy.archive.problems import NotAWriteUpError, UnreadableError
from twiceshy.archive.record_fields import Draft, Fields, TextLoader, field_of, yaml_problem
from twiceshy.archive.record_text import TOO_LONG, labelled
from twiceshy.archive.runbooks import with_runbook
from twiceshy.archive.sections import Section, sections_of

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(?P<yaml>[\w\"'#].*?)\n(?:---|\.\.\.)[ \t]*(?:\n|$)", re.DOTALL)
# Comments and what a site generator runs. Code is left as it is, and so is a placeholder such as `<%= namespace %>`.
_NOT_CONTENT = re.compile(
    r"(?P<code>^[ \t]*+(?P<fence>```|~~~)(?![^\n]*`).*?(?:^[ \t]*+(?P=fence)|\Z)|`[^`\n]++`)"
    r"|<!--.{0,5000}?-->|<%(?!=(?! ?(?:current_page|partial|yield)\b)).{0,500}?%>|\{\{[<%].{0,500}?[>%]\}\}",
    re.DOTALL | re.MULTILINE,
)
_HUGO_LINK = re.compile(r'(?<=\]\()\{\{[<%] *(?:rel)?ref +"([^"\s]{1,500})" *[>%]\}\}')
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


def _content(found: re.Match[str]) -> str:
    """Code stays, and so does the file that a link names with Hugo's `ref`."""
    link = _HUGO_LINK.match(found.string, found.start())
    return found["code"] or (link[1] if link else "")


def _check_that_it_is_one(source: str, name: str, text: str, sections: list[Section], fields: Fields) -> None:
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


def read_markdown(text: str, source: str) -> Draft:
    fields, name = Fields(), PurePosixPath(source).name.lstrip(".").split(".")[0]
    if len(text := re.sub(r"data:image/[^\s)>\"]+", "", text)) > MAX_LENGTH:
        raise UnreadableError(TOO_LONG)
    # Text pasted from a terminal or a wiki has colour codes and non-breaking spaces, also in its labels.
    text = printable(text).replace("\xa0", " ")
    text = _NOT_CONTENT.sub(_content, _front_matter(text, fields)).strip()
    # What the front matter says is searched too, and belongs to no section.
    said = [
        labelled(plain_label(key).capitalize(), each)
        for key, texts in fields.found.items()
        for each in texts
        if key not in ("id", "title", "date")
    ]
    title, sections = sections_of(text, source)
    fields.add("title", title)
    previous = None
    for section in sections:
        if section.part and section.part == previous and not is_unmistakable(section.heading):
            own_line = section.source_line.startswith("#") or not section.lines[0]
            lead = f"{section.heading.rstrip(':')}:" if own_line else section.source_line
            fields.add(section.part, "\n".join([lead, "\n".join(section.lines[1:]).strip()]))
        elif section.part:
            fields.add(section.part, section.body)
        if (named := field_of(section.heading)) in ("title", "service", "date", "url"):
            fields.add(named, section.body.split("\n")[0])
        previous = section.part
    _check_that_it_is_one(source, name, text, sections, fields)

    opening = sections[0].body.split("\n")[0]
    fields.add("title", " ".join(plain_blocks(opening, inline=True)) if len(opening) < 120 else "")
    fields.add("title", re.sub(r"[-_]+", " ", name))
    draft = fields.draft(source, "\n\n".join([*said, text]), dated_by=(fields.first("title"), source, text[:500]))
    draft.write_up = with_runbook(draft.write_up, is_dated=bool(draft.date))
    return draft
