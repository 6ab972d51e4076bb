"""Whether each repository answers, its token may open pull requests, and each policy's path leads to a source."""

from collections.abc import AsyncIterator

from twiceshy.api.git import GitSource
from twiceshy.clients.git.host import Host
from twiceshy.clients.git.hosts import Hosts
from twiceshy.clients.git.reading import Checkout
from twiceshy.clients.git.settings import GitError
from twiceshy.oncall.doctor.check import Result
from twiceshy.state.live import Live


async def check_repositories(hosts: Hosts) -> list[Result]:
    return [await _check_repository(hosts.named(each.name)) for each in hosts.listed.repositories]


async def _check_repository(host: Host) -> Result:
    check, repository = f"Repository {host.repository.name}", host.repository
    try:
        await host.default_branch()
        missing = await host.missing_rights()
    except GitError as error:
        return Result(check=check, state="error", message=error.cause, fix=error.advice)
    if missing:
        fix = f"give the token in {repository.secret_file} write access to {repository.project}"
        return Result(check=check, state="error", message=f"the token may not {' or '.join(missing)}", fix=fix)
    return Result(check=check, state="ok", message="the token may push a branch and open a pull request")


async def check_source(check: str, hosts: Hosts, named: GitSource, live: Live) -> AsyncIterator[Result]:
    if not hosts.listed.repositories:
        fix = "set TWICESHY_GIT_CONFIG to a copy of the operator's file, with the token that it uses"
        yield Result(check=check, state="unknown", message=f"the source of {live.target} was not checked", fix=fix)
        return
    source = named.filled(live.namespace, live.target.name)
    try:
        host = hosts.of(source, live.namespace)
        commit = await host.head_of(branch := source.branch or await host.default_branch())
        checkout = await Checkout(host, commit, live.namespace, source.path).open()
        latest = next(iter(await checkout.history()), None)
        is_blocked = await host.needs_signed_commits(branch)
    except GitError as error:
        yield Result(check=check, state="error", message=f"{live.target}: {error.cause}", fix=error.advice)
        return
    last = f", last changed in {latest.commit}" if latest else ""
    yield Result(check=check, state="ok", message=f"{live.target}: its source is {source.path}{last}")
    if is_blocked:
        fix = "on GitHub, sign in as an App; elsewhere, sign each pull request's commit before you merge"
        yield Result(check=check, state="warning", message=f"{branch} takes only signed commits", fix=fix)
