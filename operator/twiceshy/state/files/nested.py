"""JSON and YAML, read as the parser's events. No alias is ever expanded, so the work grows only with the text."""

import json
import re
from dataclasses import dataclass, field, replace

import yaml

from twiceshy.state.files.field import MAX_DEPTH, Field, FileError, check_count

LOADER = yaml.CSafeLoader if yaml.__with_libyaml__ else yaml.SafeLoader
# No policy can name a longer one.
_LONGEST_PATH = 256
_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?")
# What a YAML 1.1 or 1.2 reader takes for a boolean or for nothing, when it stands without quotes.
_KEYWORD = re.compile(r"true|false|null|yes|no|on|off|y|n", re.IGNORECASE)
_JSON_KEYWORDS = ("true", "false", "null")


@dataclass
class _Collection:
    path: str
    is_mapping: bool
    # Its own anchor and those of the collections around it.
    anchors: frozenset[str]
    children: int = 0
    key: str = ""
    keys: set[str] = field(default_factory=set)


@dataclass
class _Document:
    number: int
    open: list[_Collection] = field(default_factory=list)
    found: list[tuple[Field, frozenset[str]]] = field(default_factory=list)
    aliased: set[str] = field(default_factory=set)
    repeated: set[str] = field(default_factory=set)

    def take(self, event: yaml.NodeEvent, span: slice) -> None:
        parent = self.open[-1] if self.open else None
        anchors = parent.anchors if parent else frozenset()
        if isinstance(event, yaml.AliasEvent):
            self.aliased.add(str(event.anchor))
        elif event.anchor:
            anchors |= {event.anchor}
        path = self._place(parent, event) if parent else ""
        if isinstance(event, yaml.CollectionStartEvent):
            if path is None or len(self.open) == MAX_DEPTH:
                raise FileError(f"it has a key that is no text, or more than {MAX_DEPTH} levels")
            self.open.append(_Collection(path, isinstance(event, yaml.MappingStartEvent), anchors))
        elif path:
            value = event.value if isinstance(event, yaml.ScalarEvent) else ""
            self.found.append((Field(path[1:], value, span, self.number, _obstacle(event)), anchors))

    def _place(self, parent: _Collection, event: yaml.NodeEvent) -> str | None:
        """The node's path, or None if it is a key."""
        parent.children += 1
        if not parent.is_mapping:
            return f"{parent.path}.{parent.children - 1}"
        if parent.children % 2 == 0:
            return f"{parent.path}.{parent.key}"[:_LONGEST_PATH]
        parent.key = event.value[:_LONGEST_PATH] if isinstance(event, yaml.ScalarEvent) else "*"
        if parent.key in parent.keys:
            self.repeated.add(f"{parent.path}.{parent.key}."[1:])
        parent.keys.add(parent.key)
        return None

    def fields(self) -> list[Field]:
        repeated = tuple(self.repeated)

        def judged(found: Field, anchors: frozenset[str]) -> Field:
            if shared := anchors & self.aliased:
                return replace(
                    found, obstacle=f"is shared through the anchor &{min(shared)}, so others would change too"
                )
            if f"{found.path}.".startswith(repeated):
                return replace(
                    found, obstacle="is under a key that is written twice, and readers differ on which counts"
                )
            return found

        return [judged(*each) for each in self.found]


def _obstacle(event: yaml.NodeEvent) -> str | None:
    if not isinstance(event, yaml.ScalarEvent):
        return f"is an alias of &{event.anchor}, and has no value of its own"
    if event.anchor or event.tag or event.style in ("|", ">") or not (event.value or event.style):
        return "is empty, an anchor, a tag or a block of text"
    return None


def as_yaml(text: str) -> str:
    """JSON is YAML, except for tabs and for surrogate pairs. Every character keeps its place."""
    if not text.lstrip().startswith(("{", "[")):
        return text
    return re.sub(r"\\u[dD](?=[89a-fA-F])", r"\\u2", text.replace("\t", " "))


def fields(text: str, limit: int) -> list[Field]:
    documents: list[_Document] = []
    values = 0
    try:
        for count, event in enumerate(yaml.parse(as_yaml(text), LOADER)):
            if isinstance(event, yaml.DocumentStartEvent):
                values += len(documents[-1].found) if documents else 0
                documents.append(_Document(len(documents)))
            elif isinstance(event, yaml.CollectionEndEvent):
                documents[-1].open.pop()
            elif isinstance(event, yaml.NodeEvent):
                assert event.start_mark and event.end_mark
                documents[-1].take(event, slice(event.start_mark.index, event.end_mark.index))
                # Empty collections cost work too. A value takes about five events.
                check_count(max(values + len(documents[-1].found), count // 5), limit)
    except yaml.YAMLError as error:
        # The parser's own message quotes the file.
        mark = getattr(error, "problem_mark", None)
        where = f" (line {min(mark.line + 1, len(text.splitlines()))})" if mark else ""
        raise FileError(f"it is not JSON or YAML{where}, and its name ends in neither .properties nor .env") from None
    return [each for document in documents for each in document.fields()]


def literal(value: str, like: str) -> str:
    """How to write the value in place of `like`, so that a string stays one and a number or boolean stays bare."""
    is_word = like[0].isalpha() and not _KEYWORD.fullmatch(like)
    if like[0] in "\"'":
        is_bare = False
    elif _KEYWORD.fullmatch(value):
        # `on` in place of `off` shows that the file is YAML. `off` in place of `info` would turn text into a boolean.
        is_bare = not is_word and (value in _JSON_KEYWORDS or (like.isalpha() and like not in _JSON_KEYWORDS))
    elif _NUMBER.fullmatch(value):
        is_bare = not is_word or "." not in value
    else:
        is_bare = like[0].isalpha() and like not in _JSON_KEYWORDS and value.isalnum() and value[0].isalpha()
    return value if is_bare else json.dumps(value, ensure_ascii=False)
