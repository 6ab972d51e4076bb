"""What is sent to GitHub and GitLab, and how their answers are read."""

import asyncio
import contextlib
import json
import time
from datetime import UTC, datetime
from types import SimpleNamespace

import jwt
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from support.http import serving
from twiceshy.clients.git.host import Changes, Pull
from twiceshy.clients.git.hosts import Hosts
from twiceshy.clients.git.settings import GitError, Repositories, Repository, read_repositories, web_address

TOKEN = "otter-lantern-42"
HOMES = {"GitHub": "/api/v3/repos/shop/deploy", "GitLab": "/api/v4/projects/shop%2Fdeploy"}
PAGE, FILE = "page=1&per_page=50", {"size": 4, "content": "YTog\nMQ==\n"}
AT, HALF_AN_HOUR = datetime(2031, 5, 6, tzinfo=UTC), str(int(time.time()) + 1800)
WHEN = "2031-05-06T00:00:00Z"
ENTRY = (
    "- name: deploy\n  provider: GitHub\n  url: https://git.test/a/b\n  tokenFile: t\n  namespaces: {shop: [apps]}\n"
)


def repository(provider, url, token="t"):
    return Repository(name="deploy", provider=provider, url=url, token_file=token, namespaces={})


@pytest.fixture
def api(provider, tmp_path):
    """`answers` has a body, or a status with a body and headers, for each request. `sent` has what came."""
    answers, sent = {}, []

    def answer(request, body):
        assert request.headers["Authorization"] == f"Bearer {TOKEN}"
        sent.append((key := f"{request.command} {request.path.removeprefix(HOMES[provider])}", json.loads(body or "0")))
        found = answers.get(key, (404, {}))
        found = found(sent[-1][1]) if callable(found) else found
        status, data, *headers = found if isinstance(found, tuple) else (200, found)
        return status, json.dumps(data).encode(), *headers

    (token := tmp_path / "token").write_text(f"{TOKEN}\n")
    with serving(answer) as address, contextlib.closing(asyncio.new_event_loop()) as loop:
        hosts = Hosts(Repositories(repositories=[repository(provider, f"http://{address}/shop/deploy", token)]))
        yield SimpleNamespace(host=hosts.named("deploy"), run=loop.run_until_complete, answers=answers, sent=sent)
        loop.run_until_complete(hosts.close())


@pytest.mark.parametrize("provider", ["GitHub"])
def test_github_files(api):
    host, run, answers = api.host, api.run, api.answers
    answers["GET /git/ref/heads/live/eu"] = {"object": {"sha": "c1"}}
    answers["GET /contents?ref=c1"] = [{"path": each, "type": each} for each in ("dir", "file", "symlink")]
    answers["GET /contents/a/b%20c?ref=c1"] = FILE | {"type": "file", "path": "a/b c"}
    answers["GET /commits/c2"] = {"parents": [{"sha": "c1"}], "files": [{"filename": "a/b"}]}
    answers["GET /commits/c3"] = {"sha": "c3", "parents": [{"sha": "c1"}]}
    assert (run(host.head("live/eu")), run(host.head("gone"))) == ("c1", None)
    assert run(host.entries("c1", ".")) == [("dir", True), ("file", False)]
    assert (run(host.read("c1", "a/b c")), run(host.read("c1", "gone"))) == ("a: 1", None)
    assert run(host.changes_of("c2")) == Changes("c1", ["a/b"])
    with pytest.raises(GitError, match="which files"):
        run(host.changes_of("c3"))
    answers["GET /git/commits/c1"] = {"tree": {"sha": "t1"}}
    answers["GET /git/trees/t1"] = {"tree": [{"path": "a", "mode": "040000", "sha": "t2"}]}
    answers["GET /git/trees/t2"] = {"tree": [{"path": "b", "mode": "100755"}, {"path": "link", "mode": "120000"}]}
    answers |= {f"POST /git/{each}s": {"sha": each} for each in ("blob", "tree", "commit", "ref")}
    assert run(host.push("fix", "main", "c1", {"a/b": "a: 1"}, "Why")) == "commit"
    with pytest.raises(GitError, match="not a plain file"):
        run(host.push("fix", "main", "c1", {"a/link": "a: 1"}, "Why"))
    assert [body for _, body in api.sent if body] == [
        {"content": "YTogMQ==", "encoding": "base64"},
        {"base_tree": "t1", "tree": [{"path": "a/b", "mode": "100755", "type": "blob", "sha": "blob"}]},
        {"message": "Why", "tree": "tree", "parents": ["c1"]},
        {"ref": "refs/heads/fix", "sha": "commit"},
    ]


