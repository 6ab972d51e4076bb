"""Know a stamp by how it behaves. It is a field that tools keep changing, and that no pod behaves differently for.

A stamp is named `template/SECTION/KEY` or `KIND/NAME/KEY`.
"""

import contextlib
import itertools
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime, timedelta

from twiceshy.api.base import Json
from twiceshy.api.checkpoint import State
from twiceshy.api.resource import Ref
from twiceshy.state.templates import literal_env, without_stamps

# A key that takes so many new values, each within this time of the last, is written by a program.
_TICKS = 5
_BETWEEN_TICKS = timedelta(seconds=30)
# Once such a key has been still for this long it is a setting again, in case a person was only quick.
STILL = timedelta(minutes=2)
# A pipeline takes its time between stamping a manifest and applying it.
_AGE_WHEN_WRITTEN = timedelta(minutes=-1), timedelta(hours=1)
_GENERATED = re.compile(r"(?=.*\d)(?:[0-9a-f-]{7,}|[\d\-:.T +Z]{6,})|\d+|__sealed_\w+", re.IGNORECASE)
# A longer value, or one of several lines, is a file that may hold settings too.
_LONGEST = 256

_Values = list[tuple[datetime, str]]


def keys_of(ref: Ref, stamps: Collection[str]) -> set[str]:
    return {each.removeprefix(f"{ref}/") for each in stamps if each.startswith(f"{ref}/")}


def of_objects(stamps: Collection[str]) -> list[str]:
    return sorted(each for each in stamps if not each.startswith("template/"))


def unstamped(state: State, stamps: Collection[str]) -> State:
    parts = (
        part.model_copy(update={"data": {key: text for key, text in part.data.items() if key not in keys}})
        for ref, part in state.parts.items()
        for keys in [keys_of(ref, stamps)]
    )
    return State.of(without_stamps(state.template, stamps), parts)


def as_a_time(text: str) -> datetime | None:
    with contextlib.suppress(ValueError):
        if re.fullmatch(r"\d{10}(\.\d+|\d{3})?", text := text.strip()):
            return datetime.fromtimestamp(int(text[:10]), UTC)
        at = datetime.fromisoformat(text)
        return at if at.tzinfo else at.replace(tzinfo=UTC)
    return None


def _tells_the_time(changes: _Values) -> bool:
    """Whether the last two values were each the time at which they were written."""
    ages = [at - said if (said := as_a_time(text)) else timedelta.max for at, text in changes[-2:]]
    return len(ages) == 2 and all(_AGE_WHEN_WRITTEN[0] <= each <= _AGE_WHEN_WRITTEN[1] for each in ages)


def _ticks(changes: _Values, now: datetime) -> bool:
    last = changes[-_TICKS:]
    gaps = (later - earlier for earlier, later in itertools.pairwise([*(at for at, _ in last), now]))
    return len({text for _, text in last}) == _TICKS and all(each <= _BETWEEN_TICKS for each in gaps)


def _changes(values: _Values) -> _Values:
    return [later for earlier, later in itertools.pairwise(values) if later[1] != earlier[1]]


def in_deploys(deploys: Sequence[tuple[datetime, Json]]) -> Iterator[str]:
    """The stamps among pod templates, each with its time and the oldest first."""
    fields: dict[str, _Values] = defaultdict(list)
    for at, template in deploys:
        for section in ("annotations", "labels"):
            for key, text in template["metadata"].get(section, {}).items():
                fields[f"template/{section}/{key}"].append((at, text))
        for name, text in dict(literal_env(template)).items():
            fields[f"template/env/{name}"].append((at, text))
    for name, values in fields.items():
        distinct = {text for _, text in values}
        # A program reads its variables, so one that changes at every deploy may well be what the deploy is for.
        is_new_each_time = not name.startswith("template/env/") and len(distinct) >= max(3, 0.6 * len(values))
        if (is_new_each_time and all(map(_GENERATED.fullmatch, distinct))) or _tells_the_time(_changes(values)):
            yield name


def in_objects(states: Sequence[tuple[datetime, State]], now: datetime) -> Iterator[str]:
    """The stamps among the keys of states, each with its time and the oldest first."""
    keys: dict[str, _Values] = defaultdict(list)
    for at, state in states:
        for ref, part in state.parts.items():
            for key, text in part.data.items():
                if len(text) <= _LONGEST and "\n" not in text.strip():
                    keys[f"{ref}/{key}"].append((at, text))
    changed = ((name, _changes(values)) for name, values in keys.items())
    return (name for name, changes in changed if changes and (_ticks(changes, now) or _tells_the_time(changes)))
