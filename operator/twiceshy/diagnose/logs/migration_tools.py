"""Find the line in which a migration tool says that it has changed a database."""

import re

from twiceshy.diagnose.logs.entries import stamped

_APPLIED = re.compile(
    "|".join(
        (
            r"Migrating schema .{1,200} to version",  # Flyway
            r"Running Changeset:|ChangeSet \S+ ran successfully",  # Liquibase
            r"Running upgrade .{0,80}->",  # Alembic
            r"\bApplying \w+\.\d{4}_\w+",  # Django
            r"== .{1,200}: migrat(ing|ed)\b|\bMigrating to \w+",  # Rails, Sequelize and Doctrine
            r"== (Running|Migrated) \d{6}",  # Ecto
            r"\b\d+/u \w+ \(",  # golang-migrate
            r"\bOK +\d+_\w+\.(sql|go)\b|\bApplying: \d+_\w+\.sql",  # goose and dbmate
            r"\bMigrat(ing|ed): +\d",  # Laravel
            r"\bMigration \S+ has been executed",  # TypeORM
            r"\bApplied \d+/migrate\b|-- migrating version \d",  # SQLx and Atlas
            r"\b[1-9]\d* (\w+ )?migrations? (were |was |have been )?(applied|executed|run|ran)\b",
            r"\b(applied|ran|executed|run:) [1-9]\d* (\w+ )?migrations?\b",  # Knex, and others' summaries
            r"\b(applying|applied|running|ran|executing|executed) (\w+ )?migration\b[ :]+\S",  # Prisma, EF Core, Diesel
            r"\bmigration \S*\d\S*.{0,200}\b(applied|completed?|done|finished|failed|succeeded)\b",
        )
    ),
    re.IGNORECASE,
)
# Many apps log these at every start, whether or not there was anything to apply.
_MENTIONED = re.compile(
    r"\b(migrat(ed|ing)\b.{0,80}\b(schema|database|db|table|column)|(schema|database|db|table)s? (was |were )?migrated)"
    r"|\bmigrations?\b.{0,80}\b(applied|completed?|done|finished|succe|irreversible|cannot be undone|drop)"
    r"|\b(ALTER|DROP) (TABLE|COLUMN)\b",
    re.IGNORECASE,
)
_NOTHING_TO_DO = re.compile(
    r"\b(no|0) (\w+ ){0,2}migrations?\b|\b(nothing to (migrate|apply)|up[- ]to[- ]date|no change|already applied)\b"
    r"|\bskip\w* (\w+ )?migrations?\b",
    re.IGNORECASE,
)
_LONGEST_READ = 600


def migration_in(log: str) -> str | None:
    if not any(word in log for word in ("igrat", "IGRAT", "ppl", "Change", "upgrade", "/u ", "OK ", "TABLE", "== ")):
        return None
    lines = [stamped(each[:_LONGEST_READ])[1].strip() for each in log.split("\n")]
    others = [each for each in lines if not _NOTHING_TO_DO.search(each)]
    vague = others if len(others) == len(lines) else []
    return next(filter(_APPLIED.search, others), None) or next(filter(_MENTIONED.search, vague), None)
