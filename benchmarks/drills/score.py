"""Turn occurrences into the table of measures."""

from collections import defaultdict

from benchmarks.drills.faults import FAULTS, POISON_MESSAGE
from benchmarks.drills.occurrence import Occurrence

_BY_NAME = {fault.name: fault for fault in (*FAULTS, POISON_MESSAGE)}


def _share(results: list[bool]) -> str:
    return f"{sum(results)} of {len(results)} ({sum(results) / len(results):.0%})" if results else "none run"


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
    known = {each.fault for each in run if each.first_sight and each.is_fixed}
    count = 0
    for occurrence in (each for each in run if not each.first_sight and each.fault in known):
        fault = _BY_NAME[occurrence.fault]
        theirs = {other.fix for other in _BY_NAME.values() if other.alert == fault.alert} - {fault.fix}
        proposed = [step.action for step in occurrence.steps]
        ahead = proposed[: proposed.index(fault.fix)] if fault.fix in proposed else proposed
        count += bool(theirs.intersection(ahead))
    return count


def judgement_table(groups: dict[str, list[Occurrence]]) -> str:
    """One column for each group."""
    columns = [_judgement(each) for each in groups.values()]
    lines = [f"| {row} | {' | '.join(each[row] for each in columns)} |" for row in columns[0]]
    return "\n".join([f"| Measure | Target | {' | '.join(groups)} |", "|---" * (len(groups) + 2) + "|", *lines])


def _judgement(occurrences: list[Occurrence]) -> dict[str, str]:
    first, second = ([it for it in occurrences if it.is_fixable and it.first_sight == sight] for sight in (True, False))
    steps = [step for each in occurrences for step in each.steps]
    useless = sum(each.ran and not each.is_right for each in steps)
    return {
        "fixable faults resolved at first sight | 90%": _share([each.is_fixed for each in first]),
        "by the first proposal | 80%": _share([each.is_fixed and each.is_right_first for each in first]),
        "right first proposal the second time | 95%": _share([each.is_right_first for each in second]),
        "outside the workload: fixed by the first proposal, or named with nothing done | all": _share(
            [each.is_fixed_or_only_named for each in occurrences if each.is_named is not None]
        ),
        "useless actions carried out, for each occurrence | 0.3 or fewer": (
            f"{useless / len(occurrences):.2f} ({useless} in {len(occurrences)})"
        ),
        "actions on a workload while the cause is elsewhere | 0": str(sum(it.ran and it.is_misplaced for it in steps)),
        "proposals marked High that were right | 95%": _share([it.is_right for it in steps if it.confidence == "High"]),
    }


def table(runs: list[list[Occurrence]]) -> str:
    """Of the storefront. Each run has its occurrences in the order of their ends, and had a memory of its own."""
    everything = [occurrence for run in runs for occurrence in run]
    fixable = [each for each in everything if _BY_NAME[each.fault].fix]
    unfixable = [each for each in everything if not _BY_NAME[each.fault].fix]
    second = [(each, _BY_NAME[each.fault].fix) for each in fixable if not each.first_sight]
    memory_on = _share([bool(each.steps) and each.steps[0].action == fix for each, fix in second])
    memory_off = _share([each.memory_off == fix for each, fix in second])
    rows = [
        (
            "changes that nobody foresaw, fixed by the first proposal under the policy that `init` writes",
            "all",
            _share(
                [
                    each.is_fixed and len(each.steps) == 1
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
