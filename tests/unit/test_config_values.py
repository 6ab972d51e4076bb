import json
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from twiceshy.model.quantities import format_quantity, parse_quantity
from twiceshy.workload import files


def patched(text, field, value):
    return files.write_field(text, field, files.literal(value, like=files.read_field(text, field)))


@pytest.mark.parametrize(
    ("before", "value", "after"),
    [
        ('{"a": {"b": true}}', "false", '{"a": {"b": false}}'),
        ('{\r\n\t"a": {"b": "1"}\r\n}', "2", '{\r\n\t"a": {"b": "2"}\r\n}'),
        ('\ufeff{"é": 0, "a": {"b": 1}}', "2", '\ufeff{"é": 0, "a": {"b": 2}}'),
        ("# flags\na:\n  b: on  # why\n", "off", "# flags\na:\n  b: off  # why\n"),
        ("a:\n  b: x\n", "y: z", 'a:\n  b: "y: z"\n'),
    ],
)
def test_only_the_value_changes(before, value, after):
    assert patched(before, "a.b", value) == after


@given(st.text(st.characters(categories=["L", "N", "P", "S", "Zs"])))
def test_any_text_stays_one_string_in_json(value):
    assert json.loads(patched('{"a": "old", "b": 1}', "a", value)) == {"a": value, "b": 1}


@given(st.text("0123456789.-٣", min_size=1, max_size=5))
def test_what_replaces_a_number_leaves_the_file_valid_json(value):
    assert json.loads(patched('{"a": 1, "b": 1}', "a", value))["b"] == 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [("a: [1", "line 1"), ("plain", "no fields"), ("b: 1", "no field a"), ("a: |\n  x", "block of text")],
)
def test_a_file_that_cannot_be_patched_says_why(text, cause):
    with pytest.raises(files.FileError, match=cause):
        files.read_field(text, "a")


@pytest.mark.parametrize(("text", "amount"), [("64Mi", 64 * 2**20), ("250m", "0.25"), ("1G", 10**9), ("2", 2)])
def test_quantities_are_written_as_the_api_server_stores_them(text, amount):
    assert parse_quantity(text) == Decimal(amount)
    assert format_quantity(Decimal(amount), binary=text.endswith("i")) == text
