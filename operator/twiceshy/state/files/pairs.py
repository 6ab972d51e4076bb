"""Secrets in files of names and values: INI, TOML, properties, and YAML or JSON as far as single lines tell."""

import re
from collections.abc import Iterator

from twiceshy.masking import is_secret_by_name
from twiceshy.masking.doubts import describes, holds_a_random_string, is_an_address
from twiceshy.masking.names import Risk, risk_of, words_of
from twiceshy.masking.values import Span, is_quantity

_SECTION = re.compile(r"[ \t]*+\[{1,2}([^\]\n]{1,200}+)\]{1,2}[ \t]*+(?:[#;].*)?")
_QUOTED = r""""(?:[^"\\]|\\.)*+"|'[^']*+'"""
_PAIR = re.compile(
    r"""(?P<indent>[ \t]*+)(?P<comment>[#;]++[ \t]*+)?(?P<item>-[ \t]++)?"""
    r"""(?:(?:export )?["']?(?P<name>[\w.@/*$\[\]-]{1,200}+)["']?[ \t]*+(?P<sign>=|:(?=[\s"]|$))[ \t]*+)?"""
    rf"""(?P<value>(?:{_QUOTED})(?=[\s,;}}\]]|$)|.*)"""
)
_FITS = re.compile(r"[ \t]*+(?:[\w.*/@-]++[ \t]*+(?:=|:(?:\s|$))|- |\[[\w\" .:-]++\]|!include)")
_REMARK = re.compile(r"[ \t]++#.*|[\s,]++$")
_ITEM = re.compile(rf"""{_QUOTED}|[^\s,\[\]"']++""")
_IN_BRACES = re.compile(rf"""[{{,][ \t]*+["']?([\w.-]++)["']?[ \t]*+[:=][ \t]*+({_QUOTED}|[^\s,{{}}\[\]]++)""")
# What stands under these is a user with a password, or a secret, whatever its own name.
_OF_USERS = re.compile(r"users|userlist|logins|accounts|realm")
_OF_SECRETS = re.compile(r"passwords|tokens|secrets|credentials|creds|(?:api|access|auth)keys|communities")
_A_SETTING = re.compile(r"default|allow|auto|max|min|enabled?|disabled?|user(?:name)?|roles?|groups?|email|type|id")
# These hold a secret, but masking leaves them alone, since they are also everyday words.
_MORE_SECRETS = re.compile(r"community|bindcredentials?|authkey|privkey|pin")
_LOGIN = re.compile(r"[\w.@-]++[:=](?!//)\S")
_PAIR_OF_WORDS = re.compile(r'"[^"\s]++"[ \t]++"[^"]++"')


def _last_word(name: str) -> str:
    words = words_of(name) or [""]
    return "".join(words[-2:]) if words[-1] == "keys" else words[-1]


def is_secret(file: str, path: list[str], value: str) -> bool:
    """Of the value at this path. An item of a list has its number for a name."""
    names = [file.partition(".")[0], *path]
    is_item, name, parent = names[-1].isdecimal(), names[-1], _last_word(names[-2])
    if not value or value in ("|", ">", "|-", ">-", "[", "{", "[]", "{}"):
        return False
    if is_item and len(names) > 2:
        is_listed = risk_of(names[-2]) > Risk.POSSIBLE or _OF_SECRETS.fullmatch(parent)
        return bool(is_listed or (_OF_USERS.fullmatch(parent) and _LOGIN.match(value)))
    own, is_a_setting = _last_word(name), is_quantity(value) and not (value.isdecimal() and len(value) > 3)
    if is_secret_by_name(name, value) or (_MORE_SECRETS.fullmatch(own) and not is_a_setting):
        return True
    if (_OF_USERS.fullmatch(own) or own in ("user", "login")) and _LOGIN.match(value):
        return not is_a_setting and not value.replace(":", "").isdecimal()
    is_described = describes(name) or any(map(_A_SETTING.fullmatch, words_of(name))) or is_an_address(value)
    return bool(_OF_USERS.fullmatch(parent) or _OF_SECRETS.fullmatch(parent)) and not (is_a_setting or is_described)


