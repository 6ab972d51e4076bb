"""What the name of a pod says about who made it."""

import re

# Kubernetes generates suffixes and template hashes without vowels, 0, 1 and 3, so that they spell no word.
_GENERATED = "[b-df-hj-np-tv-xz24-9]"
_SUFFIX_LENGTH = 5
_LONGEST_PREFIX = 58
_SUFFIX = re.compile(rf"{_GENERATED}{{{_SUFFIX_LENGTH}}}")
_ORDINAL = re.compile(r"(.+)-(?:0|[1-9]\d*)")
# A CronJob's pods have a time of eight digits where a Deployment's have a hash.
_WHOLE_HASH = re.compile(rf"(.+-)(?!\d{{8}}-){_GENERATED}{{5,10}}-")
_CUT_HASH = re.compile(rf"(.+-){_GENERATED}{{1,10}}")


def prefix_for(maker: str) -> str:
    """What the names of a ReplicaSet's or a DaemonSet's pods start with."""
    return f"{maker}-"[:_LONGEST_PREFIX]


def may_be_cut(prefix: str) -> bool:
    return len(prefix) == _LONGEST_PREFIX


def prefix_of(pod: str) -> str | None:
    """None if the name was not generated."""
    prefix, suffix = pod[:-_SUFFIX_LENGTH], pod[-_SUFFIX_LENGTH:]
    return prefix if _SUFFIX.fullmatch(suffix) and (prefix.endswith("-") or may_be_cut(prefix)) else None


def stateful_sets(pod: str) -> list[str]:
    return [match[1]] if (match := _ORDINAL.fullmatch(pod)) else []


def deployment_prefixes(prefix: str) -> list[str]:
    """A pod's prefix without its ReplicaSet's hash, of which all, a part or nothing may be left."""
    forms = (_WHOLE_HASH, _CUT_HASH) if may_be_cut(prefix) else (_WHOLE_HASH,)
    found = [match[1] for form in forms if (match := form.fullmatch(prefix))]
    return [*found, prefix] if may_be_cut(prefix) else found
