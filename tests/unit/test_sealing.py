"""No secret is stored in a state, and whatever is sealed comes back exactly."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from twiceshy.state.sealing import LostSecretError, Sealer, unsealed
from twiceshy.state.state_changes import value_differences

SECRET = "tr0ub4dor-and-3"


@pytest.mark.parametrize(
    ("key", "text", "kept"),
    [
        ("DB_PASSWORD", SECRET, ""),
        ("DATABASE_URL", f"postgres://shop:{SECRET}@db:5432/shop", "@db:5432/shop"),
        ("app.json", json.dumps({"pool": 4, "db": {"password": SECRET}}), '"pool": 4'),
        ("app.yaml", f"pool: 4\r\nauth:\r\n  token: {SECRET}\r\n", "pool: 4\r\n"),
        ("app.yaml", f"pool: 4\npassword: |\n  {SECRET}\n", "pool: 4"),
        ("app.properties", f"\ufeffpassword={SECRET}\npool=4\n", "pool=4"),
        (".env", f"POOL=4\n\ufeffPASSWORD={SECRET}\n", "POOL=4"),
        ("app.properties", f"\ufeffpool=4\nspring.datasource.password={SECRET}\n", "pool=4"),
        (".env", f'POOL=4\nexport API_KEY="{SECRET}"\n', "POOL=4"),
        ("redis.conf", f"maxclients 100\nrequirepass {SECRET}\n", "maxclients 100"),
        ("web.xml", f"<db><size>4</size><password>{SECRET}</password></db>", "<size>4</size>"),
    ],
)
def test_a_value_loses_only_its_secret(key, text, kept):
    sealer = Sealer("salt", [])
    sealed = sealer.value(key, text)
    assert SECRET not in sealed
    assert kept in sealed
    assert unsealed(sealed, sealer.secrets) == text
    with pytest.raises(LostSecretError):
        unsealed(sealed, {})


@pytest.mark.parametrize(
    "container",
    [
        {"env": [{"name": "DB_PASSWORD", "value": SECRET}]},
        {"env": [{"name": "ANYTHING", "value": SECRET}]},
        {"env": [{"name": "URL", "value": f"redis://:{SECRET}@cache"}]},
        {"command": ["mysql"], "args": ["--password", SECRET, "shop"]},
        {"args": ["-p", SECRET]},
        {"livenessProbe": {"exec": {"command": ["sh", "-c", f"redis-cli -a {SECRET} ping"]}}},
        {"livenessProbe": {"httpGet": {"path": f"/health?token={SECRET}", "port": 80}}},
        {"livenessProbe": {"httpGet": {"httpHeaders": [{"name": "X-Any", "value": SECRET}], "port": 80}}},
    ],
)
def test_so_does_a_template(container):
    template = {"metadata": {}, "spec": {"containers": [{"name": "app", "image": "web:1", **container}]}}
    sealer = Sealer("salt", [])
    sealed = sealer.template(template)
    assert SECRET not in json.dumps(sealed)
    assert sealed["spec"]["containers"][0]["image"] == "web:1"
    assert unsealed(sealed, sealer.secrets) == template


def test_a_digest_depends_on_the_salt():
    assert Sealer("one", []).whole(SECRET) != Sealer("other", []).whole(SECRET)


PIECES = [
    "password=",
    "token: ",
    SECRET,
    "\n",
    " ",
    '"',
    "{",
    "}",
    "://",
    "@",
    "-p",
    "é",
    "__sealed_0123456789abcdef__",
]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=12).map("".join)


@given(st.sampled_from(["KEY", "a.json", "a.yaml", ".env"]), texts, st.lists(texts, max_size=3))
def test_anything_comes_back_as_it_was(key, text, args):
    sealer = Sealer("salt", [SECRET])
    template = {"spec": {"containers": [{"name": "app", "args": args, "env": [{"name": "X", "value": text}]}]}}
    sealed = [sealer.value(key, text), sealer.template(template)]
    assert SECRET not in json.dumps(sealed)
    assert unsealed(sealed, sealer.secrets) == [text, template]


@pytest.mark.parametrize(
    ("key", "before", "after", "said"),
    [
        ("POOL", "4", None, ["POOL 4 -> unset"]),
        ("a.yaml", "a: 1\nb: {c: 2}\n", "a: 1\nb: {c: 3, d: x}\n", ["a.yaml/b.c 2 -> 3", "a.yaml/b.d unset -> x"]),
        ("a.json", '{\n"a": 1\n}', '{\n"a": 1,,\n}', ['a.json line 2 "a": 1 -> "a": 1,,']),
        ("nginx.conf", "a;\nb 1;\nc;\n", "a;\nb 2;\nc;\n", ["nginx.conf line 2 b 1; -> b 2;"]),
    ],
)
def test_a_change_is_told_by_key_field_or_line(key, before, after, said):
    assert [str(each) for each in value_differences(key, before, after)] == said
