import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.archives import RESTORE_STEPS
from twiceshy.api.excerpts import excerpt
from twiceshy.archive.index import Entry, Index
from twiceshy.archive.markdown import read_markdown
from twiceshy.archive.record_files import read_record
from twiceshy.cli.printing import as_written
from twiceshy.clients.memory.write_ups import write_up_in
from twiceshy.web.rendering import rendered

STEPS = RESTORE_STEPS[RESTORE_STEPS.index("## Stop") :]
STORY = "## Summary\nOrders were lost.\n\n## Timeline\n### Stop the bleeding\n10:00 Paged.\n\n## Root cause\nA disk."


def read(text, name="orders.md"):
    return read_markdown(text, name).write_up


@pytest.mark.parametrize(
    "body",
    [
        RESTORE_STEPS,
        STEPS,
        re.sub(r"## (.*)", r"**\1**", STEPS),
        re.sub(r"## (.*)", r"\1\n-----", STEPS),
        re.sub(r"## (.*)", r"## 1. \1", STEPS),
        "## Writers off\nScale to 0.\n\n## Dump restoration\n`mongorestore --drop`\n\n## Writers on\nScale to 3.",
        "## Meaning\nIt is corrupt.\n\n## Diagnosis\nRead the log.\n\n## Mitigation\nRestore.\n\n## Escalation\nCall.",
        "## Symptoms\nErrors.\n\n## Root cause\nA disk.\n\n## Resolution\nRestore it.\n\n## Prevention\nMirror it.",
        f"Last updated 2025-03-04\n\n## Root cause\nMostly a disk.\n\n{RESTORE_STEPS}\n\n## Next steps\nTell support.",
        "## Overview\nNever on the primary.\n\n## Steps\n1. Stop\n2. Restore\n\n## Rollback\nStart the old one.",
        "Reviewed 2025-01-10, after the outage.\n\n## Cause\nA disk.\n\n## Recovery\n`load`\n\n## Writers on\nNow.",
    ],
)
def test_a_runbook_is_kept_whole_whatever_its_headings(body):
    found = read(f"# Orders database\n\n{body}\n")
    assert (found.is_runbook, found.runbook, found.resolution, found.lesson) == (True, body, "", "")
    assert found.shortened(found.runbook) == body


@pytest.mark.parametrize("text", [STEPS, STEPS.replace("## ", "# ")])
def test_a_first_step_is_not_taken_for_a_title(text):
    assert read(text).runbook == text


def test_a_file_that_calls_itself_a_runbook_is_one():
    body = f"## Timeline\nAllow an hour.\n\n{STEPS}\n\n## Lessons learned\nIt is slow."
    assert read(f"# Orders\n\n{body}", "orders-runbook.md").runbook == body


@pytest.mark.parametrize(
    ("part", "kept"),
    [
        (f"## Resolution\nWe restored it.\n\n## Runbook\n{STEPS.replace('## ', '### ')}", STEPS.replace("## ", "### ")),
        ("## Runbook\n**Warning:** it drops all.\n\n**Restore** it.", "**Warning:** it drops all.\n\n**Restore** it."),
        ("## Prerequisites\nA dump.\n\n## Runbook\nLoad it.", None),
        ("## Runbook\n\n    stop\n    start", None),
        (STEPS, None),
        ("## Freeze traffic\nNow.\n\n## Restore the dump\nLoad it.\n\n## Unfreeze traffic\nNow.", None),
        ("## Writers off\nNow.\n\n## Recovery\n`load`\n\n## Writers on\nNow.", None),
        ("## Runbook\n### Root cause\n### Thaw\nNow.", "### Root cause\n### Thaw\nNow."),
    ],
)
def test_a_post_mortem_keeps_its_own_runbook_part_with_every_step(part, kept):
    found = read(f"# Post-mortem: warning signs\n\n{STORY}\n\n{part}\n\n## Lessons learned\nMirror it.")
    assert (found.is_runbook, found.runbook) == (False, kept or part)
    assert (found.root_cause, found.lesson) == ("A disk.", "Mirror it.")