@pytest.mark.parametrize("provider", ["GitHub"])
def test_github_pull_requests(api):
    host, run, answers = api.host, api.run, api.answers
    pull = {"number": 7, "html_url": "u", "state": "open", "merged": False, "mergeable": None}
    answers |= {"POST /pulls": pull, "PATCH /pulls/7": {}, "POST /issues/7/comments": {}}
    answers |= {"GET /pulls?head=shop:fix&state=all": [{"number": 7}]}
    answers[f"GET /issues/7/comments?{PAGE}"] = [{"user": {"login": "ida"}, "body": "No", "created_at": WHEN}] * 50
    answers["GET /issues/7/comments?page=2&per_page=50"] = [{"user": None, "created_at": WHEN}]
    assert run(host.open("fix", "main", "Title", "Text")) == Pull(7, "u", "Open")
    for more, read in (
        ({"mergeable": False}, ("Open", True)),
        ({"state": "closed"}, ("Closed",)),
        ({"merged": True, "merged_by": None, "merged_at": None}, ("Merged",)),
        (
            {"merged": True, "merged_by": {"login": "ida"}, "merged_at": "2031-05-06T00:00:00Z"},
            ("Merged", 0, "ida", AT),
        ),
    ):
        answers["GET /pulls/7"] = pull | more
        assert run(host.pull_from("fix", "main")) == Pull(7, "u", *read)
    assert run(host.comments(7))[49:] == [("ida", "No", AT), ("", "", AT)]
    for user, closer in (
        ({"login": "ida", "type": "User"}, ("ida", AT, False)),
        ({"login": "tidy[bot]", "type": "Bot"}, ("tidy[bot]", AT, True)),
        ({"login": "ghost", "type": "User"}, None),
        (None, None),
    ):
        answers["GET /issues/7"] = {"closed_by": user, "closed_at": WHEN}
        assert run(host.closer(7)) == closer
    run(host.comment(7, "Done"))
    run(host.close(7))
    opened = {"head": "fix", "base": "main", "title": "Title", "body": "Text"}
    assert [body for _, body in api.sent if body] == [opened, {"body": "Done"}, {"state": "closed"}]
    answers["POST /pulls"] = (422, {"message": "Invalid", "errors": [{"message": "nothing differs"}]})
    assert run(host.missing_rights()) == ["push a branch"]
    with pytest.raises(GitError, match="Invalid: nothing differs"):
        run(host.open("fix", "main", "Title", "Text"))


@pytest.mark.parametrize("provider", ["GitLab"])
def test_gitlab_files(api):
    host, run, answers = api.host, api.run, api.answers
    kinds = [("tree", "040000"), ("blob", "100644"), ("blob", "120000"), ("commit", "160000")]
    listed = [{"path": kind, "type": kind, "mode": mode} for kind, mode in kinds]
    answers |= {f"GET /repository/tree?{each}{PAGE}&ref=c1": listed for each in ("", "path=a/b%2B%26+c&")}
    answers |= {"GET ": {}, "GET /repository/branches/live%2Feu": {"commit": {"id": "c1"}}}
    answers |= {"GET /repository/files/a%2Fb?ref=c1": FILE, "GET /repository/commits/c2": {"parent_ids": ["c1"]}}
    answers[f"GET /repository/commits/c2/diff?{PAGE}"] = [{"new_path": "a"}]
    answers["POST /repository/commits"] = {"id": "c2"}
    with pytest.raises(GitError, match="Developer"):
        run(host.default_branch())
    assert (run(host.head("live/eu")), run(host.read("c1", "a/b"))) == ("c1", "a: 1")
    assert run(host.entries("c1", "a/b+& c")) == run(host.entries("c1", ".")) == [("tree", True), ("blob", False)]
    assert run(host.entries("c1", "gone")) == []
    assert run(host.changes_of("c2")) == Changes("c1", ["a"])
    assert run(host.push("fix", "main", "c1", {"a": "a: 1"}, "Why")) == "c2"
    action = {"action": "create", "file_path": "a", "content": "YTogMQ==", "encoding": "base64"}
    assert api.sent[-1][1] == {"branch": "fix", "start_sha": "c1", "commit_message": "Why", "actions": [action]}


