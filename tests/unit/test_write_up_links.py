import json
import re

import pytest

from twiceshy.archive.file_links import Targets
from twiceshy.archive.files import read_archive
from twiceshy.clients.memory.write_ups import write_up_in
from twiceshy.web.rendering import Links, rendered

DISK = "# Disk\n\n## Steps\nGrow it."


def write(folder, name, text=DISK):
    (file := folder / name).parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    return file


def outage(folder, link, namespace=None):
    [found] = read_archive(write(folder, "pm/outage.md", f"# Outage\n\nSee {link}"), namespace).write_ups
    return found


def shown(origin, others, text=None):
    links = Links(origin, Targets([origin, *others]), lambda target: f"/{target.namespace}/{target.id}")
    return rendered(text or origin.text, origin.source, links)


def addresses(*args):
    return re.findall(r'<a href="(.*?)" rel="noreferrer">', shown(*args))


@pytest.mark.parametrize(
    ("name", "link", "fragment"),
    [
        ("disk.md", "[x](../runbooks/disk.md#Steps)", "#section-steps"),
        ("disk.md", "[x](./../runbooks/disk.md?plain=1)", ""),
        ("disk.md", "[x](../runbooks/disk)", ""),
        ("disk.md", "[x](../runbooks/disk.html)", ""),
        ("disk.md", '[x]({{< ref "../runbooks/disk.md" >}})', ""),
        ("disk/README.md", "[x](../runbooks/disk/)", ""),
        ("full café.md", "[x](../runbooks/full%20café.md)", ""),
    ],
)
def test_a_link_finds_its_file_also_in_another_import(tmp_path, name, link, fragment):
    write(tmp_path, f"runbooks/{name}")
    runbooks = read_archive(tmp_path / "runbooks").write_ups
    assert addresses(outage(tmp_path, link), runbooks) == [f"/None/{name}{fragment}"]


def test_a_link_from_the_root_and_one_within_the_file(tmp_path):
    write(tmp_path, "runbooks/disk.md")
    outage(tmp_path, "[x](/runbooks/disk.md) and [y](#cause)")
    origin, disk = read_archive(tmp_path).write_ups
    assert addresses(origin, [disk]) == ["/None/runbooks/disk.md", "/None/pm/outage.md#section-cause"]


def test_a_part_keeps_a_link_whose_address_is_given_elsewhere(tmp_path):
    disk = read_archive(write(tmp_path, "disk.md")).write_ups
    assert addresses(outage(tmp_path, "[x][1]\n\n[1]: ../disk.md"), disk, "[x][1]") == ["/None/disk.md"]


@pytest.mark.parametrize(
    ("own", "imported_in", "reached"),
    [("a", ["b"], []), (None, ["b"], []), ("a", ["b", None], ["None"]), ("a", [None, "a", "b"], ["a"])],
)
def test_a_link_reaches_only_its_own_namespace_and_what_all_see(tmp_path, own, imported_in, reached):
    file = write(tmp_path, "disk.md")
    others = [read_archive(file, each).write_ups[0] for each in imported_in]
    assert addresses(outage(tmp_path, "[x](../disk.md)", own), others) == [f"/{each}/disk.md" for each in reached]


@pytest.mark.parametrize(
    "href",
    ["disk.md", "gone.md", "//wiki.example/disk.md", "?id=a", "../../memory", "mailto:a@b.c", "a%00", "a" * 5000, ""],
    ids=lambda href: href[:20],
)
def test_any_other_link_is_plain_text_even_if_another_folder_has_that_name(tmp_path, href):
    write(tmp_path, "pm/disk.md")
    others = read_archive(write(tmp_path, "other/disk.md")).write_ups
    assert shown(outage(tmp_path, f"[x]({href})"), others).endswith("<p>See x</p>\n")


def test_a_file_of_several_records_is_linked_only_by_an_id(tmp_path):
    records = json.dumps([{"id": each, "title": each} for each in ("A", "B")])
    others = read_archive(write(tmp_path, "all.json", records)).write_ups
    assert addresses(outage(tmp_path, "[x](../all.json) [y](../all.json#B)"), others) == ["/None/B#section-b"]


def test_what_an_earlier_release_stored_links_by_its_path():
    def stored(source, text):
        fields = {"format": 1, "id": source, "source": source, "text": text}
        return write_up_in({"format": "1", "write_up": json.dumps(fields)})

    origin = stored("pm/a.md", "[x](../runbooks/disk.md) [y](disk.md)")
    assert addresses(origin, [stored("runbooks/disk.md", DISK)]) == ["/None/runbooks/disk.md"]


def test_headings_get_the_anchors_of_a_git_host():
    html = rendered('# Stop `it`, now!\n# Steps\n# Steps\n# "><b>', anchors=True)
    assert re.findall('id="section-(.*?)"', html) == ["stop-it-now", "steps", "steps-1", "b"]
