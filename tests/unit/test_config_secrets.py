"""No password in a server's config file is stored, and an ordinary edit of the file can still be taken back."""

import itertools
import time

import pytest
from benchmarks.drills.chain import manifests
from hypothesis import given
from hypothesis import strategies as st

from support.config_files import NOT_UNDERSTOOD, UNDERSTOOD
from twiceshy.api.base import digest
from twiceshy.api.checkpoint import MAX_VALUE_KEPT
from twiceshy.intake.alerts import Alert
from twiceshy.masking import MASK, mask, mask_known, shown
from twiceshy.state.contents import contents_of
from twiceshy.state.leaks import secret_in
from twiceshy.state.sealing import SEAL, Sealer, could_be, unsealed
from twiceshy.state.state_changes import value_differences

FILES = [*((name, text) for name, (text, _) in UNDERSTOOD.items()), *NOT_UNDERSTOOD]
SAVED = {
    "as it is": lambda text: text,
    "on Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "with CR": lambda text: text.replace("\n", "\r"),
    "with no last line end": str.rstrip,
    "with blank lines and spaces": lambda text: (
        "\n" + text.replace("\\\n", "\0\0").replace("\n", "  \n\n").replace("\0\0", "\\\n")
    ),
}


def filled(text, word="plum"):
    """With a plain word of its own for each password, so that nothing but its place marks it."""
    endings = ("".join(each) for each in itertools.product("aeiou", "klmn"))
    first, *rest = text.split("@@")
    return first + "".join(f"{word}{ending}{piece}" for ending, piece in zip(endings, rest, strict=False))


def sealed(name, text):
    sealer = Sealer("salt", [])
    result = sealer.value(name, text)
    assert unsealed(result, sealer.secrets) == text
    assert could_be(result, text)
    return result


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize(("name", "text"), FILES, ids=[name for name, _ in FILES])
def test_no_password_is_stored_or_shown(name, text, saved):
    old, new = (SAVED[saved](filled(text, word)) for word in ("plum", "pear"))
    before, after = sealed(name, old), sealed(name, new)
    assert "plum" not in before
    said = [str(each) for each in value_differences(name, before, after)]
    assert said
    assert "plum" not in str(said) and "pear" not in str(said)
    contents = contents_of({"metadata": {"name": "web", "uid": "1"}, "data": {name: old}})
    assert "plum" not in str([[shown(*each) for each in contents.values.items()], contents.settings])


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("name", UNDERSTOOD)
def test_an_ordinary_edit_changes_no_seal(name, saved):
    text, (old, new) = UNDERSTOOD[name]
    assert old in text
    before, after = (sealed(name, SAVED[saved](filled(each))) for each in (text, text.replace(old, new)))
    assert old in before
    assert SEAL.findall(before) == SEAL.findall(after)


@pytest.mark.parametrize("name", UNDERSTOOD)
def test_such_a_file_does_not_reach_git(name):
    config_map = {"data": {name: filled(UNDERSTOOD[name][0])}}
    assert secret_in(config_map, config_map, [], is_undo=False) == name


@pytest.mark.parametrize("password", ["$ecret", "password", 'p(a;s{s"w#rd', "123456", "ünï-cödé"])
@pytest.mark.parametrize(
    ("name", "line"),
    [("redis.conf", "requirepass {}"), ("a.ini", "password = {}"), ("sentinel.conf", "sentinel auth-pass main {}")],
)
def test_a_password_may_look_like_anything(name, line, password):
    assert SEAL.sub("", sealed(name, f"{line.format(password)}\n")).strip() in line.format("")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("INSERT_SQL", "insert into payments (cents) values (100)"),
        ("log.level", "debug\n"),
        ("MAX_USERS", "5000"),
        ("ADMIN_USERS", "ann,bo"),
        ("HTPASSWD", "/etc/nginx/users"),
        ("AUTH_FILE", "users.txt"),
        ("TRAFFIC_SHADOW", "canary only"),
        ("version.txt", "1.2.3\n"),
        ("mesh", "accessLogFile: /dev/stdout\ndefaultConfig:\n  concurrency: 2\n"),
        ("user-service.properties", "pool=4\nusers.page-size=20\nusers.url=http://users:80\n"),
        ("grafana.ini", "[users]\nallow_sign_up = false\ndefault_theme = dark\n"),
        ("Corefile", ".:53 {\n  errors\n  forward . /etc/resolv.conf\n  cache 30\n}\n"),
        (
            "nginx.conf",
            "server {\n  server_tokens off;\n  ssl_certificate_key /etc/tls/tls.key;\n  auth_request /auth;\n"
            "  proxy_set_header Authorization $http_authorization;\n  proxy_cache_key $host$uri;\n"
            "  ssl_ciphers ECDHE-RSA-AES128-GCM-SHA256;\n  proxy_pass http://web1prod2east:80;\n}\n",
        ),
    ],
)
def test_what_holds_no_password_stays_whole(name, text):
    assert sealed(name, text) == text