@pytest.mark.parametrize("provider", ["GitLab"])
def test_gitlab_merge_requests(api):
    host, run, answers, ida = api.host, api.run, api.answers, {"username": "ida", "id": 3}
    pull = {"iid": 7, "web_url": "u", "state": "opened", "source_project_id": 1, "target_project_id": 1}
    answers |= {"POST /merge_requests": pull, "PUT /merge_requests/7": {}, "POST /merge_requests/7/notes": {}}
    answers["GET /merge_requests?source_branch=fix&state=all"] = [pull | {"iid": 8, "source_project_id": 2}, pull]
    notes = [{"author": ida, "body": "No", "system": each, "created_at": WHEN} for each in (True, False)]
    answers[f"GET /merge_requests/7/notes?{PAGE}&sort=asc&activity_filter=only_comments"] = notes
    assert run(host.open("fix", "main", "T", "/merge")) == run(host.pull_from("fix", "main")) == Pull(7, "u", "Open")
    for more, read in (
        ({"state": "locked", "has_conflicts": True}, ("Open", True)),
        ({"state": "merged", "merge_user": None, "merged_at": None}, ("Merged",)),
        ({"state": "merged", "merge_user": ida, "merged_at": "2031-05-06T00:00:00.000Z"}, ("Merged", False, "ida", AT)),
        ({"state": "closed", "closed_by": ida, "closed_at": WHEN}, ("Closed",)),
    ):
        answers["GET /merge_requests/7"] = pull | more
        assert run(host.pull(7)) == Pull(7, "u", *read)
    assert run(host.comments(7)) == [("ida", "No", AT)]
    for account, is_bot in (({"bot": False}, False), ({"bot": True}, True), ((403, {}), False)):
        answers["GET /api/v4/users/3"] = account
        assert run(host.closer(7)) == ("ida", AT, is_bot)
    run(host.comment(7, "a/b\n/close"))
    run(host.close(7))
    assert [body for _, body in api.sent if body] == [
        {"source_branch": "fix", "target_branch": "main", "title": "T", "description": "\\/merge"}
        | {"remove_source_branch": True},
        {"body": "a/b\n\\/close"},
        {"state_event": "close"},
    ]
    for status, missing in ((422, []), (403, ["open a pull request"])):
        answers["POST /repository/commits"] = (400, {})
        answers["POST /merge_requests"] = lambda body, status=status: (status if body else 400, {})
        assert run(host.missing_rights()) == missing
        assert api.sent[-1][1]["source_branch"] == api.sent[-1][1]["target_branch"]


@pytest.mark.parametrize("provider", HOMES)
@pytest.mark.parametrize(
    ("status", "said", "cause"),
    [(401, TOKEN, "not accept"), (403, TOKEN, "403"), (500, "x" * 292 + TOKEN, "500"), (301, "", "redirect")],
)
def test_a_refusal_hides_the_token_and_is_not_followed(api, status, said, cause):
    api.answers["GET "] = (status, {"message": said}, {"Location": "/moved"})
    for _ in range(2):
        with pytest.raises(GitError, match=cause) as caught:
            api.run(api.host.default_branch())
        assert TOKEN[:5] not in str(caught.value)
    assert api.sent == [("GET ", 0)] * 2


