"""How a workload replaces its pods. It is no object of its own, but is recorded and restored like one."""

from twiceshy.api.base import Json
from twiceshy.state.kinds.object_kind import ObjectKind, put_in

STRATEGY = "Strategy"
KEYS = ("strategy", "updateStrategy", "minReadySeconds", "progressDeadlineSeconds")


def strategy_of(workload: Json) -> Json:
    return {"kind": STRATEGY, "metadata": workload["metadata"], "spec": workload["spec"]}


def is_in_strategy(path: list[str]) -> bool:
    return len(path) == 2 and path[0] == "spec" and path[1] in KEYS


KIND = ObjectKind(
    STRATEGY,
    "",
    "",
    values=lambda _, workload: {key: workload["spec"][key] for key in KEYS if key in workload["spec"]},
    put=lambda workload, key, value: put_in(workload["spec"], key, value),
)
