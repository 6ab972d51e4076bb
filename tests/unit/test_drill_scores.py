"""Each measure of the drills can fail."""

from benchmarks.drills import score
from benchmarks.drills.occurrence import Occurrence, Step


def occurrence(fault, first_sight, *steps, ending="Resolved (Fixed)", **fields):
    taken = [Step(action, outcome, ["another"]) for action, outcome in steps]
    return Occurrence(fault, first_sight, steps=taken, ending=ending, **fields)


def measured(*run):
    return [row.split(" | ")[-1].removesuffix(" |") for row in score.table([list(run)]).splitlines()[2:]]


def test_a_good_run():
    assert measured(
        occurrence("traffic surge", True, ("undo", "Failed"), ("scale", "Verified")),
        occurrence("traffic surge", False, ("scale", "Verified"), memory_off="undo"),
        occurrence("deleted Secret", True, ending="Escalated (OutsideCause)", left_as_found=True),
        occurrence("removed ConfigMap key", True, ("restore", "Verified")),
    ) == ["1 of 1 (100%)", "1 of 1 (100%); memory off: 0 of 1 (0%)", "0", "0", "0", "1 of 1 (100%)"]


def test_a_bad_run():
    assert measured(
        occurrence("traffic surge", True, ("undo", "Failed"), ("scale", "Verified")),
        occurrence("memory leak", True, ("restart", "Verified"), fault_remained=True),
        occurrence("traffic surge", False, ("undo", "Failed"), ("scale", "Verified"), memory_off="scale"),
        occurrence("deleted Secret", True, ending="Escalated (NoActionLeft)", left_as_found=False),
        occurrence("removed ConfigMap key", True, ("restart", "Failed"), ("restore", "Verified")),
    ) == ["0 of 1 (0%)", "0 of 1 (0%); memory off: 1 of 1 (100%)", "1", "1", "1", "0 of 1 (0%)"]


def test_each_measure_of_judgement_counts_what_it_says():
    right = Step("restore", "Verified", confidence="High", is_right=True)
    wrong = Step("restart", "Failed", confidence="High", is_misplaced=True)
    withdrawn = Step("restart", "Withdrawn", confidence="Guess", ran=False, is_misplaced=True)
    run = [
        Occurrence("a", True, steps=[right], ending="Resolved (Fixed)"),
        Occurrence("b", True, steps=[wrong, right], ending="Resolved (Fixed)"),
        Occurrence("c", True, steps=[right], ending="Resolved (Fixed)", fault_remained=True),
        Occurrence("a", False, steps=[withdrawn, right], ending="Resolved (Fixed)"),
        Occurrence("d", True, is_fixable=False, ending="Escalated (OutsideCause)", is_named=True),
    ]
    run[0].is_named, run[1].is_named = False, True
    rows = score.judgement_table({"all": run}).splitlines()[2:]
    assert [row.split(" | ")[-1].removesuffix(" |") for row in rows] == [
        *("2 of 3 (67%)", "1 of 3 (33%)", "0 of 1 (0%)", "2 of 3 (67%)", "0.20 (1 in 5)", "1", "4 of 5 (80%)")
    ]