@pytest.mark.parametrize(
    ("provider", "status", "said", "headers", "minutes"),
    [
        ("GitHub", 403, "", {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": HALF_AN_HOUR}, None),
        ("GitHub", 403, "A secondary rate limit", {"X-RateLimit-Remaining": "9", "X-RateLimit-Reset": HALF_AN_HOUR}, 1),
        ("GitHub", 403, "", {"Retry-After": "600"}, 10),
        ("GitLab", 429, "", {"RateLimit-Remaining": "0", "RateLimit-Reset": HALF_AN_HOUR}, None),
        ("GitLab", 429, "", {}, 1),
    ],
)
def test_nothing_more_is_sent_under_a_rate_limit(api, status, said, headers, minutes):
    async def many():
        return await asyncio.gather(*(api.host.default_branch() for _ in range(9)), return_exceptions=True)

    api.answers["GET "] = (status, {"message": said}, headers)
    errors = api.run(many()) + api.run(many())
    assert all("rate-limited" in each.cause for each in errors)
    assert len(api.sent) == 4  # Those that were under way.
    until = time.time() + minutes * 60 if minutes else int(HALF_AN_HOUR)
    assert any(f"{datetime.fromtimestamp(until + off, UTC):%H:%M}" in errors[-1].advice for off in (-30, 30))


@pytest.mark.parametrize(
    ("provider", "url", "address", "project"),
    [
        ("GitHub", "https://github.com/shop/deploy.git", "https://api.github.com", "shop/deploy"),
        ("GitHub", "https://git.test/shop/deploy", "https://git.test/api/v3", "shop/deploy"),
        ("GitLab", "https://git.test/shop/eu/deploy/", "https://git.test/api/v4", "shop/eu/deploy"),
    ],
)
def test_the_default_api_address(provider, url, address, project):
    found = repository(provider, url)
    assert (str(found.api), found.project) == (address, project)


def test_settings_with_a_bom_and_crlf(tmp_path):
    (file := tmp_path / "git.yaml").write_text(f"repositories:\n{ENTRY}", encoding="utf-8-sig", newline="\r\n")
    assert read_repositories(file).named("deploy").namespaces == {"shop": ["apps"]}


@pytest.mark.parametrize(
    "text", [None, "[", "\0", "7", ENTRY * 2, ENTRY.replace("apps", "../up"), ENTRY.replace("//", f"//me:{TOKEN}@")]
)
def test_bad_settings_name_the_file(tmp_path, text):
    if text:
        (tmp_path / "git.yaml").write_text(f"repositories:\n {text}".replace(" - ", "- "))
    with pytest.raises(GitError, match=r"git\.yaml") as caught:
        read_repositories(tmp_path / "git.yaml")
    assert TOKEN not in str(caught.value)


@pytest.mark.parametrize("provider", ["GitHub"])
def test_github_history_moves_and_deletions(api):
    host, run, answers = api.host, api.run, api.answers
    commit = {"message": "Release\n\nWhy", "author": {"name": "Ida"}, "committer": {"date": WHEN}}
    answers["GET /commits?path=a/b&sha=c2&per_page=5"] = [{"sha": "c2", "html_url": "u", "commit": commit}]
    answers["GET /commits/c2"] = {"parents": [], "files": [{"filename": "b", "previous_filename": "a"}]}
    answers["GET /rules/branches/main"] = [{"type": "required_signatures"}]
    answers["GET /branches/next/protection/required_signatures"] = (403, {})
    (logged,) = run(host.history("c2", "a/b", 5))
    assert (str(logged.commit), logged.at) == ('commit c2 "Release" by Ida', AT)
    assert run(host.changes_of("c2")) == Changes(None, ["a", "b"])
    assert [run(host.needs_signed_commits(each)) for each in ("main", "next")] == [True, False]
    answers |= {"GET /git/commits/c1": {"tree": {"sha": "t1"}}}
    answers |= {"GET /git/trees/t1": {"tree": [{"path": "old", "mode": "100644"}]}}
    answers |= {f"POST /git/{each}s": {"sha": each} for each in ("blob", "tree", "commit", "ref")}
    run(host.push("fix", "main", "c1", {"old": None, "new": "a"}, "Why"))
    assert [(it["path"], it["sha"]) for it in dict(api.sent)["POST /git/trees"]["tree"]] == [
        ("old", None),
        ("new", "blob"),
    ]


@pytest.mark.parametrize("provider", ["GitLab"])
def test_gitlab_history_and_deletions(api):
    host, run, answers = api.host, api.run, api.answers
    commit = {"id": "c2", "message": "Release", "author_name": "Ida", "committed_date": WHEN, "web_url": "u"}
    answers |= {"GET /repository/commits?path=a&ref_name=c2&per_page=5": [commit], "POST /repository/commits": commit}
    answers |= {"GET /push_rule": {"reject_unsigned_commits": True}, "GET /repository/files/b?ref=c1": FILE}
    assert [str(each.commit) for each in run(host.history("c2", "a", 5))] == ['commit c2 "Release" by Ida']
    assert run(host.needs_signed_commits("main"))
    run(host.push("fix", "main", "c1", {"a": None, "b": "1"}, "Why"))
    assert [each["action"] for each in api.sent[-1][1]["actions"]] == ["delete", "update"]


def test_a_github_app_gets_a_token_for_one_repository_and_renews_it(tmp_path):
    key, made, state = rsa.generate_private_key(65537, 2048), [], {"is_installed": True, "revoked": None}
    form = serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
    (file := tmp_path / "key.pem").write_bytes(b"\xef\xbb\xbf" + key.private_bytes(*form).replace(b"\n", b"\r\n"))

    def answer(request, body):
        token = request.headers["Authorization"].removeprefix("Bearer ")
        if request.path == HOMES["GitHub"]:
            return 401 if token == state["revoked"] else 200, json.dumps({"default_branch": token}).encode()
        assert jwt.decode(token, key.public_key(), ["RS256"])["iss"] == "42"
        if request.path.endswith("/installation"):
            return 200 if state["is_installed"] else 404, b'{"id": 7}'
        made.append((request.path, json.loads(body)["repositories"]))
        ends = datetime.fromtimestamp(time.time() + (60 if len(made) == 1 else 3600), UTC).isoformat()
        return 201, json.dumps({"token": f"token-{len(made)}", "expires_at": ends}).encode()

    with serving(answer) as address, asyncio.Runner() as runner:
        entry = {"name": "deploy", "provider": "GitHub", "url": f"http://{address}/shop/deploy", "namespaces": {}}
        hosts = Hosts(Repositories(repositories=[Repository(**entry, app_id=42, key_file=file)]))
        ask = hosts.named("deploy").default_branch
        assert [runner.run(ask()) for _ in range(3)] == ["token-1", "token-2", "token-2"]
        assert made[0] == ("/api/v3/app/installations/7/access_tokens", ["deploy"])
        state |= {"revoked": "token-2", "is_installed": False}
        for said in ("does not accept", "not installed on shop/deploy"):
            with pytest.raises(GitError, match=said):
                runner.run(ask())
        file.write_text("no key")
        with pytest.raises(GitError, match="no private key"):
            runner.run(ask())
        runner.run(hosts.close())


@pytest.mark.parametrize(
    "remote",
    ["git@git.test:shop/deploy.git", "ssh://git@git.test:22/shop/deploy", "https://me:secret@git.test/shop/deploy/"],
)
def test_a_policy_may_name_a_repository_by_the_address_that_a_tool_has(remote):
    listed = Repositories(repositories=[repository("Gitea", "https://outside.test/shop/deploy")])
    assert (address := web_address(remote)) == "https://git.test/shop/deploy" and listed.named(address).name == "deploy"
    with pytest.raises(GitError, match="no repository"):
        listed.named("https://git.test/other/deploy")
