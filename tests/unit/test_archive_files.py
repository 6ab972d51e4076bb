import csv
import datetime
import io
import json

import pytest
import yaml
from click.testing import CliRunner

from support.archives import THREE, write_json
from twiceshy.archive.files import MAX_FILE_MEGABYTES, read_archive
from twiceshy.archive.identity import plan_import
from twiceshy.cli.memory_search import memory


def read(folder, name, content):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_archive(folder / name)


def as_csv(delimiter=",", header=str):
    out = io.StringIO()
    writer = csv.writer(out, delimiter=delimiter, lineterminator="\n")
    writer.writerows([map(header, THREE[0]), *(record.values() for record in THREE)])
    return out.getvalue()


SAVED = {
    "clean.json": json.dumps(THREE),
    "bom-crlf.json": "\ufeff" + json.dumps(THREE, indent=2).replace("\n", "\r\n"),
    "wrapped.json": json.dumps({"incidents": THREE}),
    "capitals.JSON": json.dumps([{key.upper(): value for key, value in each.items()} for each in THREE]),
    "gaps.jsonl": "\n\n".join(map(json.dumps, THREE)),
    "list.yaml": yaml.safe_dump(THREE),
    "documents.yml": yaml.safe_dump_all(THREE),
    "clean.csv": as_csv(),
    "excel.csv": "\ufeff" + as_csv(";").replace("\n", "\r\n"),
    "labels.csv": as_csv(header=lambda key: f" {key.replace('_', ' ').title()}"),
    "titled.csv": "Incidents of 2025,,,,,\n\n" + as_csv().replace("\n", "\n,,,,,\n\n"),
    "tabs.tsv": as_csv("\t"),
}


@pytest.mark.parametrize("name", SAVED)
def test_records_are_the_same_however_they_were_saved(tmp_path, name):
    reading = read(tmp_path, name, SAVED[name])
    assert reading.problems == reading.skipped == []
    assert [{key: getattr(each, key) for key in THREE[0]} for each in reading.write_ups] == THREE


HEADINGS = """---
title: Uploads failed
date: 2025-03-04
---
## What happened
Uploads failed for an hour.
## Root cause analysis
The disk was full.
## How we fixed it
Grew the disk.
## Lessons learnt
Watch disks. All of them.
"""
BOLD = """# Uploads failed

**Date:** 4 March 2025

**Impact:** Uploads failed for an hour.

**Cause**: The disk was full.

**Mitigation:** Grew the disk.

**Takeaways:** Watch disks. All of them.
"""
PLAIN = """Uploads failed

Date: March 4th, 2025

Symptoms: Uploads failed for an hour.

Root Cause: The disk was full.

Resolution: Grew the disk.

Lessons Learned: Watch disks. All of them.
"""


@pytest.mark.parametrize("text", [HEADINGS, BOLD, PLAIN], ids=["headings", "bold", "plain"])
@pytest.mark.parametrize("name", ["a.md", "a.html.md.erb", "a.txt", "POSTMORTEM"])
@pytest.mark.parametrize("windows", [False, True])
def test_prose_gives_the_same_fields_in_any_style(tmp_path, text, name, windows):
    [found] = read(tmp_path, name, "\ufeff" + text.replace("\n", "\r\n") if windows else text).write_ups
    assert (found.id, found.title, found.date) == (name, "Uploads failed", datetime.date(2025, 3, 4))
    assert (found.root_cause, found.resolution) == ("The disk was full.", "Grew the disk.")
    assert found.lesson == "Watch disks. All of them."


@pytest.mark.parametrize(
    "pasted", [PLAIN.replace(" ", "\xa0"), PLAIN.replace("Root Cause", "\x1b[1mRoot Cause\x1b[0m")]
)
def test_pasted_text_reads_like_typed_text(tmp_path, pasted):
    assert read(tmp_path, "a.txt", pasted).write_ups == read(tmp_path, "a.txt", PLAIN).write_ups


