"""Steps in bullets, task lists, YAML and JSON, and the lists that are no steps."""

import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from twiceshy.archive.files import read_archive
from twiceshy.archive.record_text import as_markdown
from twiceshy.web.rendering import rendered

STEPS = ["Cordon the node", "Evict its pods"]
NUMBERED = "1. Cordon the node\n2. Evict its pods"
TIMELINE = "- 10:00 Paged\n- 10:05 Restart the pods"
WORK = "- [ ] Add an alert\n- [ ] Update the chart"


def read(folder, name, text):
    (folder / name).write_text(text)
    reading = read_archive(folder / name)
    assert reading.problems == []
    return reading.write_ups


@pytest.fixture(params=["yaml", "json"])
def records(request, tmp_path):
    def saved(value, name="drain-a-node"):
        text = json.dumps(value) if request.param == "json" else yaml.safe_dump(value, sort_keys=False)
        return read(tmp_path, f"{name}.{request.param}", text)

    return saved


@pytest.mark.parametrize("bullet", ["-", "*", "+", "•", "- [ ]", "* [x]", "  -", "-\t"])
@pytest.mark.parametrize(
    "lead", ["", "Do this at night:\n\n", "## Actions\n\n", "## Overview\n\n", "Seen 2025-03-04\n\n"]
)
def test_bulleted_steps_are_a_runbook(tmp_path, bullet, lead):
    body = lead + "\n".join(f"{bullet} {each}" for each in STEPS)
    [found] = read(tmp_path, "a.md", f"# A node is stuck\n\n{body}\n")
    assert (found.is_runbook, found.runbook) == (True, body.strip())


@pytest.mark.parametrize(
    "body",
    [
        "- On the primary\n  - Stop writes\n  - Take a dump\n- On the replica\n  - Promote it",
        "- **Cordon** the node\n- **Evict** its pods",
        "- Bounce the pods\n- Nuke their cache",
        "- `kubectl cordon a`\n- `kubectl drain a`",
        "- If it has failed, restart it\n- Then check what was lost",
        "- [ ] Backups are fresh\n- [ ] Replicas in step",
        "## Primary\n\n- Stop writes\n\n## Replica\n\n- Promote it",
    ],
)
def test_steps_are_known_however_they_are_worded(tmp_path, body):
    [found] = read(tmp_path, "a.md", f"# Database outage\n\n{body}\n")
    assert (found.is_runbook, found.runbook) == (True, body)


@pytest.mark.parametrize(
    "text",
    [
        f"# Checkout\n\n## Timeline\n{TIMELINE}",
        f"# Checkout\n\n{TIMELINE}",
        "# Checkout\n\n- **10:00** Restart the pods\n- **10:05** Check the queue",
        "# Checkout\n\n- The disk filled up\n- We restarted the pods\n- Paged the vendor",
        f"# Checkout\n\n## Action items\n{WORK}",
        f"# Checkout\n\n## Follow-ups\n### Platform\n{WORK}",
        f"# Checkout\n\nIt broke.\n\nTODO:\n{WORK}",
        f"# Checkout\n\n{TIMELINE}\n\n## Later\n{WORK}",
        f"# Checkout outage\n\n## Actions\n{WORK}",
        f"# Checkout outage, 2025-03-04\n\n{WORK}",
        f"# Checkout\n\n## Root cause\nA disk.\n\n## Tasks\n{WORK}",
        f"# Post-mortem: checkout\n\n## Remediation items\n{WORK}",
        "# Checkout\n\n- Add an alert (owner: Dana)\n- Update the chart (owner: Vic)",
        "# Contacts\n\n- Dana, for the database\n- The vendor\n- Owners of the cluster",
    ],
)
def test_a_timeline_action_items_and_a_list_of_things_are_no_runbook(tmp_path, text):
    [found] = read(tmp_path, "a.md", text)
    assert (found.is_runbook, found.runbook) == (False, "")


def test_a_post_mortems_resolution_goes_without_the_timeline_and_action_items_under_it(tmp_path):
    text = f"# Post-mortem\n\n## Resolution\nGrow the disk.\n\n### Timeline\n{TIMELINE}\n\n### Action items\n{WORK}"
    assert read(tmp_path, "a.md", text)[0].runbook == "Grow the disk."


def test_a_resolution_under_the_timeline_is_still_the_runbook(tmp_path):
    text = f"# Post-mortem\n\n## Timeline\n{TIMELINE}\n\n### Recovery\nGrow the disk."
    assert read(tmp_path, "a.md", text)[0].runbook == "Grow the disk."


