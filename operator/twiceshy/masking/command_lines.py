"""Secrets that only their place in a command line or a statement marks."""

import functools
import re
from collections.abc import Iterator

from twiceshy.masking.values import NOTHING, Span, end_of, is_common_word, secret_at

_GAP = r"""(?:["']?,? {1,80}+(?:\\\n\s{0,80}+)?|["'],)"""
_ARGUMENT = r"[^\s-]\S{0,200}+ {1,8}+"
_USER = r"""["']?[^\s:"']{0,128}+:"""
_COOKIES = r"""(?=["']?[\w.-]{1,80}+=[^$<{])"""


def _flag(names: str) -> str:
    return rf"""(?<=[\s"'])(?:{names})(?:{_GAP}|=|(?<=\W-\w))(?!["']?-)"""


# For each family of programs, what comes just before a secret among its arguments.
_LEADS = {
    r"curl|etcdctl": _flag("-[sSLkfiv]{0,5}[uU]|--(?:proxy-)?user") + rf"{_USER}|{_flag('-b')}{_COOKIES}",
    r"https?": _flag("-a") + _USER,
    r"mysql[a-z]{0,8}|mariadb(?:-[a-z]{1,8})?|7za?": r"""(?<=[\s"'])-p(?![\s,]|["'][\s,\]]|\d{2,5}:\d)""",
    r"(?:redis|valkey|keydb)-(?:cli|benchmark)": _flag("-a") + rf"| (?i:auth) (?:{_ARGUMENT}(?=[^\s-]))?",
    r"sshpass": r"(?<=sshpass)" + _GAP + r"""["']?-p""" + _GAP + "?",
    r"(?:docker|podman|buildah|skopeo|nerdctl|oras|crane|registry|az|acr|oc|cf|fly) login": _flag("-p"),
    r"mongo(?:sh|dump|restore|export|import|stat|top)?|cqlsh|rabbitmqadmin|beeline": _flag("-p") + r"(?!\d{2,5}:\d)",
    r"sqlcmd|bcp|mosquitto_[ps]ub|ipmitool|(?:un)?zip": _flag("-P"),
    r"ldap(?:search|add|modify|delete|whoami|passwd)": _flag("-w"),
    r"openssl": r" -(?:k|K|hmac) ",
    r"smbclient": _flag("-U") + r"""["']?[^\s%]{1,128}+%""",
    r"htpasswd": rf" -[a-zA-Z]{{0,4}}b[a-zA-Z]{{0,4}} (?:{_ARGUMENT}){{1,3}}(?=[^\s>#-])",
    r"rabbitmqctl": rf" (?:add_user|change_password|authenticate_user) {_ARGUMENT}",
    r"vault (?:login|operator unseal)": r"(?:(?<=login)|(?<=unseal)) (?=[\w.+/-]{0,40}?\d)(?!-)",
    r"mc alias set": rf"(?<=alias set) (?:{_ARGUMENT}){{3}}",
    r"sqlplus|rman|(?:exp|imp)dp|sqlldr": r""" ["']?(?:userid=)?\w{1,64}+/(?=[^\s@]{1,128}+(?!@))""",
    r"create secret": r"""--from-literal[= ]["']?(?!(?i:[\w.-]{0,40}(?:user(?:name)?|host|port|database|ur[il]))=)"""
    r"[\w.-]{1,253}+=",
}
_PROGRAM = re.compile(rf"""\b(?:{"|".join(_LEADS)})(?:\.exe)?(?=[ "'])""")
# Quicker to look for than the programs.
_MAY_BE_A_COMMAND = re.compile(r"""-(?<=[\s"']-)[\w-]|-cli|ctl |vault |mc alias|sql[pl]|rman |pdp """)
_ARGUMENTS = re.compile(r"""["']?(?:[^\n|;&`"'\\]++|"[^"\n]*+"|'[^'\n]*+'|\\\n|&(?!&)|["'\\])*+""")

# These need no program before them. Each is tried only on text that holds its word.
_STATEMENTS = {
    "identified": re.compile(r"identified (?:with \S{1,60} )?(?:by|as) (?:password |values )?(?=[\"'`\\]|\S{1,80} ?;)"),
    "password for": re.compile(r"set password for \S{1,200} ?= ?(?:password\()?"),
    "password-stdin": re.compile(r"(?:echo|printf) (?:-n )?(?=[^\s|]{1,200}+ ?\|[^|\n]{0,200}--password-stdin)"),
    ":5432:": re.compile(r":5432:[\w*-]{1,64}+:[\w*.-]{1,64}+:"),  # .pgpass
    "chpasswd": re.compile(r"""echo ["']?[\w.-]{1,64}+:(?=[^\s|]{1,200}+ ?\| ?(?:sudo )?chpasswd)"""),
}


def find(text: str, lower: str) -> Iterator[Span]:
    # How far each family's arguments were read, since one program can run another.
    read: dict[re.Pattern[str], int] = {}
    for program in _PROGRAM.finditer(text) if _MAY_BE_A_COMMAND.search(text) else ():
        yield NOTHING
        lead, end = _lead_of(program[0].removesuffix(".exe")), program.end()
        if end > read.get(lead, 0):
            read[lead] = end_of(_ARGUMENTS, text, end)
            yield from _after_each(lead, text, text, end, read[lead])
    for word, lead in _STATEMENTS.items():
        if word in lower:
            yield from _after_each(lead, text, lower, 0, len(text))


@functools.lru_cache(256)
def _lead_of(program: str) -> re.Pattern[str]:
    return next(re.compile(lead) for programs, lead in _LEADS.items() if re.fullmatch(programs, program))


def _after_each(lead: re.Pattern[str], text: str, searched: str, at: int, end: int) -> Iterator[Span]:
    while found := lead.search(searched, at, end):
        at = found.end()
        start, at = secret_at(text, at) or (at, at)
        yield NOTHING if is_common_word(text[start:at]) else (start, at)
