"""What is made of log lines in the usual formats."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from twiceshy.api.evidence import LogPattern
from twiceshy.diagnose.logs.features import line_likeness, marks_of
from twiceshy.diagnose.logs.novelty import counted, sift
from twiceshy.diagnose.logs.patterns import Reducer
from twiceshy.evidence.logs import stream_of

START = datetime(2026, 6, 1, tzinfo=UTC)


def stream(log, **more):
    return stream_of(log, Reducer("web", ["hunter2hunter2"], {"10.96.0.7": "redis"}), **more)


def patterns(log):
    return [each.pattern for each in counted([stream(log)])]


def test_error_lines_become_counted_patterns_that_name_no_workload():
    log = (
        "2026-06-01T10:00:01Z ERROR web-5d9c-x7k2p: order 17 to 10.0.0.1:5432 failed\n"
        "2026-06-01T10:00:02Z ERROR web-5d9c-a1b2c: order 4711 to 10.0.0.9:5432 failed\n"
        "2026-06-01T10:00:03Z INFO no error so far\n"
    )
    assert [(each.pattern, each.count) for each in counted([stream(log)])] == [
        ("ERROR <workload>: order <n> to <ip>:5432 failed", 2)
    ]


@pytest.mark.parametrize(
    "line",
    [
        '{"level":30,"msg":"request completed","err":null}',
        '{"Level":"Information","Message":"heartbeat sent","Errors":[]}',
        '{"severity":"INFO","message":"sync done","failed":0}',
        'level=info msg="no errors" err=nil',
        "I0601 10:00:00.000000       1 sync.go:12] retrying the failed items",
        '10.0.0.1 - - [01/Jun/2026:10:00:00 +0000] "GET /error HTTP/1.1" 200 12',
        '10.0.0.1 - - [01/Jun/2026:10:00:00 +0000] "GET /a HTTP/1.1" 404 12',
        "\x1b[32mINFO\x1b[0m ErrorHandler is ready",
        "finished with 0 errors",
    ],
)
def test_a_routine_line_is_no_evidence(line):
    assert patterns(line) == []


@pytest.mark.parametrize(
    ("log", "kept"),
    [
        ('{"level":50,"msg":"charge","err":{"type":"TypeError","message":"x is null"}}', "TypeError: x is null"),
        ('level=error msg="query failed" err="dial tcp 10.96.0.7:6379: refused"', "redis:6379"),
        ("E0601 10:00:00.000000       1 sync.go:12] cannot list pods", "cannot list pods"),
        ('10.0.0.1 - - [01/Jun/2026:10:00:00 +0000] "GET /a HTTP/1.1" 500 12', "status 500"),
        ("WARN HikariPool-1 - Connection is not available", "HikariPool-<n>"),
        (
            f"ERROR {'while handling the request ' * 40}IllegalStateException: no seats",
            "IllegalStateException: no seats",
        ),
        (
            "ERROR charge failed\njava.lang.RuntimeException: wrapped\n\tat a.B.c(B.java:1)\n"
            "Caused by: java.net.UnknownHostException: ledger\n\t... 3 more",
            "caused by java.net.UnknownHostException: ledger",
        ),
        (
            "Traceback (most recent call last):\n  File \"a.py\", line 1, in f\n    g()\nKeyError: 'price'",
            "KeyError: 'price'",
        ),
        ("panic: nil map\n\ngoroutine 1 [running]:\nmain.f()\n\t/app/main.go:12 +0x1d", "panic: nil map"),
    ],
)
def test_an_error_is_one_pattern_that_keeps_what_tells_it_apart(log, kept):
    (pattern,) = patterns(log)
    assert kept in pattern
    assert patterns(log.replace("\n", "\r\n") + "\r\n") == [pattern]


def test_a_secret_is_masked_in_a_structured_line_too():
    assert "hunter2" not in patterns('{"level":"error","msg":"login as hunter2hunter2 failed"}')[0]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("ERROR call failed with status 401", "ERROR call failed with status 503"),
        ("ERROR connect to redis:6379 refused", "ERROR connect to postgres:5432 refused"),
        ("ERROR lookup failed: UnknownHostException: redis", "ERROR lookup failed: UnknownHostException: postgres"),
        ("ERROR cart query failed: connect ECONNREFUSED", "ERROR cart query failed: connect EMFILE"),
    ],
)
def test_another_code_or_host_is_another_line(one, other):
    assert line_likeness(patterns(one)[0], patterns(other)[0]) == 0


def test_the_host_that_was_called_is_known():
    (pattern,) = patterns('[error] 7#7: *9 connect() failed, client: 1.2.3.4, upstream: "http://10.96.0.7:80/a"')
    assert marks_of(pattern).hosts == {"redis"}


def timed(*stretches):
    """Each is the first second, the last, the seconds between lines, and the line."""
    lines = sorted((at, line) for first, last, every, line in stretches for at in range(first, last, every))
    return stream("\n".join(f"{(START + timedelta(seconds=at)).isoformat()} {line}" for at, line in lines))


NOISE, FAULT = "WARN trace export: deadline exceeded", "ERROR queue is full"


@pytest.mark.parametrize(("every", "expected"), [(60, [FAULT]), (1, [NOISE, FAULT])])
def test_what_was_logged_before_the_onset_is_evidence_only_if_far_more_frequent_now(every, expected):
    log = timed((0, 600, 60, NOISE), (600, 900, every, NOISE), (600, 900, 5, FAULT))
    new, usual = sift([log], START + timedelta(seconds=600), [])
    assert [each.pattern for each in new] == expected
    assert [each.pattern for each in usual] == [NOISE]


def test_new_pods_were_not_healthy_just_because_the_signal_had_yet_to_show_their_errors():
    new, usual = sift([timed((0, 300, 1, FAULT))], START + timedelta(seconds=45), [], lag=timedelta(minutes=5))
    assert ([each.pattern for each in new], usual) == ([FAULT], [])


def test_new_pods_are_compared_with_what_a_checkpoint_calls_usual():
    log = timed((0, 300, 20, NOISE), (0, 300, 5, FAULT))
    new, _ = sift([log], START, [LogPattern(pattern=NOISE, count=30, per_minute=3)])
    assert [each.pattern for each in new] == [FAULT]


@pytest.mark.parametrize(
    ("log", "kept"),
    [
        ('{"level":"info"}\nTraceback (most recent call last):\n  File "a.py", line 1\nMemoryError', "MemoryError"),
        ('INFO ok\nTraceback (most recent call last):\n  File "a.py", line 1\nMemoryError', "MemoryError"),
        ('ERROR vendor said {"message":"quota exceeded"}', "quota exceeded"),
        ('ERROR call failed: "POST http://payments:8080/pay HTTP/1.1" 503', "payments:8080"),
        ('[GIN] 2026/06/01 - 10:00:00 | 500 | 1ms | ::1 | GET "/a"', "status 500"),
        ('{"response_code":503,"response_flags":"UH","method":"GET"}', "status 503 UH"),
    ],
)
def test_formats_that_are_mixed_lose_nothing(log, kept):
    (pattern,) = patterns(log)
    assert kept in pattern


def test_of_an_error_object_only_what_describes_the_error_is_kept():
    line = '{"level":"error","msg":"db","err":{"message":"no","config":{"headers":{"x-api-key":"abc"}},"pw":"abc"}}'
    assert patterns(line) == ["ERROR db: no"]


def test_a_services_own_status_is_not_taken_for_that_of_a_call():
    assert patterns('{"level":"error","msg":"failed","method":"GET","path":"/cart","status":503}') == ["ERROR failed"]


def test_the_date_makes_no_other_pattern():
    assert patterns("Mon Jun 01 10:00:00 UTC 2026 ERROR no pool") == patterns(
        "Tue Jul  7 09:00:00 UTC 2026 ERROR no pool"
    )


@pytest.mark.parametrize("line", ["ERROR WORKER TIMEOUT (pid:12)", "ERROR http://localhost:15001/a", "ERROR web:8080"])
def test_what_only_looks_like_another_host_is_none(line):
    assert not marks_of(patterns(line)[0]).hosts


SAID = "ERROR save: disk gone"
THROWN = "ERROR save: IOError: disk gone"
KIND = {"type": "IOError", "message": "disk gone"}
OTEL = [{"key": f"exception.{key}", "value": {"stringValue": text}} for key, text in KIND.items()]
TRACE = 'Traceback (most recent call last):\n  File "a.py", line 1\nIOError: disk gone'
LOGGERS = {
    "slog": ('time=2026-06-01T10:00:00Z level=ERROR msg=save err="disk gone"', SAID),
    "zap": ({"level": "error", "caller": "a/b.go:1", "msg": "save", "error": "disk gone"}, SAID),
    "zerolog": ({"level": "error", "error": "disk gone", "message": "save"}, SAID),
    "logrus": ({"error": "disk gone", "level": "error", "msg": "save"}, SAID),
    "tracing": ({"level": "ERROR", "fields": {"message": "save", "error": "disk gone"}, "target": "a::b"}, SAID),
    "pino": ({"level": 50, "hostname": "a", "err": KIND, "req": {"headers": {"cookie": "c"}}, "msg": "save"}, THROWN),
    "winston": ({"level": "error", "message": "save", "stack": "IOError: disk gone\n    at f (a.js:1:1)"}, THROWN),
    "bunyan": ({"name": "a", "level": 50, "err": {"name": "IOError", "message": "disk gone"}, "msg": "save"}, THROWN),
    "structlog": (
        {"event": "save", "level": "error", "exception": [{"exc_type": "IOError", "exc_value": "disk gone"}]},
        THROWN,
    ),
    "python-json-logger": ({"levelname": "ERROR", "message": "save", "exc_info": TRACE}, THROWN),
    "loguru": (
        {
            "text": "a | save",
            "record": {
                "exception": {"type": "IOError", "value": "disk gone", "traceback": True},
                "level": {"name": "ERROR", "no": 40},
                "message": "save",
            },
        },
        THROWN,
    ),
    "logstash-logback": (
        {"message": "save", "level": "ERROR", "stack_trace": "IOError: disk gone\n\tat a.B.c(B.java:1)"},
        THROWN,
    ),
    "log4j2": (
        {
            "level": "ERROR",
            "message": "save",
            "thrown": {"name": "IOError", "message": "disk gone", "extendedStackTrace": [{"class": "B"}]},
        },
        THROWN,
    ),
    "ECS": ({"log.level": "ERROR", "message": "save", "error.type": "IOError", "error.message": "disk gone"}, THROWN),
    "Spring Boot": ({"log": {"level": "ERROR", "logger": "a.B"}, "message": "save", "error": KIND}, THROWN),
    ".NET": ({"EventId": 1, "LogLevel": "Error", "Message": "save", "Exception": "IOError: disk gone"}, THROWN),
    "Serilog": ({"@mt": "save", "@l": "Error", "@x": "IOError: disk gone"}, THROWN),
    "Semantic Logger": (
        {"level": "error", "message": "save", "exception": {"name": "IOError", "message": "disk gone"}},
        THROWN,
    ),
    "Monolog": (
        {
            "message": "save",
            "context": {"exception": {"class": "IOError", "message": "disk gone", "code": 0}},
            "level": 400,
            "level_name": "ERROR",
        },
        THROWN,
    ),
    "LoggerJSON": ({"severity": "error", "message": "save", "metadata": {"error": "disk gone"}}, SAID),
    "OpenTelemetry": ({"severityNumber": 17, "body": {"stringValue": "save"}, "attributes": OTEL}, THROWN),
    "Google Cloud": ({"severity": "ERROR", "jsonPayload": {"message": "save", "error": "disk gone"}}, SAID),
    "Docker": ({"log": json.dumps({"level": "error", "msg": "save", "err": KIND}) + "\n", "stream": "stderr"}, THROWN),
    "Fluent Bit": ("\n".join(json.dumps({"log": each}) for each in TRACE.split("\n")), "IOError: disk gone"),
    "a message that is JSON": ({"message": json.dumps({"level": "error", "msg": "save", "err": KIND})}, THROWN),
}


@pytest.mark.parametrize("logger", LOGGERS)
def test_a_logger_loses_neither_message_nor_exception(logger):
    line, expected = LOGGERS[logger]
    assert patterns(line if isinstance(line, str) else json.dumps(line)) == [expected]


@pytest.mark.parametrize(
    "line",
    [
        '{"request":"GET /assets/error.svg HTTP/2.0","status":CODE,"upstream_status":CODE}',
        '{"method":"GET","path":"/error","response_code":CODE,"response_flags":"-","upstream_host":"a:80"}',
        '{"level":"error","msg":"handled request","request":{"method":"GET","uri":"/error"},"status":CODE}',
        '{"DownstreamStatus":CODE,"RequestMethod":"GET","RequestPath":"/error","level":"info","msg":""}',
        '{"severity":"ERROR","httpRequest":{"requestMethod":"GET","requestUrl":"/error","status":CODE}}',
    ],
    ids=["nginx", "Envoy", "Caddy", "Traefik", "Google Cloud"],
)
def test_an_access_log_is_judged_by_its_status(line):
    assert patterns(line.replace("CODE", "200")) == []
    assert patterns(line.replace("CODE", "502")) == ["answered with status 502"]


@pytest.mark.parametrize("line", ['{"job":"retry-failed","took":3}', '{"@mt":"retrying {Count} failed items"}'])
def test_a_word_in_a_structured_line_makes_no_error(line):
    assert patterns(line) == []
