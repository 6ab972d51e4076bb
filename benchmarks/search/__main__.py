"""`make search-benchmark`."""

import asyncio
import math
import random
import statistics
import time
from pathlib import Path

import bm25s
import click
import pydantic

from benchmarks.search.padding import padding
from benchmarks.search.score import Answer, Query, fitted_threshold, table
from twiceshy.api.write_up import WriteUp
from twiceshy.archive.files import read_archive
from twiceshy.archive.identity import plan_import
from twiceshy.cli import variables
from twiceshy.cli.printing import say
from twiceshy.cli.sandbox import needing_the_sandbox
from twiceshy.clients.memory.bank import Bank
from twiceshy.clients.memory.library import Library
from twiceshy.clients.memory.write_ups import store_write_ups
from twiceshy.sandbox.hindsight import start_hindsight
from twiceshy.sandbox.install import install
from twiceshy.sandbox.postgres import start_postgres
from twiceshy.sandbox.site import Site

_SMALL, _SMALL_ARCHIVES = 3, 10
_SHOWN = 3


def _plain_bm25(write_ups: list[WriteUp], queries: list[Query]) -> list[Answer]:
    """Whole files, with the library's defaults."""
    index = bm25s.BM25()
    index.index(bm25s.tokenize([f"{each.title} {each.text}" for each in write_ups], show_progress=False), False)
    asked = bm25s.tokenize([each.query for each in queries], return_ids=False, show_progress=False)
    places, scores = index.retrieve(asked, k=1, show_progress=False)
    found = zip(queries, places, scores, strict=True)
    return [Answer(query, write_ups[place[0]].source, float(score[0])) for query, place, score in found]


async def _ours(bank: Bank, queries: list[Query]) -> tuple[list[Answer], list[float]]:
    library, answers, seconds = Library(bank, threshold=0), [], []
    await library.refresh()
    for query in queries:
        start = time.perf_counter()
        await library.refresh()
        matches = await library.search(query.query, None, 1)
        seconds.append(time.perf_counter() - start)
        answers.append(Answer(query, *((matches[0].write_up.source, matches[0].score) if matches else (None, 0))))
    return answers, seconds


async def _shown(bank: Bank, queries: list[Query], threshold: float) -> tuple[list[Answer], list[Answer]]:
    """What a person sees: the first match, and the first few hits with the weak ones."""
    library, firsts, all_shown = Library(bank, threshold), [], []
    await library.refresh()
    for query in queries:
        hits = await library.hits(query.query, None, _SHOWN)
        sources = [each.write_up.source for each in hits.matches] + [each.write_up.source for each in hits.weak]
        firsts.append(Answer(query, sources[0] if hits.matches else None, 0))
        all_shown.append(Answer(query, next(iter(sources), None), 0, tuple(sources[1:])))
    return firsts, all_shown


async def _compare(bank: Bank, write_ups: list[WriteUp], queries: list[Query], threshold: float) -> None:
    ours, seconds = await _ours(bank, queries)
    sources, theirs, recall_seconds = {each.key: each.source for each in write_ups}, [], []
    for query in queries:
        start = time.perf_counter()
        results = await bank.recall(query.query, [], "", budget="low")
        recall_seconds.append(time.perf_counter() - start)
        theirs.append(Answer(query, sources[results[0].document_id] if results else None, 0))
    plain = _plain_bm25(write_ups, queries)
    firsts, all_shown = await _shown(bank, queries, threshold)
    columns = {
        f"twiceshy at {threshold}": (ours, threshold),
        "twiceshy, no threshold": (ours, -math.inf),
        "A person's first match": (firsts, -math.inf),
        f"Among {_SHOWN} shown, weak too": (all_shown, -math.inf),
        "BM25, fitted threshold": (plain, fitted_threshold(plain)),
        "BM25, no threshold": (plain, -math.inf),
        "Hindsight's order": (theirs, -math.inf),
    }
    median = statistics.median(seconds)
    click.echo(f"\n{len(write_ups)} write-ups\n\n{table(columns)}\n")
    click.echo(f"The threshold that would refuse 90% of the no-match queries: {fitted_threshold(ours):.3f}")
    ratio = median / statistics.median(recall_seconds)
    click.echo(f"A search: median {median:.2f} s, slowest {max(seconds):.2f} s; {ratio:.1f} times a bare recall")


async def _small_archives(url: str, write_ups: list[WriteUp], queries: list[Query], threshold: float) -> None:
    """Each is asked the queries for its own files, and a tenth of those that no file should match."""
    chance, answers = random.Random(1), list[Answer]()
    no_match = [each for each in queries if not each.relevant]
    for number in range(_SMALL_ARCHIVES):
        few = chance.sample(write_ups, min(_SMALL, len(write_ups)))
        bank = Bank(url, f"small-{number}", seconds=60)
        await store_write_ups(bank, few)
        own = [each for each in queries if {write_up.source for write_up in few} & set(each.relevant)]
        answers += (await _ours(bank, own + no_match[number::_SMALL_ARCHIVES]))[0]
        await bank.close()
    click.echo(f"\n{_SMALL_ARCHIVES} archives of {_SMALL}\n")
    click.echo(table({f"twiceshy at {threshold}": (answers, threshold)}))


async def _run(url: str, archive: Path, queries: list[Query], threshold: float, pad_to: int) -> None:
    bank, start = Bank(url, "benchmark", seconds=60), time.perf_counter()
    write_ups = plan_import(read_archive(archive), []).new
    if not write_ups:
        raise click.BadParameter("it holds no write-up", param_hint="ARCHIVE")
    await store_write_ups(bank, write_ups)
    click.echo(f"Read and imported in {time.perf_counter() - start:.0f} s")
    await _compare(bank, write_ups, queries, threshold)
    await _small_archives(url, write_ups, queries, threshold)
    if more := padding(pad_to - len(write_ups), random.Random(1)):
        await store_write_ups(bank, more)
        await _compare(bank, write_ups + more, queries, threshold)
    await bank.close()


@click.command()
@click.argument("archive", type=click.Path(exists=True, path_type=Path))
@click.argument("queries", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--pad-to", type=int, default=0, help="Run again with generated write-ups added, up to this many in all.")
@variables.match_threshold
def main(archive: Path, queries: Path, pad_to: int, match_threshold: float) -> None:
    """QUERIES is JSON Lines, with `query`, `relevant` (paths under ARCHIVE; empty for no match) and `kind`."""
    try:
        lines = queries.read_text(encoding="utf-8-sig").split("\n")
        asked = [Query.model_validate_json(line) for line in lines if line.strip()]
    except (UnicodeDecodeError, pydantic.ValidationError) as error:
        raise click.BadParameter(str(error), param_hint="QUERIES") from error
    if not asked:
        raise click.BadParameter("it holds no query", param_hint="QUERIES")
    with needing_the_sandbox(), Site(install(say, memory_only=True)) as site:
        url = start_hindsight(site, start_postgres(site, "postgres"))
        site.servers["hindsight"].wait()
        asyncio.run(_run(url, archive, asked, match_threshold, pad_to))


main()
