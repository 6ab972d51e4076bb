"""Secrets in files of directives, where each statement is a keyword and its arguments, as in nginx or Redis."""

import re
from collections.abc import Iterator

from twiceshy.masking.doubts import is_an_address
from twiceshy.masking.names import Risk, is_password, risk_of, words_of
from twiceshy.masking.values import Span, is_common_word, is_opaque, is_secret_at

_NAMED = re.compile(
    r"(?:nginx|redis|valkey|keydb|sentinel|haproxy|httpd|apache2?|mosquitto|fluent-?bit|fluentd?|snmp(?:trap)?d|slapd"
    r"|squid|pg_hba|pg_ident)[\w.-]*\.(?:conf|cfg)$|caddyfile|corefile|\.htaccess$|^users\.acl$"
)
# A server's file is also known by these keywords, at the start of its lines.
_KEYWORDS = {
    "nginx": r"worker_\w+|events|http|server|server_name|listen|location|upstream|root|index|return|map|rewrite"
    r"|(?:proxy|fastcgi|uwsgi|grpc|ssl|client|gzip|limit|keepalive)_\w+|add_header|try_files|(?:access|error)_log",
    "Redis": r"port|bind|dir|save|maxmemory(?:-policy)?|maxclients|append(?:only|fsync)|protected-mode|requirepass"
    r"|masterauth|replicaof|sentinel|tcp-\w+|(?:cluster|tls|repl)-[\w-]+|aclfile|loglevel|databases|slaveof"
    r"|rename-command|timeout|io-threads|lazyfree-[\w-]+",
    "HAProxy": r"global|defaults|frontend|backend|listen|userlist|bind|mode|balance|timeout|maxconn|option|stats"
    r"|(?:default|use)_backend|http-re(?:quest|sponse)|acl",
    "Apache": r"<(?:virtualhost|directory|location|ifmodule)|server(?:name|root|admin|alias)|documentroot|loadmodule"
    r"|proxypass\w*|rewrite\w+|(?:error|custom)log|auth(?:type|name|ldap\w+)|ssl[a-z]+|require",
    "Mosquitto": r"listener|allow_anonymous|persistence\w*|(?:password|acl)_file|log_dest|connection|address|topic",
    "Fluent Bit and Fluentd": r"\[(?:service|input|filter|output|parser)\]|<(?:source|match|filter)|@type|name|match",
    "Caddy": r"reverse_proxy|file_server|encode|handle\w*|respond|tls|basic_?auth|header_up|redir",
    "snmpd": r"agentaddress|r[ow](?:community6?|user)|com2sec|sys(?:location|contact)|createuser|view",
    "OpenLDAP": r"database|suffix|root(?:dn|pw)|moduleload|pidfile|argsfile|syncrepl|base|uri|bind(?:dn|pw)",
}
_SERVERS = [re.compile(each) for each in _KEYWORDS.values()]
_FIRST_WORD = re.compile(r"^[ \t]*+([^\s#;}>]++)(?![ \t]*+[=:])", re.MULTILINE)

_QUOTED = r""""(?:[^"\\\n]|\\.)*+"|'[^'\n]*+'"""
_TOKEN = re.compile(rf"""{_QUOTED}|\$?\{{\$?[\w.:-]++\}}|%\[[^\]\s]*+\]|[^\s"'(),;{{}}]++|[{{}};]""")
_NAME = re.compile(r"""["'$%@#]{0,2}\{?([A-Za-z][\w.:-]{1,100}?)\}?["':]?""")
_ALSO_MARKS = re.compile(r"secure_link_(?:md5|secret)|community|login|bindcredentials?")
_MARKS_NOTHING = re.compile(r"nopass|resetpass|pass|(?:basic|forward)_?auth|cookie")
_OPENS_LOGINS = re.compile(r"basic_?auth|users|credentials")
# Caddy takes a provider's token, and Redis hides a command under a name that nobody can guess.
_THEN_A_NAME_AND_A_SECRET = ("dns", "acme_dns", "rename-command")
# Variables, flags, operators and the words that can stand between a secret's name and its value.
_NO_VALUE = re.compile(
    r"\$(?:[A-Z_\d]++|[a-z\d]++_\w++|host|uri|scheme|args)|\$?\{\$?[\w.:-]++\}|%\[.*|-[a-z]|[=!~*]{1,3}"
    r"|(?i:str|eq|basic|bearer|realm|default|always)|"
)
_ENDS_THE_VALUES = ("if", "unless", "{", "}")
# How many words may follow a name in a remark that is no sentence, and how many are looked at in a statement.
_IN_A_REMARK, _LOOKED_AT = 2, 8


def is_named(name: str) -> bool:
    return bool(_NAMED.search(name))


def is_recognised(text: str) -> bool:
    words = {each.lower() for each in _FIRST_WORD.findall(text)}
    return any(sum(bool(each.fullmatch(word)) for word in words) >= min(max(len(words), 1), 2) for each in _SERVERS)