def test_indexes_and_unfilled_templates_are_skipped_and_listed(tmp_path):
    read(tmp_path, "README.md", "# Post-mortems\n\n- [Uploads](a.md)\n")
    read(tmp_path, "new.md", "# <Title of the incident>\n## Root cause\nTODO\n## Resolution\n[Describe the fix]\n")
    read(tmp_path, "a.md", BOLD)
    reading = read_archive(tmp_path)
    assert [each.id for each in reading.write_ups] == ["a.md"]
    assert reading.skipped == ["README.md: an index", "new.md: a template: none of its parts is filled in"]


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("bad.json", '[\n{"title": "x",}]', "bad.json, line 2: not valid JSON"),
        ("bad.jsonl", "\n\n{oops", "bad.jsonl, line 3: not valid JSON"),
        ("bad.yaml", "- title: x\n lesson: [", "bad.yaml, line 2: not valid YAML"),
        ("bad.csv", 'title,lesson\n"open,y\n', "bad.csv, line 2: not valid CSV"),
        ("bad.md", "# One\ncafé".encode("cp1252"), "bad.md, line 2: it is not UTF-8"),
        ("deep.json", "[" * 100_000, "deep.json: it is nested too deeply"),
        ("big.md", "x" * (MAX_FILE_MEGABYTES * 1_000_000 + 1), "big.md: it is larger than 10 MB"),
    ],
    ids=lambda value: value[:10] if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_is_named_and_the_rest_are_read(tmp_path, name, content, problem):
    read(tmp_path, name, content)
    write_json(tmp_path, THREE)
    reading = read_archive(tmp_path)
    assert [line[: len(problem)] for line in reading.problems] == [problem]
    assert len(reading.write_ups) == 3


def test_secrets_are_masked_in_every_field(tmp_path):
    leak = "log in to postgres://app:hunter2secret@db/shop with password=hunter2secret"
    keys = ("title", "root_cause", "runbook", "lesson", "failed_actions", "notes")
    write_json(tmp_path, [dict.fromkeys(keys, leak) | {"password": "hunter2secret"}])
    read(tmp_path, "a.md", f"# {leak}\n## Runbook\n```\n{leak}\n```\n")
    stored = [each.model_dump_json() for each in read_archive(tmp_path).write_ups]
    assert [("postgres://" in each, "hunter2secret" in each) for each in stored] == [(True, False)] * 2


def test_identity_is_the_path_and_never_the_title(tmp_path):
    read(tmp_path, "one.md", BOLD)
    read(tmp_path, "two.md", BOLD)
    stored = plan_import(read_archive(tmp_path), []).new
    assert len({each.key for each in stored}) == 2

    read(tmp_path, "one.md", BOLD.replace("# Uploads failed", "# Disk full"))
    again = plan_import(read_archive(tmp_path), stored)
    assert (again.new, [each.id for each in again.updated], len(again.unchanged)) == ([], ["one.md"], 1)


def test_a_file_is_known_again_from_another_folder_level(tmp_path):
    read(tmp_path, "2025/one.md", BOLD)
    stored = plan_import(read_archive(tmp_path), []).new
    assert plan_import(read_archive(tmp_path / "2025" / "one.md"), stored).unchanged == stored


def test_another_folder_with_the_same_file_name_replaces_nothing(tmp_path):
    stored = plan_import(read(tmp_path, "ours/outage.md", BOLD), []).new
    changes = plan_import(read(tmp_path, "theirs/outage.md", "# DNS\n## Cause\nA zone expired."), stored)
    assert ([each.id for each in changes.new], changes.updated, changes.replaced) == (["outage.md~2"], [], [])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", "# RCA: uploads\n## Root cause\nDisk\n## Resolution\nGrow\n## Action items\nWatch"),
        ("a.md", "# X\n## Incident analysis\n### Root cause\nDisk\n### Resolution\nGrow\n### Lessons\nWatch"),
        ("a.md", "# X\n## How to reproduce\nFill\n## Cause\nDisk\n## Fix\nGrow\n## What Didn't Go So Well?\nWatch"),
        ("a.txt", "X\n\n2. Root cause\nDisk\n\n3. Resolution\nGrow\n\n4. Lessons learned\nWatch"),
        ("a.rst", "X\n====\n\nCause\n~~~~~\nDisk\n\nFix\n~~~~\nGrow\n\nWhat we learned this time\n~~~~~~\nWatch"),
        ("2024-03-05-template-incident.md", "# X\n## Cause\nDisk\n## Fix\nGrow\n## Lessons\nWatch"),
        ("a.json", '{"title": "X", "postmortem": {"cause": "Disk", "runbook": "Grow", "lesson": "Watch"}}'),
        ("a.yaml", "date: !!timestamp soon\ncause: Disk\nrunbook: Grow\nlesson: Watch"),
    ],
)
def test_parts_are_found_in_other_layouts(tmp_path, name, text):
    [found] = read(tmp_path, name, text).write_ups
    assert (found.root_cause, found.runbook, found.lesson) == ("Disk", "Grow", "Watch")


def test_list_items_in_bold_stay_under_their_label(tmp_path):
    text = "# Outage\n\n**Resolution:**\n\n1. **Drain** the queue.\n\n**Lessons:**\n\n- **Detection:** slow."
    [found] = read(tmp_path, "a.md", text).write_ups
    assert (found.runbook, found.lesson) == ("1. **Drain** the queue.", "- **Detection:** slow.")


