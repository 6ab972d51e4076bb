"""`twiceshy mcp` and `advise`."""

import contextlib
import json
import sys
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from twiceshy.cli import completion, variables
from twiceshy.cli.extras import needing
from twiceshy.cli.kube import Place, all_namespaces, connected, flags, in_cluster, to_the_end
from twiceshy.cli.printing import emit, put, say, styled
from twiceshy.cli.servers import memory_options, with_memory
from twiceshy.cli.variables import setting

if TYPE_CHECKING:
    from twiceshy.adviser.tools import Tools
    from twiceshy.clients.memory.bank import Bank

_COUNT = click.IntRange(1)


async def _tools(place: Place, bank: "Bank", model: str) -> "Tools":
    from twiceshy.adviser.tools import Tools
    from twiceshy.clients.cluster.access import APPROVE, may
    from twiceshy.clients.cluster.api import ApiError
    from twiceshy.clients.memory.library import Library

    with contextlib.suppress(ApiError):  # each tool says so when it is called
        if await may(place.cluster, APPROVE, place.namespace):
            say("These credentials can approve. Give an agent its own, with only the ClusterRole twiceshy-adviser")
    library = Library(bank, variables.MATCH_THRESHOLD, with_incidents=True) if bank.url else None
    return Tools(place.cluster, place.namespace, library, model)


def _client_config(client: str, values: dict[str, Any]) -> str:
    """A desktop client starts it with another PATH and working directory, so each path is absolute."""
    import os

    paths = (values["kubeconfig"] or "").split(os.pathsep)
    given = values | {"kubeconfig": os.pathsep.join(str(Path(each).resolve()) for each in paths if each)}
    names = ("kubeconfig", "context", "namespace", "hindsight_url", *(["bank"] if values["hindsight_url"] else []))
    flags_given = [f"--{name.replace('_', '-')}={given[name]}" for name in names if given[name]]
    server = {"command": sys.executable, "args": ["-m", "twiceshy", "mcp", *flags_given]}
    if client == "codex":
        return "\n".join(["[mcp_servers.twiceshy]", *(f"{key} = {json.dumps(it)}" for key, it in server.items())])
    if client == "vscode":
        return json.dumps({"servers": {"twiceshy": {"type": "stdio", **server}}}, indent=2)
    return json.dumps({"mcpServers": {"twiceshy": server}}, indent=2)


@click.command()
@click.option(
    "--print-config",
    type=click.Choice(["json", "vscode", "codex"]),
    is_flag=False,
    flag_value="json",
    help="Print what a client needs to start this, and stop. Most take json, among them Claude and Cursor.",
)
@flags
@memory_options
def mcp(print_config: str | None, **values: Any) -> None:
    """Serve an agent the tools to read Incidents and suggest fixes, over stdio.

    It acts with the kubeconfig's credentials. Use some that have only the ClusterRole twiceshy-adviser.
    """
    with needing("mcp"):
        from twiceshy.adviser.mcp_server import server_for
    from twiceshy.clients.memory.bank import Bank

    async def serve() -> None:
        bank = Bank(values.pop("hindsight_url"), values.pop("bank"), values.pop("hindsight_api_key"))
        async with connected(values) as place, contextlib.AsyncExitStack() as stack:
            stack.push_async_callback(bank.close)
            await server_for(await _tools(place, bank, "an MCP client")).run_stdio_async()

    if print_config:
        click.echo(_client_config(print_config, values))
    else:
        to_the_end(serve())


@click.command()
@click.argument("name", metavar="[INCIDENT]", required=False, shell_complete=completion.names("Incident"))
@click.option("--watch", "-w", is_flag=True, help="Keep advising on every Incident that twiceshy has no answer to.")
@click.option("--dry-run", is_flag=True, help="Print the first request, and send nothing.")
@setting("--adviser-url", type=variables.url, help="The OpenAI-compatible endpoint, such as http://localhost:8080/v1.")
@setting("--adviser-model", metavar="NAME", help="The model.")
@setting("--adviser-api-key", help="The endpoint's key, if it has one.")
@setting("--adviser-calls", type=_COUNT, default=12, help="The most calls for one Incident.")
@setting("--adviser-tokens", type=_COUNT, default=100_000, help="The most tokens for one Incident.")
@setting("--adviser-time", type=variables.duration, default="5m", help="The most time for one Incident.")
@setting("--adviser-hourly-calls", type=_COUNT, default=100, help="The most calls in any hour.")
@setting("--adviser-hourly-tokens", type=_COUNT, default=800_000, help="The most tokens in any hour.")
@setting("--adviser-hourly-time", type=variables.duration, default="30m", help="The most time in any hour.")
@setting("--adviser-interval", type=variables.duration, default="15s", help="How often --watch looks.")
@setting("--namespaces", type=variables.names, default="", metavar="A,B", help="With --watch, several namespaces.")
@all_namespaces
@in_cluster
@with_memory
async def advise(place: Place, bank: "Bank", name: str | None, watch: bool, dry_run: bool, **given: Any) -> None:
    """Ask a model about an Incident that twiceshy has no answer to.

    The model can read and suggest, and nothing else. What it is sent is masked.
    """
    with needing("advise"):
        from twiceshy.adviser.agent import Agent, SpentError
        from twiceshy.adviser.endpoint import Endpoint, EndpointError
        from twiceshy.adviser.rounds import keep_advising, why_no_advice
    from twiceshy.adviser.budget import Amount, Budget
    from twiceshy.api.incident import Incident
    from twiceshy.cli.run import log_as_json

    url, model = given["adviser_url"], given["adviser_model"]
    if bool(name) == watch or (watch and dry_run):
        raise click.UsageError("name one Incident, or else give --watch without --dry-run")
    if not (url and model) and not dry_run:
        raise click.UsageError("give --adviser-url and --adviser-model; there is no default endpoint")
    limits = (
        Amount(given[f"{lead}_calls"], given[f"{lead}_tokens"], given[f"{lead}_time"].total_seconds())
        for lead in ("adviser", "adviser_hourly")
    )
    budget = Budget(next(limits), next(limits))
    agent = Agent(await _tools(place, bank, model), Endpoint(url, model, given["adviser_api_key"]), budget)
    if not name:
        log_as_json("INFO")
        interval = max(given["adviser_interval"], timedelta(seconds=1)).total_seconds()
        await keep_advising(place.cluster, agent, budget, given["namespaces"] or [place.scope], interval)
        return
    incident = Incident.model_validate(await place.find(name, "Incident"))
    if dry_run:
        emit(await agent.first_request(incident), "json")
        return
    if why := why_no_advice(incident):
        raise click.ClickException(f"{name} needs no advice: {why}")
    try:
        advice = await agent.advise(incident)
    except (EndpointError, SpentError) as error:
        raise click.ClickException(f"no advice: {error}") from error
    said = advice.answer.data
    put(*map(styled, (f"The model says: {advice.said}", said.message, *said.warnings, *said.plan)))
