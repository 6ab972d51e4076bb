"""Addresses that came with an alert, and that people are to follow."""

import re
from urllib.parse import quote

from twiceshy.masking import mask_lines

_LONGEST = 2048
_WEB_ADDRESS = re.compile(r"https?://[A-Za-z0-9][-A-Za-z0-9.]*(:\d{1,5})?([/?#]\S*)?")


def safe_link(text: str | None) -> str | None:
    """None unless it is a plain web address with no secret in it. No sign that is left means anything to a chat."""
    if not text or len(text) > _LONGEST or not _WEB_ADDRESS.fullmatch(text := text.strip()) or mask_lines(text) != text:
        return None
    quoted = quote(text, safe="/:?#=&%+,;", errors="replace")
    return quoted if len(quoted) <= _LONGEST else None