@pytest.mark.parametrize("name", ["2024-03-05-summary.md", "inc-42/README.md"])
def test_a_write_up_with_the_name_of_an_index_is_read(tmp_path, name):
    read(tmp_path, name, "# Uploads\n## What happened\nThey failed.")
    assert [each.id for each in read_archive(tmp_path).write_ups] == [name]


def test_a_timeline_is_no_list_of_records(tmp_path):
    write_json(tmp_path, {"title": "Down", "summary": "Pool", "timeline": [{"description": "Paged"}]})
    assert [each.title for each in read_archive(tmp_path).write_ups] == ["Down"]


@pytest.mark.parametrize(
    "leak",
    [
        "**Password:** Hunter2xyz",
        "**API key**: Hunter2xyz",
        "`DB_PASSWORD`: `Hunter2xyz`",
        "| password | Hunter2xyz |",
        r"API\_KEY=Hunter2xyz",
        '{"name":"DB_PASSWORD","value":"Hunter2xyz"}',
        "- name: DB_PASSWORD\n  value: Hunter2xyz",
    ],
)
def test_markup_does_not_hide_a_secret_from_masking(tmp_path, leak):
    [found] = read(tmp_path, "a.md", f"# Outage\n## Runbook\nLog in.\n\n{leak}\n").write_ups
    assert "Hunter2xyz" not in found.model_dump_json()


def test_one_title_in_two_folders_is_two_write_ups(tmp_path):
    title = "# Checkout service outage\n## Cause\n"
    stored = plan_import(read(tmp_path, "one/pm.md", f"{title}A DNS zone expired overnight, unnoticed."), []).new
    changes = plan_import(read(tmp_path, "two/pm.md", f"{title}The pool ran out of connections at noon."), stored)
    assert (changes.updated, changes.clashes) == ([], ["pm.md in pm.md is stored as pm.md~2: another file has that id"])


def test_one_record_in_two_files_is_stored_once(tmp_path):
    write_json(tmp_path, THREE)
    read(tmp_path, "a.csv", as_csv())
    changes = plan_import(read_archive(tmp_path), [])
    assert ([each.id for each in changes.new], len(changes.clashes)) == (["INC-001", "INC-002", "INC-003"], 3)


def test_a_corrected_id_leaves_no_copy(tmp_path):
    stored = plan_import(read(tmp_path, "a.md", f"---\nid: X\n---\n{BOLD}"), []).new
    changes = plan_import(read(tmp_path, "a.md", f"---\nid: Y\n---\n{BOLD}"), stored)
    assert ([each.id for each in changes.new], changes.replaced) == (["Y"], stored)


def dated(*dates):
    return "title,date\n" + "".join(f"Outage {number},{each}\n" for number, each in enumerate(dates))


def days(reading):
    return [each.date and each.date.isoformat() for each in reading.write_ups]


@pytest.mark.parametrize(
    ("column", "wanted"),
    [
        (["04/03/2025", "15/04/2025"], ["2025-03-04", "2025-04-15"]),
        (["04/03/2025", "04/15/2025"], ["2025-04-03", "2025-04-15"]),
        (["45720", "45762.5"], ["2025-03-04", "2025-04-15"]),
        (["4/3/25 10:00", "15/4/25 11:00"], ["2025-03-04", "2025-04-15"]),
        (["15-04-2025", "04-03-2025", "2025-01-02"], ["2025-04-15", "2025-03-04", "2025-01-02"]),
        (["04.03.2025", "05/05/2025", "4-Mar-25"], ["2025-03-04", "2025-05-05", "2025-03-04"]),
    ],
)
def test_a_column_of_dates_is_read_in_one_order(tmp_path, column, wanted):
    reading = read(tmp_path, "a.csv", dated(*column))
    assert (days(reading), reading.ambiguous_dates) == (wanted, [])


@pytest.mark.parametrize("others", [["2025-04-15"], ["15/04/2025", "04/15/2025"]])
def test_a_date_that_nothing_settles_is_reported_and_can_be_given_an_order(tmp_path, others):
    reading = read(tmp_path, "a.csv", dated("04/03/2025", *others))
    assert days(reading) == [None, *["2025-04-15"] * len(others)]
    assert reading.ambiguous_dates == ["a.csv, line 2: 04/03/2025 is 2025-03-04 or 2025-04-03"]
    assert days(read_archive(tmp_path, date_order="day-first"))[0] == "2025-03-04"
    assert days(read_archive(tmp_path, date_order="month-first"))[0] == "2025-04-03"


