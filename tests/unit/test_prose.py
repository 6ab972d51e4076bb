import pytest

from twiceshy.api.memory import Effect, Fix
from twiceshy.choose import prose

FIXES = [
    Fix(name="bounce", type="Restart"),
    Fix(name="undo", type="RolloutUndo"),
    Fix(name="grow", type="Scale", effects=[Effect(key="replicas", direction="Up")]),
    Fix(name="smaller-pool", type="ConfigPatch", effects=[Effect(key="DB_POOL_SIZE", to="5", direction="Down")]),
    Fix(name="quiet", type="ConfigPatch", effects=[Effect(key="TRACING_ENABLED", to="false")]),
    Fix(name="roomier", type="Resources", effects=[Effect(key="memory", direction="Up")]),
]


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("Restarting the pods did not help.", {"bounce": False}),
        ("A restart didn\u2019t fix it.", {"bounce": False}),
        ("We restarted the payment service, but it did not help.", {"bounce": False}),
        ("We restarted it twice, to no avail.", {"bounce": False}),
        ("Restarting helped, but the errors came back.", {"bounce": False}),
        ("A restart only helped for ten minutes.", {"bounce": False}),
        ("Restarting and scaling up had no effect.", {"bounce": False, "grow": False}),
        ("Adding more replicas made things worse.", {"grow": False}),
        ("None of the restarts helped.", {"bounce": False}),
        ("We found that restarting did not help.", {"bounce": False}),
        ("We restarted the pods but that did not help.", {"bounce": False}),
        ("After the restart failed we rolled back which fixed it.", {"bounce": False, "undo": True}),
        ("Rolling back fixed the pods that were not working.", {"undo": True}),
        ("Restarting the pods fixed the temporary outage.", {"bounce": True}),
        ("Do not restart the pods.", {"bounce": False}),
        ("Rolling back the release fixed it.", {"undo": True}),
        ("The outage was resolved by a rollback.", {"undo": True}),
        ("Restarting did not help, but rolling back fixed it.", {"bounce": False, "undo": True}),
        ("We restarted the pods and then rolled back, which fixed it.", {"undo": True}),
        ("Lowering the connection pool size resolved the errors.", {"smaller-pool": True}),
        ("Setting `DB_POOL_SIZE` to 5 fixed it.", {"smaller-pool": True}),
        ("Disabling tracing helped.", {"quiet": True}),
        ("Raising the memory limit fixed the crashes.", {"roomier": True}),
    ],
)
def test_a_plain_statement_is_understood(sentence, expected):
    assert prose.verdicts(sentence, FIXES, "payment-api") == expected


@pytest.mark.parametrize(
    "sentence",
    [
        "Restart the pods.",
        "Do not forget to restart the pods.",
        "We fixed the bug that was restarting the pods.",
        "Restarting the pods might have helped.",
        "If a restart does not help, page the owner.",
        "Did the rollback help?",
        "Restarting the database fixed it.",
        "The database was restarted, which fixed it.",
        "Restarting Redis did not help.",
        "Rolling back the migration fixed it.",
        "Scaling down fixed it.",
        "Increasing the pool size fixed it.",
        "Enabling tracing helped.",
        "We fixed it without a restart.",
        "The memory leak was fixed in the next version.",
        "We restarted the pods, and it was fixed by the vendor an hour later.",
    ],
)
def test_anything_less_plain_says_nothing(sentence):
    assert prose.verdicts(sentence, FIXES, "payment-api") == {}


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ("Roll back instead of restarting", {"undo": True, "bounce": False}),
        ("Don't scale up; lower the pool size", {"grow": False, "smaller-pool": True}),
        ("Restarted the pods with no downtime", {"bounce": True}),
        ("Rolled back to the version without the leak", {"undo": True}),
        ("Rolled back after restarting the pods failed", {"undo": True, "bounce": False}),
        ("rejected: restart pods; instead: rollback; reason: we scale up too often", {"undo": True, "bounce": False}),
        ("smaller-pool", {"smaller-pool": True}),
        ("RolloutUndo", {"undo": True}),
    ],
)
def test_a_correction_speaks_for_one_action_and_against_another(entry, expected):
    assert prose.recommended(entry, FIXES, "web") == expected


def test_a_failed_action_does_not_take_its_commentary_along():
    assert prose.tried("Restarted the pods, before we thought of a rollback", FIXES, "web") == ["bounce"]
