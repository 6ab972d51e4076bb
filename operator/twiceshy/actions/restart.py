from twiceshy.actions.kind import Kind, Remedy
from twiceshy.actions.plan import Context, Plan, require_lasting_pods, restart_marker
from twiceshy.api.actions import Action
from twiceshy.api.evidence import BREAKS, FROM_OUTSIDE


def plan(_action: Action, context: Context) -> Plan:
    require_lasting_pods(context.live)
    return Plan(
        changes=[restart_marker(context)],
        marker=None,
        effects=[],
        expected="Every pod is replaced, as the workload's update strategy allows",
        rollback="Nothing is undone, because a restart cannot be taken back",
    )


KIND = Kind(
    plan,
    reverts_on_failure="Never",
    in_words=lambda _: "restart the pods",
    only_rolls="every pod was replaced",
    helps={"ConnectionExhaustion": Remedy(), "Stuck": Remedy(), "ObjectChange": Remedy(blamed="Secret")},
    # New pods do read a Secret that was rotated.
    cannot_help=(
        "OutOfMemory",
        "CrashLoop",
        "ProbeFailing",
        *BREAKS,
        "Saturation",
        "Throttled",
        *(it for it in FROM_OUTSIDE if it != "Credentials"),
    ),
    verbs=r"restart\w*|bounc(?:e|ed|ing)|recycl\w+|(?:delet|kill)\w*(?=(?: \w+){0,2} pods?\b)",
)
