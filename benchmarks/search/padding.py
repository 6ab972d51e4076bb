"""Generated write-ups, to make an archive large. They are far more alike than real ones."""

import random

from twiceshy.api.write_up import WriteUp

_AREAS = "billing catalog search loyalty shipping returns invoicing pricing reviews onboarding payroll booking"
_ROLES = "api worker exporter gateway importer scheduler renderer"
_FAULTS = (
    ("charged some customers twice", "a retry had no idempotency key", "refund the duplicates"),
    ("showed stale prices", "a cache was not invalidated after an update", "purge the cache"),
    ("answered slowly", "a query lost its index in a migration", "create the index again"),
    ("rejected valid addresses", "a validation rule was too strict", "relax the rule"),
    ("sent empty reports", "a time zone change moved the reporting window", "run the reports again"),
    ("lost uploaded images", "a bucket's lifecycle rule deleted new objects", "restore them from versions"),
    ("garbled accented names", "a column had the wrong character set", "convert the column"),
    ("dropped partner webhooks", "the partner rotated its signing key", "install the new key"),
    ("rounded totals wrongly", "amounts were held as floats", "recalculate in whole cents"),
    ("skipped the nightly export", "a lock file was left behind", "remove the lock file"),
)


def padding(count: int, chance: random.Random) -> list[WriteUp]:
    made = []
    for number in range(count):
        service = f"{chance.choice(_AREAS.split())}-{chance.choice(_ROLES.split())}"
        symptom, cause, fix = chance.choice(_FAULTS)
        text = f"For {chance.randint(5, 300)} minutes {service} {symptom}, because {cause}. We had to {fix}."
        name = f"generated/{number}"
        made.append(WriteUp(id=name, source=name, title=f"{service} {symptom}", runbook=fix, text=text))
    return made
