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


@pytest.mark.parametrize(
    ("sentence", "names"),
    [
        ("Do not roll back this change.", "undo"),
        ("Please don't roll this commit back.", "undo"),
        ("WARNING: never revert the flag!", "undo"),
        ("## **Do NOT** roll back", "undo"),
        ("You must not undo this edit.", "undo"),
        ("You shouldn't try to restart the pods.", "bounce"),
        ("This release must not be rolled back.", "undo"),
        ("Note that the config cannot safely be reverted.", "undo"),
        ("v2.3 can't be safely rolled back once it has run.", "undo"),
        ("The pods should never be restarted or scaled up.", "bounce grow"),
        ("It's not safe to roll back.", "undo"),
        ("This version is not safe to roll back.", "undo"),
        ("A rollback is not an option.", "undo"),
        ("Rolling back would corrupt the ledger.", "undo"),
        ("Restarts should be avoided.", "bounce"),
        ("Avoid rollbacks.", "undo"),
        ("Under no circumstances should you restart the service.", "bounce"),
        ("Under no circumstances should the release be reverted.", "undo"),
        ("Do not, under any circumstances, roll back.", "undo"),
        ("Do not roll back, because the old code may not read the new schema.", "undo"),
        ("Do not restart unless the database is down.", "bounce"),
        ("If the migration has run, do not roll back.", "undo"),
        ("Do not restart, scale up or roll back.", "bounce grow undo"),
        ("Do not restart, roll back instead.", "bounce"),
        ("Do not run `kubectl rollout undo`.", "undo"),
        ("Never lower `DB_POOL_SIZE`.", "smaller-pool"),
        ("The rows could be in either format, " * 12 + "so you must not roll back this change.", "undo"),
    ],
)
def test_a_prohibition_speaks_against_its_action(sentence, names):
    assert prose.verdicts(sentence, FIXES, "payment-api") == dict.fromkeys(names.split(), False)


@pytest.mark.parametrize(
    "sentence",
    [
        "If you cannot roll back, scale up.",
        "If it is late and you cannot roll back, scale up.",
        "Do not restart the database.",
        "Do not revert the change to the schema.",
        "The migration must not be rolled back.",
        "Is it true that we must not roll back?",
        "Don't be afraid to roll back.",
        "Do not wait before you restart the pods.",
        "Do not scale down.",
        "The pods do not restart by themselves.",
        "We never restarted the pods.",
        "To avoid a restart, reload the file.",
        "It is safe to roll back.",
        "Avoid rolling nodes that came back.",
        "Not restarting is dangerous.",
    ],
)
def test_what_only_resembles_a_prohibition_says_nothing(sentence):
    assert prose.verdicts(sentence, FIXES, "payment-api") == {}


def test_a_failed_action_does_not_take_its_commentary_along():
    assert prose.tried("Restarted the pods, before we thought of a rollback", FIXES, "web") == ["bounce"]
