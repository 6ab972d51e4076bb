"""Shell completion, also of the names in the cluster."""

import contextlib
from collections.abc import Callable

import click

_VARIABLE = "_TWICESHY_COMPLETE"
_SECONDS = 3
# kubectl's directive for "offer no file names".
_NO_FILES = ":4"


def names(kind: str, phase: str | None = None) -> Callable[[click.Context, click.Parameter, str], list[str]]:
    def complete(ctx: click.Context, _parameter: click.Parameter, typed: str) -> list[str]:
        import asyncio

        from twiceshy.clients.cluster.api import ApiError, Cluster
        from twiceshy.clients.cluster.credentials import Credentials, LoginError

        async def ask() -> list[str]:
            cluster = Cluster(await Credentials.load(ctx.params.get("kubeconfig"), ctx.params.get("context")))
            namespace = None if kind == "Namespace" else ctx.params.get("namespace") or cluster.credentials.namespace()
            async with contextlib.AsyncExitStack() as stack:
                stack.push_async_callback(cluster.close)
                found = [each async for each in cluster.each(kind, namespace, metadata_only=not phase)]
            return [each["metadata"]["name"] for each in found if phase in (None, each.get("status", {}).get("phase"))]

        with contextlib.suppress(ApiError, LoginError, TimeoutError):
            found = asyncio.run(asyncio.wait_for(ask(), _SECONDS))  # noqa: TID251
            return [name for name in found if name.startswith(typed)]
        return []

    return complete


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(ctx: click.Context, shell: str) -> None:
    """Print the script that completes commands and names.

    In bash or zsh: source <(twiceshy completion SHELL)
    """
    from click.shell_completion import shell_complete

    shell_complete(ctx.find_root().command, {}, "twiceshy", _VARIABLE, f"{shell}_source")


def answer_kubectl(main: click.Command, words: list[str]) -> None:
    from click.shell_completion import ShellComplete

    *before, typed = words or [""]
    found = ShellComplete(main, {}, "twiceshy", _VARIABLE).get_completions(before, typed)
    for each in (each for each in found if each.type == "plain"):
        click.echo(f"{each.value}\t{each.help}" if each.help else each.value)
    click.echo(_NO_FILES if all(each.type == "plain" for each in found) else ":0")