@pytest.mark.parametrize(
    "line",
    [
        ">>> 'sentinel auth-pass main {}'",
        "Error in user declaration 'user app on >{} ~*'",
        "parsing [haproxy.cfg:4]: user ann insecure-password {}",
        "unknown keyword in 'stats auth admin:{}'",
        "line 3: rocommunity {} default",
        "syntax error near define( 'DB_PASSWORD', '{}' )",
        'bad term {{default_pass,<<"{}">>}}',
    ],
)
def test_a_server_that_quotes_its_config_in_its_log_gives_nothing_away(line):
    masked = mask(line.format("plumtree"))
    assert "plumtree" not in masked
    assert masked.endswith(line.format(MASK).partition(MASK)[2])


@pytest.mark.parametrize("name", ["userlist.txt", ".pgpass", ".htpasswd", "users.properties", "sentinel.conf"])
def test_a_password_of_such_a_file_is_masked_in_logs_where_nothing_marks_it(name):
    contents = contents_of({"metadata": {"name": "web", "uid": "1"}, "data": {name: filled(dict(FILES)[name])}})
    assert mask_known("ERROR plumak was refused", contents.secrets) == f"ERROR {MASK} was refused"


LINES = [line for _, text in FILES for line in text.splitlines(keepends=True)]


@given(st.sampled_from([name for name, _ in FILES]), st.lists(st.sampled_from(LINES) | st.text(max_size=4), max_size=8))
def test_any_text_under_any_name_comes_back_as_it_was(name, lines):
    sealed(name, "".join(lines))


@pytest.mark.parametrize("name", ["nginx.conf", "a.ini", "a.yaml", "a.php", "a.xml", "a.conf"])
@pytest.mark.parametrize(
    "piece", ["auth x ", '"a" ', "<a ", "/* ", " ", "\n", "a:\n ", "input {\n", "% [\n", "a.", "<![CDATA["]
)
def test_the_work_on_the_longest_value_is_bounded(name, piece):
    began = time.process_time()
    sealed(name, "a\n" + piece * (MAX_VALUE_KEPT // len(piece)) + "z")
    assert time.process_time() - began < 2


def test_an_alerts_id_confirms_no_guess_of_a_password_in_a_label():
    def id_with(target):
        return Alert(status="firing", labels={"alertname": "Down", "instance": target}).id

    assert id_with("https://ann:plumtree@a.example") == id_with("https://ann:peartree@a.example")
    assert id_with("https://ann:plumtree@a.example") != id_with("https://ann:plumtree@b.example")
    # An alert that fires across an upgrade is still the same alert.
    assert id_with("a.example:443") == digest({"alertname": "Down", "instance": "a.example:443"}, 10)


def test_an_id_that_looks_random_is_sealed_but_keeps_no_file_out_of_git():
    text = "pool=4\npartner=a81bq02zk7m4x9\n"
    assert "a81bq" not in sealed("app.properties", text)
    assert not secret_in({"data": {"app.properties": text}}, {}, [], is_undo=False)


@pytest.mark.parametrize("role", manifests.FILES)
def test_the_files_of_the_drills_are_kept_whole(role):
    ((name, text),) = manifests.settings("shop", "host=db port=5432 user=shop")[role].items()
    assert sealed(name, text) == text