def is_recognised(text: str) -> bool:
    lines = [each for each in text.split("\n") if each.strip()[:1] not in "#;"]
    return sum(bool(_FITS.match(each)) for each in lines) * 4 >= len(lines) * 3


def hidden_in_value(name: str, text: str) -> list[Span]:
    """Of a single line, which is a setting and no file."""
    value = text.strip()
    is_hidden = is_secret("", name.split("."), value) or _PAIR_OF_WORDS.fullmatch(value)
    return [(0, len(text))] if is_hidden else []


def hidden_in(name: str, text: str, *, also_random: bool = True) -> Iterator[Span]:
    # The section, and then the name of each enclosing line with how far that is indented.
    above: list[tuple[int, str]] = []
    continues = False
    for line in re.finditer(r"[^\n]*\S[^\n]*", text):
        if continues:
            yield line.span()
            continues = line[0].rstrip().endswith("\\")
        elif (section := _SECTION.fullmatch(line[0])) and '", ' not in section[1]:
            above = [(-1, section[1].strip(' "'))]
        elif pair := _PAIR.match(text, *line.span()):
            spans = list(_in_line(name, pair, above, also_random=also_random))
            continues = bool(spans) and line[0].rstrip().endswith("\\")
            yield from spans


def _in_line(file: str, pair: re.Match[str], above: list[tuple[int, str]], *, also_random: bool) -> Iterator[Span]:
    # YAML lets a list's items stand as far left as its name.
    depth, value = len(pair["indent"]) + len(pair["item"] or ""), _REMARK.sub("", pair["value"])
    if pair["comment"] and not pair["name"]:
        return
    while not pair["comment"] and above and above[-1][0] >= depth:
        above.pop()
    path = [part for _, name in above for part in name.split(".")]
    path += [*(["0"] if pair["item"] or not pair["name"] else []), *(pair["name"].split(".") if pair["name"] else [])]
    if pair["comment"] and " " in value.strip("\"'"):
        return
    if pair["name"] and not pair["comment"]:
        above.append((depth, pair["name"]))
    start = pair.start("value")
    if value.startswith("["):
        items = (each for each in _ITEM.finditer(value) if is_secret(file, [*path, "0"], each[0].strip("\"'")))
        yield from (_inside(start + each.start(), each[0]) for each in items)
    elif value.startswith("{"):
        if value.strip("{} ") and is_secret(file, [*path, "anyone"], "any"):
            yield start, start + len(value)
        inner = (each for each in _IN_BRACES.finditer(value) if is_secret(file, [*path, each[1]], each[2].strip("\"'")))
        yield from (_inside(start + each.start(2), each[2]) for each in inner)
    elif value.strip("]}") and _is_hidden(file, path, pair, value, also_random=also_random):
        # In an INI file or in properties, what looks like a remark may be a part of the password.
        is_bare = pair["sign"] == "=" and not value.startswith(("'", '"'))
        yield _inside(start, pair["value"].rstrip() if is_bare else value)


def _is_hidden(file: str, path: list[str], pair: re.Match[str], value: str, *, also_random: bool) -> bool:
    bare = value.strip("\"'")
    if pair["value"].startswith(('"""', "'''")) or (pair["sign"] == ":" and value.startswith(("&", "*", "!"))):
        return False
    is_random = also_random and pair["sign"] == "=" and " " not in bare and holds_a_random_string(path[-1], bare)
    return is_random or is_secret(file, path, bare)


def _inside(start: int, value: str) -> Span:
    """Without its quotes, so that the file still reads as what it is."""
    is_quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "\"'"
    return start + is_quoted, start + len(value) - is_quoted
