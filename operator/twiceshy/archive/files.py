"""Read a file or a folder, and account for everything in it."""

import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from twiceshy.api.write_up import WriteUp, printable
from twiceshy.archive.dates import Order, orders_shown
from twiceshy.archive.file_links import fingerprint, linked_files
from twiceshy.archive.markdown import read_markdown
from twiceshy.archive.problems import NotAWriteUpError, UnreadableError
from twiceshy.archive.record_fields import Draft
from twiceshy.archive.record_files import READERS, read_record

MAX_FILE_MEGABYTES = 10
_PROSE = {".md", ".markdown", ".mdx", ".mdown", ".mkd", ".mkdn", ".rmd", ".qmd", ".txt", ".text", ".rst", ".adoc"}


@dataclass
class Reading:
    write_ups: list[WriteUp] = field(default_factory=list)
    # Each as `where: why`.
    skipped: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    ambiguous_dates: list[str] = field(default_factory=list)
    # The digests of the files that were read to the end without a problem.
    whole_files: set[str] = field(default_factory=set)


def holds_records(source: str) -> bool:
    return Path(source).suffix.lower() in READERS


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UnreadableError("it is not UTF-8 text; save it as UTF-8", line) from error
    except OSError as error:
        raise UnreadableError(error.strerror or str(error)) from error


def read_archive(path: Path, namespace: str | None = None, date_order: Order | None = None) -> Reading:
    reading = Reading()
    drafts: dict[Path, list[Draft]] = defaultdict(list)
    root = path if path.is_dir() else path.parent
    for file in _files(path, reading) if path.is_dir() else [path]:
        source, before = _shown(file, root), len(reading.problems)
        own = fingerprint(file)
        try:
            for draft in _read_file(file, source, reading):
                draft.write_up.file, draft.write_up.namespace = own, namespace
                draft.write_up.links = linked_files(draft.write_up.text, file, root)
                reading.write_ups.append(draft.write_up)
                drafts[file].append(draft)
        except NotAWriteUpError as why:
            reading.skipped.append(f"{source}: {why}")
        except UnreadableError as error:
            reading.problems.append(f"{source}{f', line {error.line}' if error.line else ''}: {error}")
        except RecursionError:
            reading.problems.append(f"{source}: it is nested too deeply")
        else:
            if len(reading.problems) == before:
                reading.whole_files.add(own)
    reading.ambiguous_dates = list(_set_dates(list(drafts.values()), date_order))
    return reading


def _set_dates(files: list[list[Draft]], asked: Order | None) -> Iterator[str]:
    """Read each file's dates in one order, and name the files for which none is known."""
    undotted = [draft.date for drafts in files for draft in drafts if draft.date and not draft.date.is_dotted]
    elsewhere = {asked} if asked else orders_shown(undotted)
    for drafts in files:
        dated = [(draft, draft.date) for draft in drafts if draft.date]
        own = orders_shown(written for _, written in dated)
        unread = []
        for draft, written in dated:
            # Those who write 04.03.2025 put the day first.
            orders: set[Order] = own or ({"day-first"} if written.is_dotted and not asked else elsewhere)
            draft.write_up.date = written.read(next(iter(orders)) if len(orders) == 1 else asked)
            if not draft.write_up.date:
                unread.append((draft.where, written))
        if unread:
            where, written = unread[0]
            others = f" (and {len(unread) - 1} more in this file)" if unread[1:] else ""
            yield f"{where}: {written.text} is {' or '.join(map(str, written.days.values()))}{others}"


def _shown(path: Path, root: Path) -> str:
    return printable(os.fsencode(path.relative_to(root).as_posix()).decode(errors="backslashreplace"))


def _files(root: Path, reading: Reading) -> Iterator[Path]:
    def unreadable(error: OSError) -> None:
        reading.problems.append(f"{_shown(Path(error.filename), root)}: {error.strerror}")

    for folder, folders, names in os.walk(root, onerror=unreadable):
        passed_over = {name: "a link to a folder" for name in folders if Path(folder, name).is_symlink()}
        passed_over |= {name: "hidden" for name in (*folders, *names) if name.startswith((".", "__MACOSX"))}
        passed_over |= {name: "a backup" for name in names if name.endswith(("~", ".bak", ".orig"))}
        reading.skipped += [f"{_shown(Path(folder, name), root)}: {why}" for name, why in sorted(passed_over.items())]
        folders[:] = sorted(set(folders) - set(passed_over))
        yield from (Path(folder, name) for name in sorted(set(names) - set(passed_over)))


def _read_file(file: Path, source: str, reading: Reading) -> Iterator[Draft]:
    reader = READERS.get(file.suffix.lower())
    suffixes = [suffix.lower() for suffix in file.suffixes]
    if not reader and suffixes and not _PROSE.intersection(suffixes):
        raise NotAWriteUpError("not Markdown, text, JSON, YAML or CSV, by its name")
    if not file.is_file():
        raise UnreadableError("it is not a regular file")
    if file.stat().st_size > MAX_FILE_MEGABYTES * 1_000_000:
        raise UnreadableError(f"it is larger than {MAX_FILE_MEGABYTES} MB, the limit for one file; split it")
    text = read_text(file)
    if not text.strip():
        raise NotAWriteUpError("it is empty")
    if "\0" in text:
        raise UnreadableError("it holds NUL bytes; save it as UTF-8 text", text.count("\n", 0, text.index("\0")) + 1)
    if not reader:
        yield read_markdown(text, source)
        return

    seen: dict[str, str] = {}
    passed_over = []
    number = 0
    for number, (line, record) in enumerate(reader(text), 1):
        where = f"line {line}" if line else f"record {number}"
        try:
            draft = read_record(record, source, number)
            write_up, draft.where = draft.write_up, f"{source}, {where}"
            if seen.setdefault(write_up.id, where) != where:
                raise UnreadableError(f"its id, {write_up.id}, is also that of {seen[write_up.id]}")
        except NotAWriteUpError as why:
            passed_over.append((where, str(why)))
        except UnreadableError as error:
            reading.problems.append(f"{source}, {where}: {error}")
        else:
            yield draft
    if len(passed_over) == number:
        raise NotAWriteUpError(passed_over[0][1] if passed_over else "it holds no records")
    reading.skipped += [f"{source}, {where}: {why}" for where, why in passed_over]
