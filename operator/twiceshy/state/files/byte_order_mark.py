"""Take the byte order mark off a text as it comes in, so that no parser has to know of it."""

MARK = "\ufeff"


def split_mark(text: str) -> tuple[str, str]:
    """Gives the mark, which is empty if the text has none, and the rest."""
    return (MARK, text[1:]) if text.startswith(MARK) else ("", text)
