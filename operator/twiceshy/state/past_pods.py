"""Match the names of the pods that a workload has had, and those of no other."""

from twiceshy.state.targets.target_registry import TARGETS

# The API server cuts a generated name to this length, and then adds five characters.
_STEM = 58
_SUFFIX = "[b-df-hj-np-tv-xz24-9]{5}"
# A ReplicaSet's hash is a 32-bit number with other characters for its digits. So it spells no word, and no time.
_HASH = "[4-9b-df]"
_SHORTEST_HASH, _LONGEST_HASH = 5, 10


def _stem(name: str) -> str:
    return f"{name}-"[:_STEM]


def name_pattern(kind: str, name: str) -> str:
    """`[.]` needs no backslash, so it means the same inside any kind of quotes."""
    form = TARGETS[kind].pod_names
    if form == "Numbered":
        return name.replace(".", "[.]") + "-[0-9]+"
    if form == "Timed":
        return name.replace(".", "[.]") + f"-[0-9]{{8}}-?{_SUFFIX}"
    room = _STEM - len(_stem(name))
    if form == "Suffixed" or not room:
        template_hash = ""
    elif room > _LONGEST_HASH:
        template_hash = f"{_HASH}{{{_SHORTEST_HASH},{_LONGEST_HASH}}}-"
    elif room > _SHORTEST_HASH:
        # The hash's length varies, so the cut falls in it, on the dash after it, or nowhere.
        template_hash = f"(?:{_HASH}{{{room}}}|{_HASH}{{{_SHORTEST_HASH},{room - 1}}}-)"
    else:
        template_hash = f"{_HASH}{{{room}}}"
    return _stem(name).replace(".", "[.]") + template_hash + _SUFFIX


def is_cut_short(kind: str, name: str) -> bool:
    """Whether so little of its pods' names is left that another workload's may look the same."""
    return TARGETS[kind].pod_names in ("Hashed", "Suffixed") and _STEM - len(_stem(name)) <= _SHORTEST_HASH


def may_be_confused(name: str, other: str) -> bool:
    """Both workloads must have pods whose names are cut short."""
    return _stem(name).startswith(_stem(other)) or _stem(other).startswith(_stem(name))
