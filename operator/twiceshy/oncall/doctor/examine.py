"""Run every check. One that cannot be made says so, and the rest go on."""

from collections import defaultdict
from collections.abc import AsyncIterator

from twiceshy.api.policy import RemediationPolicy
from twiceshy.clients.cluster.access import own_name
from twiceshy.clients.cluster.api import ApiError, Cluster
from twiceshy.clients.git.hosts import Hosts
from twiceshy.clients.memory.bank import Bank
from twiceshy.clients.prometheus.reader import Prometheus
from twiceshy.oncall.doctor import installation, rights, server_checks
from twiceshy.oncall.doctor.alert_intake import alerts_arrive
from twiceshy.oncall.doctor.check import Result
from twiceshy.oncall.doctor.coverage import coverage
from twiceshy.oncall.doctor.holds import lasting_holds
from twiceshy.oncall.doctor.policies import check_policies
from twiceshy.oncall.doctor.repositories import check_repositories
from twiceshy.oncall.error_lines import advised


async def _as_far_as_allowed(check: str, results: AsyncIterator[Result]) -> list[Result]:
    found = []
    try:
        async for result in results:
            found.append(result)
    except ApiError as error:
        found.append(Result(check=check, state="unknown", message=advised(error).cause))
    return found


async def examine(
    cluster: Cluster, prometheus: Prometheus, bank: Bank, hosts: Hosts, namespace: str | None, account: str
) -> list[Result]:
    """With no namespace, in all that have a policy."""
    await own_name(cluster)  # with no cluster, one error says more than a list of them
    home = namespace or cluster.credentials.namespace()
    results = await _as_far_as_allowed("CRDs", installation.crds(cluster, home))
    results += await _as_far_as_allowed("Admission", installation.admission(cluster, home))
    results += await _as_far_as_allowed("Operator", installation.operator(cluster))
    results += await _as_far_as_allowed("Operator", installation.pauses(cluster, namespace))
    results += await _as_far_as_allowed("Alerts", alerts_arrive(cluster, namespace))
    results += await _as_far_as_allowed("Holds", lasting_holds(cluster, namespace))
    results += await _as_far_as_allowed("Your rights", rights.own_rights(cluster, namespace))
    results += [
        answers := await server_checks.prometheus_answers(prometheus),
        await server_checks.hindsight_answers(bank),
    ]
    results += await _as_far_as_allowed("Operator's view", server_checks.as_the_operator_sees_them(cluster, namespace))
    results += await check_repositories(hosts)
    usable = prometheus if answers.state == "ok" else None
    return results + await _as_far_as_allowed("Policies", _namespaces(cluster, usable, hosts, namespace, account))


async def _namespaces(
    cluster: Cluster, prometheus: Prometheus | None, hosts: Hosts, namespace: str | None, account: str
) -> AsyncIterator[Result]:
    found: dict[str, list[RemediationPolicy]] = defaultdict(list, {namespace: []} if namespace else {})
    async for stored in cluster.each("RemediationPolicy", namespace):
        found[stored["metadata"]["namespace"]].append(RemediationPolicy.model_validate(stored))
    if not any(found.values()):
        message = f"there is none in {namespace or 'any namespace'}, so nothing is proposed"
        yield Result(
            check="Policies", state="warning", message=message, fix="`twiceshy init` writes one; -A looks everywhere"
        )
    for name, policies in found.items():
        results = await _as_far_as_allowed(
            "Operator's rights", rights.operator_rights(cluster, name, account, policies)
        )
        if policies:
            results += await _as_far_as_allowed(
                f"Policies in {name}", check_policies(cluster, prometheus, hosts, name, policies)
            )
            results += await _as_far_as_allowed(f"Coverage of {name}", coverage(cluster, name))
        for result in results:
            yield result
