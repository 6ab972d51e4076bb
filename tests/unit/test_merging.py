import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from twiceshy.state.merging import ConflictError, carried_over, carried_over_text

settings = st.dictionaries(st.sampled_from("abcdef"), st.integers(0, 3).map(str))


def expected(before, after, onto):
    merged = onto | {key: after.get(key) for key in before | after if before.get(key) != after.get(key)}
    return {key: value for key, value in merged.items() if value is not None}


@given(settings, settings, settings)
def test_only_the_variables_that_changed_are_carried_over(before, after, onto):
    def template(values):
        env = {"env": [{"name": name, "value": value} for name, value in values.items()]} if values else {}
        return {"spec": {"containers": [{"name": "app", **env}]}}

    (container,) = carried_over(*map(template, (before, after, onto)))["spec"]["containers"]
    assert {each["name"]: each["value"] for each in container.get("env", [])} == expected(before, after, onto)


def test_half_of_a_probe_is_never_carried_over():
    probe = {"httpGet": {"path": "/"}, "timeoutSeconds": 1}
    longer = {"readinessProbe": probe | {"timeoutSeconds": 5}}
    assert carried_over({"readinessProbe": probe}, longer, {"image": "web:1"}) == {"image": "web:1", **longer}


FORMATS = {
    "flags.json": json.dumps,
    "flags.yaml": lambda values: "".join(f"{key}: {value}\n" for key, value in values.items()),
    "app.properties": lambda values: "".join(f"{key}={value}\r\n" for key, value in values.items()),
    "redis.conf": lambda values: "\n".join(f"{key} {value}" for key, value in values.items()),
}
full = st.tuples(*[st.integers(0, 2)] * 5).map(lambda values: dict(zip("abcde", values, strict=True)))


@given(st.sampled_from(list(FORMATS)), full, full, full)
def test_a_file_gets_exactly_the_changed_values_or_is_refused(name, before, after, onto):
    try:
        merged = carried_over_text(name, *map(FORMATS[name], (before, after, onto)))
    except ConflictError:
        assert name == "redis.conf"
        assert any(before[key] not in (after[key], onto[key]) for key in before)
    else:
        assert merged == FORMATS[name](expected(before, after, onto))


def test_a_line_that_was_added_stays_beside_one_that_is_taken_back():
    merged = carried_over_text(
        "redis.conf", "port 1\nsave 9\n", "port 1\nsave 9\nappendonly yes\n", "port 1\nsave 60\n"
    )
    assert merged == "port 1\nsave 60\nappendonly yes\n"


def test_a_merge_that_would_break_the_file_is_refused():
    with pytest.raises(ConflictError):
        carried_over_text("flags.json", '{"a": 2}', '{"a": 2, "b": 1}', '{"a": 1}')
