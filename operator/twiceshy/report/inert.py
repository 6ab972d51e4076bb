"""Keep text from outside from acting in a chat. Chats differ in how they escape, so look-alikes stand in."""

import re

_AT, _LESS = "\N{FULLWIDTH COMMERCIAL AT}", "\N{FULLWIDTH LESS-THAN SIGN}"
_MENTION = re.compile(r"(?<![\w.+-])@(?=\w)|@(?=(?:everyone|here|channel|all)\b)", re.IGNORECASE)
_SLACK_MARKUP = re.compile(r"<(?=[@#!]|\w+:)")
_IN_PROSE = str.maketrans({"<": _LESS, "`": "'", "\\": "\N{SET MINUS}"})


def as_a_value(text: str) -> str:
    """It can be copied. Only what would be a mention or a disguised link is changed."""
    return re.sub(r"\](?=[(\[])", "] ", _MENTION.sub(_AT, _SLACK_MARKUP.sub(_LESS, text)))


def inert(text: object) -> str:
    """On one line, and with no tag or web address either. Names and host names stay as they are."""
    plain = as_a_value(" ".join(str(text).split())).translate(_IN_PROSE)
    return re.sub(r"(?i)(?:(?<=http)|(?<=https)):(?=//)", "\N{RATIO}", plain)
