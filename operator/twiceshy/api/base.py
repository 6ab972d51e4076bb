"""Field types that bound, mask and describe themselves, so that no caller has to remember to."""

import functools
import hashlib
import json
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, TypeVar

import durationpy
from pydantic import AwareDatetime, BaseModel, BeforeValidator, ConfigDict, Field, PlainSerializer, WithJsonSchema
from pydantic.alias_generators import to_camel
from pydantic_core import from_json, to_json

from twiceshy.masking import mask

Json = dict[str, Any]

GROUP = "twiceshy.io"
VERSION = "v1alpha1"
API_VERSION = f"{GROUP}/{VERSION}"
FIELD_MANAGER = "twiceshy"


class Model(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel, validate_by_name=True, validate_assignment=True, use_attribute_docstrings=True
    )

    def to_json(self) -> Json:
        # Validated again, because appending to a list goes round the bounds and the masking.
        checked = self.model_validate(self.model_dump(by_alias=True))
        return checked.model_dump(mode="json", by_alias=True, exclude_none=True)


def rules(*checks: tuple[str, str]) -> ConfigDict:
    """CEL rules, each with its message, for the API server to hold a model to."""
    validations: Any = [{"rule": rule, "message": message} for rule, message in checks]
    return ConfigDict(json_schema_extra={"x-kubernetes-validations": validations})


def schema(**keywords: Any) -> Any:
    return Field(json_schema_extra=keywords)


def copied(obj: Json) -> Json:
    """A deep copy, several times as fast as `copy.deepcopy`."""
    result: Json = from_json(to_json(obj))
    return result


def digest(value: Any, length: int = 12) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:length]


@functools.lru_cache(256)
def format_duration(span: timedelta) -> str:
    hours, rest = divmod(round(span.total_seconds()), 3600)
    parts = zip((hours, *divmod(rest, 60)), "hms", strict=True)
    return "".join(f"{count}{unit}" for count, unit in parts if count) or "0s"


# Each step writes most of a status again.
@functools.lru_cache(4096)
def format_time(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def safe_text(text: str, limit: int) -> str:
    return _made_safe(text[: limit * 4], limit)


# Each step reads and writes the same status again.
@functools.lru_cache(4096)
def _made_safe(text: str, limit: int) -> str:
    return cut(mask(_printable(text)), limit)


def _printable(text: str) -> str:
    return text if text.isprintable() else "".join(letter if letter.isprintable() else " " for letter in text)


def _safe_text(limit: int) -> BeforeValidator:
    return BeforeValidator(lambda text: safe_text(text, limit))


def _first(limit: int) -> BeforeValidator:
    return BeforeValidator(lambda items: list(items)[:limit])


_parse_duration = functools.lru_cache(256)(durationpy.from_str)
_Item = TypeVar("_Item")

# What the operator writes is cut to fit. What users write is refused by the schema instead.
Word = Annotated[str, Field(max_length=253), _safe_text(253)]
Text = Annotated[str, Field(max_length=1024), _safe_text(1024)]
# A user's name is no secret, although prefix:name@host looks like a password before a host.
Name = Annotated[str, Field(max_length=253), BeforeValidator(lambda text: cut(_printable(text), 253))]
FEW = 16
Few = Annotated[list[_Item], Field(max_length=FEW), _first(FEW)]
MANY = 64
Many = Annotated[list[_Item], Field(max_length=MANY), _first(MANY)]

Identifier = Annotated[str, Field(max_length=253)]
Link = Annotated[str, Field(max_length=2048)]
ObjectName = Annotated[str, Field(max_length=253, pattern=r"^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$")]
ShortName = Annotated[str, Field(max_length=63, pattern=r"^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$")]

Time = Annotated[
    AwareDatetime,
    PlainSerializer(format_time, when_used="json"),
    WithJsonSchema({"type": "string", "format": "date-time", "maxLength": 40}),
]
Duration = Annotated[
    timedelta,
    BeforeValidator(lambda value: _parse_duration(value) if isinstance(value, str) else value),
    PlainSerializer(format_duration, when_used="json"),
    WithJsonSchema({"type": "string", "maxLength": 20, "pattern": r"^([0-9]{1,5}(h|m|s)){1,3}$"}),
]
