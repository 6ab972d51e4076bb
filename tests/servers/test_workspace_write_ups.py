"""Imported write-ups in the workspace: their steps, their links, and finding them in other words."""

import json
import re

import pytest
from playwright.sync_api import expect

from support.archives import THREE, write_json
from support.browser import browsing, go_to, shows, workspace
from support.commands import Memory

FILLER = "\n\n".join(f"Replica {number} has its own volume." for number in range(40))
DISK = f"# Postgres disk full\n\n{FILLER}\n\n## Steps\n\n- Drop the stale slot\n- Resize the claim\n"


@pytest.fixture
def memory(shop, tmp_path):
    return Memory(shop.stack.hindsight_url, "twiceshy", tmp_path / ".cache")


@pytest.fixture
def imported(shop, tmp_path, memory):
    def into(folder, files, namespace=shop.namespace):
        (tmp_path / folder).mkdir()
        for name, text in files.items():
            (tmp_path / folder / name).write_text(text)
        memory("import", tmp_path / folder, "--namespace", namespace)

    return into


def search(page, words):
    page.get_by_role("searchbox").fill(words)
    with page.expect_navigation():
        page.keyboard.press("Enter")


def test_bullets_and_lists_are_shown_as_steps_and_action_items_are_not(shop, imported):
    files = {
        "dash.md": "# A stuck node\n\n- Cordon it\n  * Check that it took\n- Evict its pods\n",
        "tasks.md": "# A leaked key\n\n* [x] Make a new one\n* [ ] Revoke the old one\n",
        "stale-cache.yaml": "- Stop the writers\n- Flush <b>it</b>\n",
        "queue.json": json.dumps({"title": "A full queue", "steps": [{"name": "Purge", "run": "rm /q/*.a /r/*.b"}]}),
        "outage.md": "# Checkout outage\n\n- 10:00 Paged\n- 10:05 Restarted\n\n## Actions\n- [ ] Add a\n- [ ] Add b\n",
    }
    imported("runbooks", files)
    steps = {
        "A stuck node": ["Cordon it Check that it took", "Check that it took", "Evict its pods"],
        "A leaked key": ["☑ Make a new one", "☐ Revoke the old one"],
        "stale cache": ["Stop the writers", "Flush <b>it</b>"],
        "A full queue": [re.compile(r"Purge\s*rm /q/\*\.a /r/\*\.b")],
    }
    with workspace(shop) as link, browsing(link) as page:
        go_to(page, "Runbooks")
        expect(page.locator("article")).to_have_count(len(steps))
        for title, items in steps.items():
            expect(page.locator("article", has_text=title).locator("li")).to_have_text(items)


def test_a_link_opens_its_write_up_at_the_heading_and_reaches_nothing_else(shop, imported):
    links = "[the steps](../runbooks/disk.md#steps), [theirs](../theirs/key.md), [lost](gone.md), [out](//a.invalid/)"
    imported("runbooks", {"disk.md": DISK})
    imported("theirs", {"key.md": "# Their key\n\nIt is theirs."}, f"{shop.namespace}-other")
    imported("postmortems", {"outage.md": f"# Post-mortem: orders\n\n## Resolution\n\nSee {links}.\n"})
    with workspace(shop) as link, browsing(link) as page:
        go_to(page, "Runbooks")
        card = page.locator("article", has_text="orders")
        expect(card.locator(".markdown a")).to_have_text(["the steps"])
        card.get_by_role("link", name="orders").click()
        shows(page, "What it says")
        told = page.locator(".markdown").last
        expect(told).to_contain_text("See the steps, theirs, lost, out.")
        expect(told.locator("a")).to_have_text(["the steps"])
        told.locator("a").click()
        expect(page.locator("h1")).to_have_text("Postgres disk full")
        expect(page.locator(":target")).to_have_text("Steps")
        expect(page.locator(":target")).to_be_in_viewport()


def test_a_paraphrase_is_found_and_a_weak_hit_is_marked_and_never_cited(shop, imported, memory, tmp_path):
    files = {
        "cni.md": "# VPC CNI not allocating IP addresses\n\n## Root cause\nPrefix delegation was off.\n",
        "disk.md": "# Postgres disk full\n\n- Drop the stale slot\n- Resize the claim\n",
    }
    imported("ours", files)
    memory("import", write_json(tmp_path, THREE[1:]), "--namespace", shop.namespace)
    query = "database has no space left"
    with workspace(shop) as link, browsing(link) as page:
        go_to(page, "Memory")
        search(page, "pods cannot get an IP address")
        expect(page.locator("a.row").first).to_have_text("VPC CNI not allocating IP addresses")
        search(page, "Postgres disk is full")
        expect(page.locator(".records li").first).to_contain_text("Postgres disk full")
        expect(page.locator(".records li").first).not_to_contain_text("Weak match")
        for section, hit in (("Memory", ".records li"), ("Runbooks", "article")):
            go_to(page, section)
            search(page, query)
            expect(page.locator(hit).first).to_contain_text("Postgres disk full")
            expect(page.locator(hit).first).to_contain_text("Weak match")
    said = memory("search", "-n", shop.namespace, query).stdout
    assert said.startswith("No similar incident\n\nWeak matches")
    assert ("Postgres disk full" in said, "stale slot" in said) == (True, False)
    found = json.loads(memory("search", "-n", shop.namespace, query, "-o", "json").stdout)
    assert (found["matches"], found["weak"][0]["id"]) == ([], "disk.md")
    for name, summary, cited in (("strong", "Postgres disk is full", ["disk.md"]), ("weak", query, [])):
        status = shop.open(name, on=None, summary=summary).reaches("Escalated")
        assert [each.id for each in status.related] == cited
