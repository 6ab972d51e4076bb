"""Fields of a JSON or YAML file. A write replaces only the value's own characters, so comments and layout stay."""

import json
import re
from collections.abc import Iterator

import yaml

_MAX_FIELDS = 5000


class FileError(ValueError):
    """The file, or the field in it, cannot be patched."""


def _scalars(node: yaml.Node, path: str) -> Iterator[tuple[str, yaml.ScalarNode]]:
    if isinstance(node, yaml.ScalarNode):
        yield path[1:], node
    elif isinstance(node, yaml.MappingNode):
        for key, child in node.value:
            yield from _scalars(child, f"{path}.{key.value}")
    else:
        for index, child in enumerate(node.value):
            yield from _scalars(child, f"{path}.{index}")


def spans(text: str) -> dict[str, slice]:
    """Where each field's value stands in the text, by dotted path."""
    try:
        # JSON is YAML, except that it may be indented with tabs.
        root = yaml.compose(text.replace("\t", " "), yaml.SafeLoader)
        if not isinstance(root, yaml.CollectionNode):
            raise FileError("it holds no fields")
        found: dict[str, slice] = {}
        for count, (path, node) in enumerate(_scalars(root, "")):
            if count == _MAX_FIELDS:
                raise FileError(f"it has more than {_MAX_FIELDS} fields")
            found[path] = slice(node.start_mark.index, node.end_mark.index)
    except (yaml.YAMLError, RecursionError) as error:
        # The parser's own message quotes the file, which may hold secrets.
        mark = getattr(error, "problem_mark", None)
        raise FileError("it is not one JSON or YAML document" + (f" (line {mark.line + 1})" if mark else "")) from None
    return found


def read_field(text: str, field: str) -> str:
    """The value as it is written, quotes included."""
    span = spans(text).get(field)
    if span is None:
        raise FileError(f"it has no field {field} with a single value")
    if text[span][:1] in ("", "&", "|", ">", "!"):
        raise FileError(f"{field} is empty, an anchor, a tag or a block of text")
    return text[span]


def write_field(text: str, field: str, written: str) -> str:
    read_field(text, field)
    span = spans(text)[field]
    return text[: span.start] + written + text[span.stop :]


def literal(value: str, like: str) -> str:
    """How to write the value in place of `like`: a quoted string stays one, and a number or boolean stays bare."""
    if like[0] not in "\"'" and re.fullmatch(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?|true|false|null", value):
        return value
    # A bare word, such as `on`, shows that the file is YAML and takes another.
    if like[0].isalpha() and like not in ("true", "false", "null") and value.isalnum():
        return value
    return json.dumps(value, ensure_ascii=False)


def unquoted(written: str) -> str:
    return str(yaml.safe_load(written)) if written[:1] in ("'", '"') else written
