"""A file patch is held to what other people's parsers read afterwards."""

import io
import json
from decimal import Decimal

import dotenv
import javaproperties
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from twiceshy.api.quantities import format_quantity, parse_quantity
from twiceshy.state.contents import contents_of
from twiceshy.state.files import editing
from twiceshy.state.files.field import FileError

TEXT = st.text(st.characters(categories=["L", "N", "P", "S", "Zs"]))
ALIAS_BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 30))


def patched(name, text, field, value):
    return editing.write_field(name, text, field, editing.checked_literal(name, text, field, value))


@pytest.mark.parametrize(
    ("name", "before", "value", "after"),
    [
        ("a.json", '{"a": {"b": true}}', "false", '{"a": {"b": false}}'),
        ("a.json", '{\r\n\t"a": {"b": "1"}\r\n}', "2", '{\r\n\t"a": {"b": "2"}\r\n}'),
        ("a.json", '\ufeff{"é": 0, "a": {"b": 1}}', "2", '\ufeff{"é": 0, "a": {"b": 2}}'),
        ("a.yaml", "# flags\na:\n  b: on  # why\n", "off", "# flags\na:\n  b: off  # why\n"),
        ("a.yaml", "a:\n  b: x\n", "y: z", 'a:\n  b: "y: z"\n'),
        ("a.yaml", "a:\n  b: info\n", "off", 'a:\n  b: "off"\n'),
        ("a.yaml", "c: 1\n---\na:\n  b: 1\n", "2", "c: 1\n---\na:\n  b: 2\n"),
        ("a.yaml", "x: &unused\n  y: 1\na: {b: 1}\n", "2", "x: &unused\n  y: 1\na: {b: 2}\n"),
        ("a.properties", "# a.b=0\r\na.b : 1\r\nc=3\r\n", "2", "# a.b=0\r\na.b : 2\r\nc=3\r\n"),
        ("a.yaml", "\ufeffa:\n  b: 1\n", "2", "\ufeffa:\n  b: 2\n"),
        ("a.properties", "\ufeffa.b=1\n", "2", "\ufeffa.b=2\n"),
        (".env", "\ufeffa.b=1\n", "2", "\ufeffa.b=2\n"),
        ("a.properties", "a.b=1\na.b=1,\\\n  2\n", "3", "a.b=1\na.b=3\n"),
        (".env", "export a.b='1' # why\n", "2", "export a.b='2' # why\n"),
        ("prod.env", 'c="x\na.b=0"\na.b=1\n', "two words", 'c="x\na.b=0"\na.b="two words"\n'),
    ],
)
def test_only_the_value_changes(name, before, value, after):
    assert patched(name, before, "a.b", value) == after


@given(TEXT)
def test_any_text_stays_one_string_in_json(value):
    assert json.loads(patched("a.json", '{"a": "old", "b": 1}', "a", value)) == {"a": value, "b": 1}


@given(TEXT.filter(lambda text: not text.lstrip("-").isdecimal()), st.sampled_from(["old", "'old'", '"old"']))
def test_any_text_stays_one_string_in_yaml(value, old):
    assert yaml.safe_load(patched("a.yaml", f"a: {old}\nb: 1\n", "a", value)) == {"a": value, "b": 1}


@given(st.text(st.characters(exclude_categories=["Cs"])))
def test_java_reads_a_patched_properties_file_as_intended(value):
    assert javaproperties.loads(patched("a.properties", "a = old\nb=1\n", "a", value)) == {"a": value, "b": "1"}


@given(st.text("ab=: \t\\\n\r#!u0"))
def test_a_properties_file_is_read_as_java_reads_it(text):
    try:
        theirs = javaproperties.loads(text)
    except javaproperties.InvalidUEscapeError:
        return
    ours = {each.path: each.value for each in editing.format_of("a.properties").fields(text, 100)}
    # No policy can name the empty key.
    assert ours | {"": ""} == theirs | {"": ""}


@given(st.text("ab 1#$'\"\\=é`{"), st.sampled_from(["old", "'old'", '"old"', ""]))
def test_a_patched_env_file_is_read_as_intended_or_refused(value, old):
    try:
        text = patched(".env", f"A={old}\nB=1\n", "A", value)
    except FileError:
        assert set(value) & set("\\$`'")
    else:
        assert dotenv.dotenv_values(stream=io.StringIO(text)) == {"A": value, "B": "1"}


@given(st.text("0123456789.-٣", min_size=1, max_size=5))
def test_what_replaces_a_number_leaves_the_file_valid_json(value):
    assert json.loads(patched("a.json", '{"a": 1, "b": 1}', "a", value))["b"] == 1


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.yaml", "a: [1", "line 1"),
        ("a.yaml", "plain", "no fields"),
        ("a.yaml", "b: 1", "no field a.b"),
        ("a.yaml", "a:\n  b: |\n    x", "block of text"),
        ("a.yaml", "a: &pool\n  b: 1\nc: *pool", "shared through the anchor &pool"),
        ("a.yaml", "c: &pool\n  b: 1\na: *pool", "a is an alias of &pool"),
        ("a.yaml", "c: &pool\n  b: 1\na:\n  <<: *pool", "no field a.b of its own"),
        ("a.yaml", "a: {b: 1}\n---\na: {b: 3}", "several documents"),
        ("a.yaml", "a: {b: 1}\na: {c: 3}", "written twice"),
        ("a.yaml", "a: {b: 1}\nc: ${a.b}0", "c is built from a.b"),
        ("a.properties", "a.b=1\n#---\na.b=3", "several documents"),
        (".env", 'a.b=1\nc="open', "never closed"),
        ("a.json", "[" * 1000 + "]" * 1000, "50 levels"),
        ("a.json", json.dumps(list(range(6000))), "more than 5000 fields"),
    ],
    ids=lambda value: value[:30],
)
def test_a_file_that_cannot_be_patched_says_why(name, text, cause):
    with pytest.raises(FileError, match=cause):
        patched(name, text, "a.b", "2")


def config_map(data):
    return {"metadata": {"name": "web", "uid": "1"}, "data": data}


@pytest.mark.parametrize(
    "data",
    [
        {"bomb.yaml": ALIAS_BOMB},
        {"dashboard.json": json.dumps([{"id": n, "title": "Requests"} for n in range(25_000)])},
        {f"KEY_{n}": "1" for n in range(50_000)},
    ],
    ids=["aliases", "dashboard", "keys"],
)
def test_what_is_kept_of_a_config_map_is_bounded_and_worked_out_once(data):
    contents = contents_of(config_map(data))
    assert len(contents.settings) <= 257
    assert contents_of(config_map(dict(data))) is contents
    assert contents_of(config_map(data | {"MORE": ""})).fingerprint != contents.fingerprint


@pytest.mark.parametrize(("text", "amount"), [("64Mi", 64 * 2**20), ("250m", "0.25"), ("1G", 10**9), ("2", 2)])
def test_quantities_are_written_as_the_api_server_stores_them(text, amount):
    assert parse_quantity(text) == Decimal(amount)
    assert format_quantity(Decimal(amount), binary=text.endswith("i")) == text
