"""How `init` has fixes reach a workload that Flux or Argo CD manages."""

import json
from dataclasses import dataclass

from twiceshy.clients.cluster.api import Cluster
from twiceshy.clients.git.settings import web_address
from twiceshy.evidence.deployers import read_deployer
from twiceshy.gitops.trackers import source_of
from twiceshy.state.live import Live


@dataclass(frozen=True)
class Delivering:
    """No lines for a workload that nothing would set back."""

    lines: tuple[str, ...] = ()
    warning: str | None = None

    @property
    def restart(self) -> str:
        """Git says nothing about a restart, so no tool undoes one."""
        return f"  - {{name: restart, type: Restart{', delivery: Direct' * bool(self.lines)}}}"


async def delivering(cluster: Cluster, live: Live, argocd_namespace: str) -> Delivering:
    if not (source := source_of(live.workload)) or source.tool == "Helm":
        return Delivering()
    lead = f"  # {source.tool} would undo a change in the cluster, so a fix is a pull request.", "  delivery: Git"
    it = await read_deployer(cluster, live.workload, argocd_namespace)
    if not it or not it.path or not (url := web_address(it.url or "")):
        why = "names no Git repository" if it else "cannot be read"
        return Delivering(lead, f"{source} {why}. Until you add `git` to the policy, you commit each fix yourself")
    path = "/".join("$workload" if each == live.target.name else each for each in it.path.split("/"))
    fields = {"repository": url, "path": path, "branch": it.branch}
    git = ", ".join(f"{key}: {json.dumps(value)}" for key, value in fields.items() if value)
    warning = f"pull requests need {url} among the operator's repositories, with {it.path} for {live.namespace}"
    if it.pinned_to:
        warning = f"{it} deploys {it.pinned_to} and no branch, so a merge alone will not deploy a fix"
    return Delivering((*lead, f"  git: {{{git}}}"), warning)
