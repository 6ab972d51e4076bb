"""Commands that messages hand to people. They name the namespace, so that they work when pasted into any shell."""

from twiceshy.api.annotations import APPROVED


def export_command(namespace: str, remediation: str, output: str | None = None) -> str:
    return f"twiceshy export -n {namespace} {remediation}" + (f" -o {output}" if output else "")


APPROVALS_POLICY = "twiceshy-approvals"
UNGUARDED = (
    f"the admission policy {APPROVALS_POLICY} is not in force, so anyone could have decided this and no decision is "
    "honoured; run kubectl apply -f manifests/admission.yaml"
)


def approve_command(namespace: str, remediation: str) -> str:
    return f"kubectl -n {namespace} annotate remediation {remediation} {APPROVED}=true"
