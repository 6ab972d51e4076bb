from datetime import UTC, datetime

import pytest

from twiceshy.diagnose.logs.migration_tools import migration_in
from twiceshy.state.migrations import signs_among_jobs, signs_in, speaks_of_a_migration


@pytest.mark.parametrize(
    "line",
    [
        'INFO o.f.core.internal.command.DbMigrate : Migrating schema "public" to version "7 - drop total"',
        "Running Changeset: db/changelog.xml::7::dana",
        "INFO  [alembic.runtime.migration] Running upgrade 1a2b -> 3c4d, drop total",
        "  Applying orders.0042_remove_total... OK",
        "== 20300101120000 DropTotal: migrating ======",
        "12:00:00.000 [info] == Running 20300101120000 Shop.Repo.DropTotal.change/0 forward",
        "42/u drop_total (12.5ms)",
        "2030/01/01 12:00:00 OK   00042_drop_total.sql (3.1ms)",
        "Applying migration `20300101_drop_total`",
        "Batch 3 run: 1 migrations",
        "Migration DropTotal1893499200000 has been executed successfully.",
        '{"level":"info","msg":"applied migration 42: drop column total"}',
        "INFO schema migrated to version 42",
        "ERROR migration 0042 failed half-way",
        "ALTER TABLE orders DROP COLUMN total",
    ],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_the_line_of_a_migration_is_found(line, ending):
    assert migration_in(f"Starting{ending}2030-01-01T12:00:00Z {line}{ending}Listening{ending}") == line.strip()


@pytest.mark.parametrize(
    "log",
    [
        "Apply all migrations: orders\nRunning migrations:\n  No migrations to apply.\nMigrations complete",
        'Successfully validated 7 migrations\nSchema "public" is up to date. No migration necessary.',
        "INFO  [alembic.runtime.migration] Context impl PostgresqlImpl.",
        "goose: no migrations to run. current version: 42",
        "Applied 0 migrations",
        'GET /blog/our-cloud-migration HTTP/1.1" 200',
        "Applying discount to order 42",
    ],
)
def test_a_tool_that_had_nothing_to_apply_is_no_sign(log):
    assert migration_in(log) is None


@pytest.mark.parametrize(
    ("text", "is_a_sign"),
    [
        ("v2: irreversible DB migration", True),
        ("Drops the column total", True),
        ("schema change for orders", True),
        ("rails db:migrate", True),
        ("Faster checkout, no migration", False),
        ("app --skip-migrations", False),
        ("kubectl set image deploy/web app=web:2", False),
    ],
)
def test_words_for_a_migration(text, is_a_sign):
    assert speaks_of_a_migration(text) == is_a_sign


def template(image, *init):
    return {"spec": {"containers": [{"name": "app", "image": image}], "initContainers": list(init)}}


@pytest.mark.parametrize(
    ("init", "image", "is_a_sign"),
    [
        ({"name": "migrate", "image": "tools:1"}, "web:2", True),
        ({"name": "prepare", "image": "web:2"}, "web:2", True),
        ({"name": "migrate", "image": "tools:1"}, "web:1", False),
        ({"name": "wait-for-db", "image": "busybox:1"}, "web:2", False),
        ({"name": "logs", "image": "web:2", "restartPolicy": "Always"}, "web:2", False),
    ],
)
def test_an_init_container_counts_only_if_it_could_have_run_new_code(init, image, is_a_sign):
    before = template("web:1", init | {"image": init["image"].replace("web:2", "web:1")})
    assert bool(list(signs_in(template(image, init), before, None, None))) == is_a_sign


@pytest.mark.parametrize(
    ("name", "image", "is_a_sign"),
    [
        ("db-migrate-7", None, True),
        ("shop-pre-upgrade", None, True),
        ("prepare", "web:2", True),
        ("report-29000000", "web:2", False),
        ("billing-pre-upgrade", "billing:4", False),
    ],
)
def test_a_job_counts_if_it_belongs_to_the_release(name, image, is_a_sign):
    workload = {"metadata": {"name": "web", "labels": {"app.kubernetes.io/instance": "shop"}}}
    workload["spec"] = {"template": template("web:2")}
    pods = [{"metadata": {"labels": {"job-name": name}}, **template(image)}] if image else []
    assert bool(list(signs_among_jobs(workload, template("web:1"), pods, {name: datetime.now(UTC)}))) == is_a_sign
