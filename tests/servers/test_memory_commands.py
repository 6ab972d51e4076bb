import json
import subprocess
import threading
import uuid
from http.server import BaseHTTPRequestHandler, HTTPServer

import psutil
import pytest
import requests

from support.archives import CHECKOUT, NOTIFICATIONS, PAYMENTS, THREE, write_json
from support.commands import COMMAND, Memory, clean_environment
from support.manifests import RESTART
from support.memories import remembered
from twiceshy.cli.banks import Place
from twiceshy.clients.memory.lessons import Lessons
from twiceshy.clients.memory.store import Store
from twiceshy.sandbox.client import until
from twiceshy.sandbox.hindsight import start_hindsight
from twiceshy.sandbox.postgres import start_postgres
from twiceshy.sandbox.site import Site

STUCK = "Notifications are stuck in the queue and users get nothing"


@pytest.fixture
def new_memory(stack, tmp_path):
    return lambda url=stack.hindsight_url: Memory(url, uuid.uuid4().hex, tmp_path / ".cache")


@pytest.fixture
def memory(new_memory, tmp_path):
    memory = new_memory()
    memory("import", write_json(tmp_path, THREE))
    return memory


def on_the_bank(memory, work):
    return Place(memory.url, None, memory.bank, None).run(work)


def test_search_gives_the_runbook_and_lesson_or_says_that_there_is_none(memory):
    shown = memory("search", STUCK).stdout
    assert shown.startswith(NOTIFICATIONS["title"])
    assert f"Runbook:    {NOTIFICATIONS['runbook']}" in shown
    assert f"Lesson:     {NOTIFICATIONS['lesson']}" in shown
    assert memory("search", "The TLS certificate has expired").stdout == "No similar incident\n"
    assert memory.found(STUCK, "--match-threshold", "1.9") == []


def test_a_batch_has_a_line_out_for_each_line_in(memory):
    lines = f"\ufeff{STUCK}\r\n\r\n?!\r\nexpired TLS certificate\r\n{'checkout timeout, slow queries ' * 5000}"
    answers = memory("search", "--batch", "-o", "json", stdin=lines.encode()).stdout.splitlines()
    matches = [json.loads(line)["matches"] for line in answers]
    assert [[each["id"] for each in line[:1]] for line in matches] == [["INC-003"], [], [], [], ["INC-002"]]
    assert [matches[0][0][key] for key in ("source", "runbook", "lesson")] == [
        "incidents.json",
        NOTIFICATIONS["runbook"],
        NOTIFICATIONS["lesson"],
    ]


def test_importing_again_updates_and_a_bad_file_stops_nothing(memory, tmp_path):
    assert memory.found(STUCK) == ["INC-003"]
    write_json(tmp_path, [PAYMENTS, CHECKOUT, {**NOTIFICATIONS, "lesson": "Page on the age of the queue."}])
    (tmp_path / "broken.yaml").write_text("title: [")
    assert "Would import 3" in memory("import", tmp_path, "--dry-run", exits=1).stdout
    result = memory("import", tmp_path, exits=1)
    assert "0 new, 1 updated, 2 unchanged" in result.stdout
    assert "broken.yaml, line 1" in result.stderr
    assert memory.ids() == ["INC-001", "INC-002", "INC-003"]
    assert "Page on the age of the queue." in memory("search", STUCK).stdout


def test_an_import_that_was_killed_can_be_run_again(new_memory, tmp_path):
    memory = new_memory()
    path = write_json(tmp_path, [{**PAYMENTS, "id": f"INC-{number:03}"} for number in range(130)])
    with subprocess.Popen([*COMMAND, "import", path], env=clean_environment(**memory.settings)) as first:
        until(memory.ids, "the first write-ups")
        first.kill()
    memory("import", path)
    assert memory.ids() == [f"INC-{number:03}" for number in range(130)]


def test_a_namespace_sees_its_own_write_ups_and_the_shared_ones(memory, tmp_path):
    memory("import", write_json(tmp_path, [{**NOTIFICATIONS, "id": "mail-1"}], "mail.json"), "--namespace", "mail")
    assert memory.found(STUCK, "-n", "mail") == memory.found(STUCK) == ["INC-003", "mail-1"]
    assert memory.found(STUCK, "-n", "other") == ["INC-003"]
    assert memory.ids("-n", "mail") == ["mail-1"]


def test_forget_asks_first_and_leaves_no_copy(memory, tmp_path):
    assert memory.found(STUCK) == ["INC-003"]
    assert NOTIFICATIONS["lesson"] in memory("show", "INC-003").stdout
    memory("forget", "INC-003", stdin="n\n", exits=1)
    assert "nothing has the id 'INC-9'" in memory("forget", "INC-003", "INC-9", "--yes", exits=1).stderr
    assert "INC-003" in memory.ids()
    assert list((tmp_path / ".cache").rglob("entries.json"))

    memory("forget", "INC-003", stdin="y\n")
    assert not list((tmp_path / ".cache").rglob("entries.json"))
    assert (memory.ids(), memory.found(STUCK)) == (["INC-001", "INC-002"], [])


