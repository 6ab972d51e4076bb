"""The annotations that people set, and those that the operator leaves on workloads."""

APPROVED = "twiceshy.io/approved"
REJECTED = "twiceshy.io/rejected"
INSTEAD = "twiceshy.io/instead"
STOP = "twiceshy.io/stop"
DECIDED_BY = "twiceshy.io/decided-by"

PROPOSE = "twiceshy.io/propose"
RETRY = "twiceshy.io/retry"
REVERT = "twiceshy.io/revert"
RESOLVED = "twiceshy.io/resolved"
FIXED_WITH = "twiceshy.io/fixed-with"
COINCIDENCE = "twiceshy.io/coincidence"
# Who closed it. The API server admits only the caller's own name.
RESOLVED_BY = "twiceshy.io/resolved-by"
# Who asks for a retry or an action, as NAME#ANYTHING. Only a new value counts, so no later request inherits the name.
ASKED_BY = "twiceshy.io/asked-by"

# Each of these goes with its `author` annotation. On an Incident:
RESTORE_TO = "twiceshy.io/restore-to"
EXPECTED = "twiceshy.io/expected"
# On a Suggestion. The API server admits only the caller's own name.
SUGGESTED_BY = "twiceshy.io/suggested-by"
# On a Checkpoint:
MARK = "twiceshy.io/mark"
KEEP = "twiceshy.io/keep"
MARK_REASON = "twiceshy.io/mark-reason"

# On a workload or its pod template: why no earlier release may run again.
NO_ROLLBACK = "twiceshy.io/no-rollback"
CHANGE_CAUSE = "kubernetes.io/change-cause"
# On a workload: what it calls, where its settings do not say.
DEPENDS_ON = "twiceshy.io/depends-on"

# On a pod template: a fresh value replaces the pods.
RESTART = "twiceshy.io/restart"
# On a pod template: `<release>><template>` says that this template is that release with our changes.
PATCHED = "twiceshy.io/patched"
# On a workload: `<from>><to>` says that we undid the first release for the second.
UNDONE = "twiceshy.io/undone"
# On an object that twiceshy has made again, so that a revert deletes no copy of someone else's.
RESTORED = "twiceshy.io/restored"
# Beside a GitOps tool's pause annotation: the Remediations that rely on it, as namespace/name, with commas.
HELD_BY = "twiceshy.io/held-by"

# On an Incident: the state of each alert among its findings.
ALERTS = "twiceshy.io/alerts"
# On one of the operator's Leases: when an alert last arrived.
LAST_ALERT = "twiceshy.io/last-alert"
# A label on an Incident that an alert opened.
FROM_ALERT = "twiceshy.io/from-alert"
# A label on an Incident that a failed trial opened.
DETECTED = "twiceshy.io/detected"
# A label on an Incident that a caller's Incident opened.
FROM_CALLER = "twiceshy.io/from-caller"
# On a Checkpoint: a label that all of one workload share, and an annotation that names it as Kind/name.
HISTORY_OF = "twiceshy.io/history-of"
TARGET = "twiceshy.io/target"
# On a Checkpoint: which rules sealed its secrets.
SEALING = "twiceshy.io/sealing"


def author(annotation: str) -> str:
    """The annotation that names who set this one. The API server admits only the caller's own name."""
    return f"{annotation}-by"