def test_the_other_files_settle_a_date_only_while_they_agree(tmp_path):
    read(tmp_path, "a.md", BOLD.replace("4 March 2025", "04/03/2025"))
    read(tmp_path, "b.md", BOLD.replace("4 March 2025", "15/04/2025"))
    assert days(read_archive(tmp_path)) == ["2025-03-04", "2025-04-15"]
    read(tmp_path, "c.csv", dated("04/03/2025", "04/15/2025"))
    assert days(read_archive(tmp_path)) == [None, "2025-04-15", "2025-04-03", "2025-04-15"]


def test_front_matter_is_searched_and_belongs_to_no_section(tmp_path):
    [found] = read(tmp_path, "a.md", HEADINGS.replace("date:", "service: uploader\nsummary: Slow\ndate:")).write_ups
    assert (found.service, found.lesson) == ("uploader", "Watch disks. All of them.")
    assert found.text.startswith("Service: uploader\n\nSymptoms: Slow\n\n## What happened")
    assert found.text.endswith(found.lesson)


def test_a_runbook_is_imported_as_it_was_written(tmp_path):
    runbook = """Find the secret: `kubectl get secret db -n <%= namespace %>`, in <%= cluster %>.

```sh
helm upgrade db --set existingSecret=db2  # <!-- keep --> {{< keep >}}
curl -H "Authorization: Bearer $TOKEN" https://example.com
```

See [the notes](https://example.com/notes/1aB2cD3eF4gH5iJ6kL7mN8oP9qR0sT1uV2wX3yZ4aB5c/edit)."""
    page = f"# <%= current_page.data.title %>\n## Runbook\n<!-- say how -->\n{runbook}\n"
    [found] = read(tmp_path, "a.html.md.erb", f"---\ntitle: Uploads\n---\n{page}").write_ups
    assert found.runbook == runbook
    assert "current_page" not in found.text


def test_a_dry_run_shows_dates_and_names_the_option_for_an_ambiguous_one(tmp_path):
    read(tmp_path, "a.csv", dated("04/03/2025"))
    command = ["import", str(tmp_path), "--dry-run"]
    unsure, told = (CliRunner().invoke(memory, command + extra) for extra in ([], ["--date-order", "day-first"]))
    assert "(text only), no date" in unsure.stdout
    assert "--date-order day-first" in unsure.stderr
    assert "(text only), 2025-03-04" in told.stdout


@pytest.mark.parametrize(
    "steps",
    [
        "1. Cordon the node\n2. Evict its pods",
        "## Step 1\nCordon the node\n## Step 2: the pods\nEvict its pods",
        "## Steps to follow\nCordon the node. Evict its pods",
        "## Step 1: Find the cause\nCordon it\n## Step 2: Restore\nWait\n## Step 3: Prevent writes\nEvict its pods",
        "1. **Cordon** the node\n2. **Restore** the backup\n3. **Prevent** writes. Evict its pods",
        "1. **Cordon:** the node\n2. **Restore:** the backup\n3. **Evict:** its pods",
        "1. Cordon the node\n2. Evict its pods\n\n## Next steps\nFile a ticket",
    ],
)
def test_a_title_and_steps_are_a_runbook(tmp_path, steps):
    (write_up,) = read(tmp_path, "drain.md", f"# Drain a node\n\n{steps}\n").write_ups
    assert [each in write_up.runbook for each in ("Cordon", "Evict", "Drain a node")] == [True, True, False]


@pytest.mark.parametrize("heading", ["Overview", "Timeline", "Next steps"])
def test_a_list_that_may_be_no_runbook_is_not_made_one_and_is_warned_of(tmp_path, heading):
    (write_up,) = read(tmp_path, "a.md", f"# The node\n\n## {heading}\n\n1. It froze\n2. We restarted it\n").write_ups
    said = CliRunner().invoke(memory, ["import", str(tmp_path), "--dry-run"]).stderr
    assert (bool(write_up.runbook), "has a list, but no runbook" in said) == (False, True)


def test_a_link_in_the_text_is_the_write_ups_address(tmp_path):
    (write_up,) = read(tmp_path, "a.md", "# Outage\n\nLink: https://wiki.example/a\n\nThe disk was full.\n").write_ups
    assert write_up.url == "https://wiki.example/a"


@pytest.mark.parametrize("title", ["# Outage\n\n", "The disk was full.\n\n"])
def test_a_numbered_timeline_is_no_runbook(tmp_path, title):
    (write_up,) = read(tmp_path, "a.md", f"{title}## Timeline\n1. It broke\n2. We were paged\n").write_ups
    assert not write_up.runbook