def test_a_damaged_index_is_rebuilt(memory, tmp_path):
    memory.found(STUCK)
    damaged = [path.write_bytes(b"") for path in (tmp_path / ".cache").rglob("*.*") if path.is_file()]
    assert damaged
    assert memory.found(STUCK) == ["INC-003"]


def test_an_export_restores_everything(memory, new_memory, tmp_path):
    record = remembered(RESTART, "Failed").model_copy(update={"sentences": ["Ours.", "Thumbnails are upside down."]})
    on_the_bank(memory, lambda bank: Store(bank).retain([record]))
    theirs = {"document_id": "note", "content": "Not ours.", "tags": ["x"], "metadata": {"by": "a script"}}
    on_the_bank(
        memory, lambda bank: bank.retain([{**theirs, "context": "a test", "timestamp": "2025-01-02T03:04:05Z"}])
    )
    memory("export", tmp_path / "bank.jsonl")
    exported = (tmp_path / "bank.jsonl").read_text()
    assert '"timestamp": "2025-01-02T03:04:05' in exported

    other = new_memory()
    assert "line 6 is not from" in other("restore", "-", stdin=exported + "{}", exits=1).stderr
    assert other.ids() == []
    other("restore", tmp_path / "bank.jsonl")
    other("restore", "-", stdin="\ufeff" + exported.replace("\n", "\r\n"))
    assert other("export").stdout == exported
    assert on_the_bank(other, lambda bank: Lessons(bank).newest("shop")) == [record]
    assert other.found(STUCK) == ["INC-003"]
    assert other.found("thumbnails are upside down") == [f"shop/{record.incident}"]
    assert other("search", "thumbnails upside down").stdout.startswith("Thumbnails are upside down. (score")
    assert other.ids("--type", "outcome") == other.ids("--workload", "web") == [record.id]


def test_a_hindsight_that_is_down_is_named(new_memory, stack):
    assert "TWICESHY_HINDSIGHT_URL" in new_memory(stack.prometheus_url)("search", STUCK, exits=1).stderr


def test_without_a_url_the_data_lasts_and_no_process_is_left(stack, tmp_path):
    folder = stack.site.folder / "lasting"
    environment = clean_environment(TWICESHY_DATA_DIR=str(folder))
    before = set(psutil.pids())
    for args in (("import", write_json(tmp_path, THREE)), ("search", STUCK)):
        result = subprocess.run([*COMMAND, *args], env=environment, capture_output=True, text=True, check=True)
    assert NOTIFICATIONS["runbook"] in result.stdout
    started = [each.info for each in psutil.process_iter(["pid", "cmdline", "cwd", "name"]) if each.pid not in before]
    assert not [each for each in started if str(folder) in str(each) or "hindsight" in each["name"]]


def test_a_hindsight_with_an_llm_keeps_our_text_verbatim_and_never_calls_it(stack, new_memory, tmp_path):
    calls = []

    class Stub(BaseHTTPRequestHandler):
        def do_POST(self):
            calls.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_error(400)

    with HTTPServer(("127.0.0.1", 0), Stub) as llm, Site(stack.site.programs) as site:
        threading.Thread(target=llm.serve_forever, daemon=True).start()
        configured = {
            "LLM_PROVIDER": "openai",
            "LLM_MODEL": "stub",
            "LLM_API_KEY": "none",
            "LLM_BASE_URL": f"http://127.0.0.1:{llm.server_port}/v1",
            "LLM_MAX_RETRIES": "0",
            "SKIP_LLM_VERIFICATION": "true",
        }
        url = start_hindsight(site, start_postgres(site, "postgres"), configured)
        site.servers["hindsight"].wait()
        memory, record = new_memory(url), remembered(RESTART, "Failed")
        memory("import", write_json(tmp_path, THREE))
        on_the_bank(memory, lambda bank: Store(bank).retain([record]))
        assert memory.found(STUCK) == ["INC-003"]
        listed = requests.get(f"{url}/v1/default/banks/{memory.bank}/memories/list", timeout=30).json()["items"]
        texts = [each["text"] for each in listed]
        # A passage and a title for each write-up, and the record.
        assert len(texts) == 7
        assert record.sentences[0] in texts
        assert any(NOTIFICATIONS["runbook"] in text for text in texts)
        assert calls == []

        # The stub is wired in: a bank with Hindsight's own settings does call it.
        requests.post(f"{url}/v1/default/banks/plain/memories", json={"items": [{"content": STUCK}]}, timeout=120)
        assert calls
        llm.shutdown()