def hidden_in(_name: str, text: str) -> Iterator[Span]:
    text = re.sub(r"\\ ?\n", lambda found: " " * len(found[0]), text)
    # In nginx, a statement goes on until its semicolon. Elsewhere a semicolon may be a part of a password.
    has_semicolons = bool(re.search(r"\{\s", text) and re.search(r";\s*+\}", text)) or text.count(";\n") > 1
    among_logins = False
    for tokens, is_remark in _statements(text, has_semicolons=has_semicolons):
        words = [each[0] for each in tokens]
        if among_logins and words[0] not in ("default", "}"):
            yield tokens[0].start(), tokens[-1].end()
        yield from _after_names(tokens, is_remark=is_remark)
        yield from (each.span() for each in tokens if is_opaque(each[0]) and not is_an_address(each[0].strip("\"'")))
        if words[0] == "user" and not is_remark:
            yield from (each.span() for each in tokens[2:] if each[0].lstrip("\"'").startswith((">", "<", "#", "!")))
        if words[0] in _THEN_A_NAME_AND_A_SECRET:
            yield from (each.span() for each in tokens[2:] if each[0] != "{" and _is_a_value(each[0], Risk.LIKELY))
        if not is_remark and words[-1] in "{}":
            is_by_a_secret = words[0] == "map" and words[1:] and _risk(words[1], is_first=False)
            among_logins = words[-1] == "{" and bool(is_by_a_secret or _OPENS_LOGINS.fullmatch(words[0]))


def _statements(text: str, *, has_semicolons: bool) -> Iterator[tuple[list[re.Match[str]], bool]]:
    """Each with whether it is a remark, which may be a statement that was switched off."""
    tokens: list[re.Match[str]] = []
    for line in re.finditer(r"[^\n]+", text):
        found = list(_TOKEN.finditer(text, *line.span()))
        while found:
            if found[0][0].startswith("#") and (has_semicolons or not tokens):
                yield [each for each in found if each[0] != ";"], True
                break
            token = found.pop(0)
            stands_alone = not text[token.end() : token.end() + 1].strip()
            tokens += [] if token[0] == ";" else [token]
            if tokens and token[0] in ";{}" and has_semicolons and (stands_alone or token[0] != ";"):
                yield tokens, False
                tokens = []
        if tokens and not has_semicolons:
            yield tokens, False
            tokens = []
    if tokens:
        yield tokens, False


def _risk(word: str, *, is_first: bool) -> Risk:
    if not (found := _NAME.fullmatch(word)) or is_an_address(word) or _MARKS_NOTHING.fullmatch(found[1].lower()):
        return Risk.NONE
    if _ALSO_MARKS.fullmatch(found[1].lower()) and is_first:
        return Risk.CERTAIN
    risk = risk_of(found[1])
    # As a keyword, `key` names a field or a cache's key. As a header or a variable, it is a secret.
    return risk if risk > Risk.POSSIBLE or (not is_first and words_of(found[1])[-1:] == ["key"]) else Risk.NONE


def _after_names(tokens: list[re.Match[str]], *, is_remark: bool) -> Iterator[Span]:
    for place, token in enumerate(tokens):
        name, sign, value = token[0].partition("=")
        if sign and value:
            if _risk(name, is_first=True) and _is_a_value(value, Risk.LIKELY):
                yield token.end() - len(value), token.end()
        elif risk := _risk(name, is_first=place == 0):
            rest = tokens[place + 1 : place + 1 + _LOOKED_AT]
            if is_remark and (rest[_IN_A_REMARK:] or not (is_password(name) or words_of(name)[1:])):
                continue
            end = next((at for at, each in enumerate(rest) if each[0] in _ENDS_THE_VALUES and _is_alone(each)), None)
            values = [each for each in rest[:end] if _is_a_value(each[0], max(risk, Risk.LIKELY))]
            if values and not (is_remark and is_common_word(values[0][0])):
                last = tokens[-1] if end is None and len(rest) == _LOOKED_AT else values[-1]
                yield values[0].start(), _end_of(last if risk is Risk.CERTAIN else values[0])
                if risk is Risk.CERTAIN:
                    return


def _is_alone(token: re.Match[str]) -> bool:
    return not token.string[token.start() - 1].strip()


def _is_a_value(word: str, risk: Risk) -> bool:
    bare = word.strip("\"'")
    is_a_host = risk < Risk.CERTAIN or "://" in bare or bare.rpartition(":")[2].isdecimal()
    return is_secret_at(risk, bare) and not _NO_VALUE.fullmatch(bare) and not (is_a_host and is_an_address(bare))


def _end_of(token: re.Match[str]) -> int:
    """A password without quotes can hold any sign, so it runs to the next space."""
    rest = re.match(r"\S{0,400}", token.string[token.end() : token.end() + 400])
    return token.end() + (len(rest[0].rstrip(";")) if rest and token[0][0] not in "\"'" else 0)