def test_a_record_keeps_its_prerequisites_and_warnings():
    record = {"title": "Orders", "warning": "It drops all", "steps": ["Stop", "Load"], "rollback": "Start"}
    whole = "Warning: It drops all\n\nSteps:\n\n1. Stop\n2. Load\n\nRollback: Start"
    assert read_record(record, "a.json", 1).write_up.runbook == whole
    told = read_record(record | {"root_cause": "A disk"}, "a.json", 1).write_up
    assert told.runbook == "Warning: It drops all\n\n1. Stop\n2. Load"


def test_what_an_earlier_release_stored_opens_with_its_whole_runbook():
    picked = "```sh\nmongorestore --drop\n```"
    stored = {"format": 1, "id": "a.md", "source": "a.md", "title": "Orders", "runbook": picked, "resolution": picked}
    stored["text"] = f"Service: orders\n\n# Orders\n\n{RESTORE_STEPS}"
    found = write_up_in({"format": "1", "write_up": json.dumps(stored)})
    assert (found.runbook, found.resolution) == (f"Service: orders\n\n\n\n{RESTORE_STEPS}", "")
    record = stored | {"source": "a.json"}
    assert write_up_in({"format": "1", "write_up": json.dumps(record)}).runbook == picked


def test_status_holds_a_short_runbook_whole_and_no_piece_of_a_command():
    index = Index.build([Entry.of(read(f"# Orders\n\n{RESTORE_STEPS}"), ["a"])])
    [match] = index.search("mongorestore corrupt orders", [], namespace=None, threshold=0, limit=1)
    assert (match.related().runbook, match.passage) == (RESTORE_STEPS, "Use this when the orders database is corrupt.")


def test_a_long_runbook_says_where_all_of_it_is_and_keeps_a_late_warning():
    checks = "\n\n".join(f"## Check shard {number}\n\n```\nmongosh --port {number}\n```" for number in range(99))
    found = read(f"# Orders\n\n{RESTORE_STEPS}\n\n{checks}\n\nNever run:\n\n```\nrs.remove()\n```", "my orders.md")
    shown = found.shortened(found.runbook)
    notice = "**Only part of this fits here.** Read all of it before you act: `twiceshy memory show 'my orders.md'`"
    assert shown.startswith(f"{notice}\n\n{RESTORE_STEPS}")
    assert shown.endswith("\n```\n\n[…]\n\nNever run:\n\n```\nrs.remove()\n```")
    assert len(shown) <= 2048


BLOCKS = ["## Step {}", "Then do {}:", "Wait for {}.", "```\nrun {} \\\n\n  --now\n```", "Warning: mind {}."]
BLOCKS += ["1. Item {}\n\n   ```\n   nested\n   ```", "| a | b |\n|---|---|\n| {} | x |"]


@given(st.lists(st.sampled_from(BLOCKS), min_size=1, max_size=30), st.integers(10, 600))
def test_a_cut_is_between_blocks_and_no_step_is_shown_without_every_warning(kinds, limit):
    blocks = [each.format(f"<{number}>") for number, each in enumerate(kinds)]
    whole = "\n\n".join(blocks)
    shown = excerpt(whole, limit, "Cut.")
    assert len(shown) <= limit
    assert shown == whole if len(whole) <= limit else shown.startswith("Cut.")
    kept = [each for each in blocks if each in shown]
    assert [each for each in shown.split("\n\n") if each not in ("Cut.", "[…]")] == [
        piece for each in kept for piece in each.split("\n\n")
    ]
    assert not kept or all(each in kept for each in blocks if each.startswith("Warning"))


def test_commands_are_shown_as_they_were_written():
    assert as_written("a \\\n\tb\n\nc\x1b", 2) == "  a \\\n  \tb\n\n  c\\x1b"
    assert rendered("rm /a/* /b/*\nls <dir>", "a.txt") == "<pre>rm /a/* /b/*\nls &lt;dir&gt;</pre>"
    assert rendered("stop\nstart", "a.md") == "<p>stop<br>\nstart</p>\n"