def test_a_list_in_front_matter_stays_a_list(tmp_path):
    [found] = read(tmp_path, "a.md", f"---\ntitle: Drain\nsteps: {STEPS}\n---\nThat is all.")
    assert rendered(found.runbook).count("<li>") == 2


@pytest.mark.parametrize(
    "steps",
    [
        STEPS,
        ["1. Cordon the node", "2. Evict its pods"],
        [{"step": each} for each in STEPS],
        [{"step": number, "action": each} for number, each in enumerate(STEPS, 1)],
        [{"description": each} for each in STEPS],
    ],
)
@pytest.mark.parametrize("key", ["steps", "runbook", "tasks", "mitigation", None])
def test_a_list_of_strings_or_of_mappings_is_numbered_steps(records, steps, key):
    [found] = records({"name": "drain a node", key: steps} if key else steps)
    assert (found.title, found.is_runbook) == ("drain a node", True)
    assert found.runbook.endswith(NUMBERED)
    assert rendered(found.runbook).count("<li>") == 2


def test_a_step_keeps_its_command_its_warning_and_its_own_steps(records):
    command = "rm /a/*.x /b/*.y \\\n  --force"
    steps = [{"name": "Old files", "command": command, "warning": "It is final"}, {"Check both": ["A", "B"]}, ["C"]]
    [found] = records(steps)
    assert str(rendered(found.runbook)).replace(">\n", ">") == (
        f"<ol><li><p>Old files</p><pre><code>{command}\n</code></pre><p>warning: It is final</p></li>"
        "<li><p>Check both:</p><ul><li>A</li><li>B</li><li>C</li></ul></li></ol>"
    )


def test_steps_that_are_one_text_are_a_list_beside_other_keys(records):
    [found] = records({"title": "Drain", "service": "web", "steps": "- Cordon\n- Evict"})
    assert rendered(found.runbook).count("<li>") == 2


@pytest.mark.parametrize(
    "wrap",
    [
        lambda each: list(each.values()),
        lambda each: {"version": "1", "runbooks": list(each.values())},
        lambda each: {"runbooks": each},
    ],
)
def test_several_runbooks_in_one_file_stay_apart(records, wrap):
    found = records(wrap({name: {"name": name, "steps": STEPS} for name in ("one", "two")}))
    assert [(each.title, each.runbook) for each in found] == [("one", NUMBERED), ("two", NUMBERED)]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("a", {"title": "Checkout", "timeline": ["Page the team", "Restart the pods"]}),
        ("a", {"title": "Checkout", "action_items": STEPS}),
        ("a", {"title": "Checkout outage", "actions": STEPS}),
        ("a", {"title": "Checkout", "root_cause": "A disk", "tasks": STEPS}),
        ("a", {"title": "Checkout", "tasks": [{"action": each, "owner": "Dana"} for each in STEPS]}),
        ("a", {"title": "Checkout", "notes": [{"time": "10:00", "action": each} for each in STEPS]}),
        ("action-items", STEPS),
        ("timeline", STEPS),
    ],
)
def test_a_records_timeline_and_action_items_are_no_runbook(records, name, value):
    assert [each.runbook for each in records(value, name) if each.runbook] == []


KEYS = st.sampled_from(["name", "step", "run", "note", "steps", "Check both"])
VALUES = st.recursive(st.just("word"), lambda it: st.lists(it, max_size=3) | st.dictionaries(KEYS, it, max_size=3))


@given(VALUES)
def test_no_text_is_lost_however_the_steps_are_nested(value):
    assert rendered(as_markdown("steps", value, numbered=True)).count("word") == json.dumps(value).count("word")


def test_a_secret_in_a_list_is_masked(records):
    steps = [{"name": "DB_PASSWORD", "value": "Hunter2xyz"}, {"run": "mysql --password=Hunter2xyz"}]
    [found] = records({"title": "Log in", "password": ["Hunter2xyz", "Hunter2xyz2"], "steps": steps})
    assert "mysql" in found.runbook
    assert "Hunter2xyz" not in found.model_dump_json()


def test_a_task_list_has_boxes():
    assert rendered("- [ ] **Stop**\n- [x] Start [x] it") == (
        "<ul>\n<li>☐ <strong>Stop</strong></li>\n<li>☑ Start [x] it</li>\n</ul>\n"
    )
