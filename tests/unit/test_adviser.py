import asyncio
import json
import sys
import tomllib

import pytest

from support.commands import run
from support.endpoint import SILENCE, says, scripted
from support.manifests import env
from twiceshy.adviser import budget, objects
from twiceshy.adviser.budget import Amount, Budget
from twiceshy.adviser.endpoint import Endpoint, EndpointError
from twiceshy.adviser.results import within
from twiceshy.adviser.tools import Lines


def ask(url, seconds=30):
    return asyncio.run(Endpoint(url, "tiny", None).ask({"model": "tiny", "messages": []}, seconds))


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (503, "the endpoint refused"),
        (b"<html>Sign in</html>", "no chat completion"),
        ({"choices": []}, "no chat completion"),
        ({"choices": [{"message": {"tool_calls": [{"function": 7}]}}]}, "no chat completion"),
        (SILENCE, "did not answer in"),
    ],
)
def test_an_endpoint_that_fails_is_asked_once_and_the_error_names_the_cause(answer, cause):
    with scripted(answer) as server, pytest.raises(EndpointError, match=cause):
        ask(server.url, 2 if answer is SILENCE else 30)

    assert len(server.requests) == 1


def test_a_key_for_another_service_is_never_sent(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "meant-for-another")
    with scripted(says("hello", 7)) as server:
        reply, tokens = ask(server.url)

    assert (reply.content, tokens, server.keys) == ("hello", 7, ["Bearer none"])
    with pytest.raises(EndpointError, match="cannot be reached"):
        ask(server.url)


def test_an_incident_has_its_own_limits_and_shares_the_hours(monkeypatch):
    now = [0]
    monkeypatch.setattr(budget, "monotonic", lambda: now[0])
    it = Budget(Amount(3, 100, 60), Amount(4, 1000, 70))

    it.spend("a", Amount(2, 90, 50))

    assert (it.left("a"), it.left("b")) == (Amount(1, 10, 10), Amount(2, 100, 20))
    now[0] = 3601
    assert (it.left("a"), it.left("b")) == (Amount(1, 10, 10), Amount(3, 100, 60))


def test_a_result_is_cut_by_its_bytes_and_says_how_much_is_missing():
    cut = within(Lines(data=["\N{SNOWMAN}" * 100] * 50), 2000)

    assert len(cut.model_dump_json(indent=2).encode()) <= 2000
    assert cut.data and cut.left_out == 50 - len(cut.data)


def test_each_client_gets_a_command_that_works_from_any_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def printed(*client):
        return run("mcp", "--kubeconfig=my config", "-n", "shop", "--print-config", *client).stdout

    server = json.loads(printed())["mcpServers"]["twiceshy"]
    assert server == {
        "command": sys.executable,
        "args": ["-m", "twiceshy", "mcp", f"--kubeconfig={tmp_path}/my config", "--namespace=shop"],
    }
    assert json.loads(printed("vscode"))["servers"]["twiceshy"] == server | {"type": "stdio"}
    assert tomllib.loads(printed("codex"))["mcp_servers"]["twiceshy"] == server


def test_without_its_extra_the_command_says_what_to_install(monkeypatch):
    monkeypatch.delitem(sys.modules, "twiceshy.adviser.mcp_server", raising=False)
    monkeypatch.setitem(sys.modules, "mcp.server.mcpserver", None)

    assert "install twiceshy[mcp]" in run("mcp", exits=1).stderr


class ClusterWith:
    def __init__(self, obj):
        self.obj = obj | {"metadata": {"name": "it", "namespace": "shop", "uid": "it", "resourceVersion": "1"}}

    async def get(self, *_, **__):
        return self.obj

    async def find(self, *_, **__):
        return []


def test_a_secret_that_a_pod_quotes_as_it_dies_is_masked():
    last = {"terminated": {"exitCode": 1, "message": "cannot log in with Winter-garden-24"}}
    spec = {"containers": [{"name": "app", "image": "web:1", "env": env(DB_PASSWORD="Winter-garden-24")}]}
    pod = {"kind": "Pod", "spec": spec, "status": {"containerStatuses": [{"name": "app", "lastState": last}]}}

    seen = asyncio.run(objects.inspect(ClusterWith(pod), "shop", "Pod", "it", None))

    assert "cannot log in with ***" in seen.data.manifest and "Winter" not in seen.model_dump_json()


def test_a_file_that_can_be_edited_can_be_read_whole(monkeypatch):
    monkeypatch.setattr(objects, "read_workloads", ClusterWith({}).find)
    text = "".join(f"option_{number}: {number}\n" for number in range(1500))
    cluster = ClusterWith({"kind": "ConfigMap", "data": {"app.yaml": text}})

    assert asyncio.run(objects.inspect(cluster, "shop", "ConfigMap", "it", "app.yaml")).data.files == {"app.yaml": text}


def test_a_stack_trace_stays_with_its_line():
    java = ["ERROR it failed", *(f"\tat Frame{each}" for each in "ABCDEFGH"), "Caused by: Timeout"]
    python = ["Traceback (most recent call last):", '  File "app.py"', "KeyError: 'HOST'"]
    log = "".join(f"time {each}\n" for each in (*java, "ok", *python, *python))

    assert list(objects._sorts(log, [])) == [
        "(x2) Traceback (most recent call last): | File \"app.py\" | KeyError: 'HOST'",
        "ok",
        "ERROR it failed | at FrameA | at FrameB | at FrameC | … | at FrameG | at FrameH | Caused by: Timeout",
    ]
