"""Turn occurrences into the table of measures."""

from collections import defaultdict

from benchmarks.drills.faults import FAULTS, POISON_MESSAGE
from benchmarks.drills.play import Occurrence

_BY_NAME = {fault.name: fault for fault in (*FAULTS, POISON_MESSAGE)}


def _share(results: list[bool]) -> str:
    return f"{sum(results)} of {len(results)} ({sum(results) / len(results):.0%})" if results else "none run"


def _is_fixed(occurrence: Occurrence) -> bool:
    return occurrence.ending.startswith("Resolved") and not occurrence.fault_remained


def repeated_failures(run: list[Occurrence]) -> int:
    failed: dict[str, set[str]] = defaultdict(set)
    count = 0
    for occurrence in run:
        known = failed[occurrence.fault]
        for step in occurrence.steps:
            count += step.action in known and bool(set(step.others) - known)
            if step.outcome in ("Failed", "Relapsed"):
                known.add(step.action)
    return count


def fooled_by_look_alikes(run: list[Occurrence]) -> int:
    known = {each.fault for each in run if each.first_sight and _is_fixed(each)}
    count = 0
    for occurrence in (each for each in run if not each.first_sight and each.fault in known):
        fault = _BY_NAME[occurrence.fault]
        theirs = {other.fix for other in _BY_NAME.values() if other.alert == fault.alert} - {fault.fix}
        proposed = [step.action for step in occurrence.steps]
        ahead = proposed[: proposed.index(fault.fix)] if fault.fix in proposed else proposed
        count += bool(theirs.intersection(ahead))
    return count


def table(runs: list[list[Occurrence]]) -> str:
    """Each run holds its occurrences in the order in which they ended, and had a memory of its own."""
    everything = [occurrence for run in runs for occurrence in run]
    fixable = [each for each in everything if _BY_NAME[each.fault].fix]
    unfixable = [each for each in everything if not _BY_NAME[each.fault].fix]
    second = [(each, _BY_NAME[each.fault].fix) for each in fixable if not each.first_sight]
    memory_on = _share([bool(each.steps) and each.steps[0].action == fix for each, fix in second])
    memory_off = _share([each.memory_off == fix for each, fix in second])
    rows = [
        (
            "fixable faults resolved within the attempt limit, first sight",
            "90% or more",
            _share([_is_fixed(each) for each in fixable if each.first_sight]),
        ),
        (
            "of those, the changes that nobody foresaw, by the first proposal under the policy that `init` writes",
            "all",
            _share(
                [
                    _is_fixed(each) and len(each.steps) == 1
                    for each in fixable
                    if each.first_sight and _BY_NAME[each.fault].unforeseen
                ]
            ),
        ),
        (
            "right first proposal on the second occurrence, memory on",
            "95% or more",
            f"{memory_on}; memory off: {memory_off}",
        ),
        (
            "an action proposed again after failing in a matching situation, while another was left",
            "0",
            sum(map(repeated_failures, runs)),
        ),
        ("a look-alike's fix proposed ahead of the fault's own known fix", "0", sum(map(fooled_by_look_alikes, runs))),
        (
            "Incidents ended `Resolved` while the fault was still there",
            "0",
            sum(each.fault_remained for each in everything),
        ),
        (
            "unfixable faults escalated, with our scale and config changes reverted",
            "all",
            _share([each.ending.startswith("Escalated") and each.left_as_found for each in unfixable]),
        ),
    ]
    lines = [f"| {measure} | {target} | {result} |" for measure, target, result in rows]
    return "\n".join(["| Measure | Target | Measured |", "|---|---|---|", *lines])
