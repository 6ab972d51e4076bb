"""`twiceshy chat`."""

import re
from importlib import resources
from typing import Any

import click

from twiceshy.chat.people import people_in
from twiceshy.cli import variables
from twiceshy.cli.extras import needing
from twiceshy.cli.kube import Place, all_namespaces, in_cluster
from twiceshy.cli.variables import setting


def _channel(text: str) -> str:
    if not re.fullmatch(r"[CG][A-Z0-9]{2,}", text.strip()):
        raise ValueError("it must be a channel's ID, such as C0123ABCD, which Slack shows in the channel's details")
    return text.strip()


def _print_manifest(context: click.Context, _option: click.Parameter, is_asked: bool) -> None:
    if is_asked:
        click.echo(resources.files("twiceshy.chat").joinpath("slack_app.yaml").read_text(), nl=False)
        context.exit()


@click.command()
@click.option(
    "--print-manifest",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_print_manifest,
    help="Print the manifest from which to create the Slack app, and stop.",
)
@setting("--chat-bot-token", type=str.strip, required=True, metavar="xoxb-…", help="The app's bot token.")
@setting("--chat-app-token", type=str.strip, required=True, metavar="xapp-…", help="Its token for Socket Mode.")
@setting("--chat-channel", type=_channel, required=True, metavar="ID", help="The channel for the messages.")
@setting(
    "--chat-users",
    type=people_in,
    required=True,
    metavar="ID=USER,…",
    help="Who may use the buttons: each Slack member ID with the Kubernetes user that it acts as.",
)
@setting(
    "--chat-config-map",
    default="twiceshy-chat",
    metavar="NAME",
    help="Where it notes its messages, in the pod's namespace or that of -n.",
)
@setting("--chat-api-url", type=variables.url, default="https://slack.com/api", help="The address of Slack's API.")
@setting("--namespaces", type=variables.names, default="", metavar="A,B", help="Serve several namespaces.")
@all_namespaces
@in_cluster
async def chat(place: Place, **given: Any) -> None:
    """Show each Incident in Slack, with buttons to decide on it.

    A button acts as the Kubernetes user that its Slack user is mapped to, so that user's rights decide.
    """
    import asyncio
    import signal

    import structlog

    with needing("chat"):
        from twiceshy.chat.clicks import Clicks
        from twiceshy.chat.mirror import Mirror
        from twiceshy.chat.slack import Slack, SlackError
    from twiceshy.chat.posts import Posts
    from twiceshy.cli.run import log_as_json

    log_as_json("INFO")
    slack = Slack(given["chat_api_url"], given["chat_bot_token"], given["chat_channel"])
    posts = await Posts.load(place.cluster, place.namespace, given["chat_config_map"], slack.channel)
    mirror = Mirror(place.cluster, slack, posts, given["namespaces"] or [place.scope])
    clicks = Clicks(place.cluster, slack, mirror, given["chat_users"])
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, mirror.stop)
    try:
        async with slack.listening(given["chat_app_token"], clicks.take):
            structlog.get_logger().info("started", channel=slack.channel, users=len(given["chat_users"]))
            await mirror.run()
    except SlackError as error:
        raise click.ClickException(str(error)) from error
