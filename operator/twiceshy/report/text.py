"""Put values into words. Text from outside can neither move a cursor nor reorder a line."""

from datetime import UTC, datetime, timedelta

# Emoji and several scripts are spelled with these.
_JOINERS = "\N{ZERO WIDTH JOINER}\N{ZERO WIDTH NON-JOINER}"


def visible(text: object) -> str:
    """Exactly this text, with each control character spelled out."""
    return "".join(
        each if each.isprintable() or each in _JOINERS else each.encode("unicode_escape").decode() for each in str(text)
    )


def line(text: object) -> str:
    return visible(" ".join(str(text).split()))


def span(length: timedelta) -> str:
    """In its two largest units."""
    minutes, seconds = divmod(max(0, round(length.total_seconds())), 60)
    hours, minutes = divmod(minutes, 60)
    parts = list(zip((*divmod(hours, 24), minutes, seconds), "dhms", strict=True))
    first = next((place for place, (count, _) in enumerate(parts) if count), 3)
    return "".join(f"{count}{unit}" for count, unit in parts[first : first + 2] if count) or "0s"


def age(moment: datetime) -> str:
    return span(datetime.now(UTC) - moment)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def tally(counts: dict[str, int]) -> str:
    return ", ".join(f"{count} {name}" for name, count in counts.items())


def tone(state: object) -> str:
    """What colour a phase, an outcome or a reading has."""
    tones = {
        "good": ("Resolved", "Verified", "Healthy", "Worked", "Credited", "Good", "Accepted", "ok"),
        "bad": ("Escalated", "Failed", "Relapsed", "Unhealthy", "Blocked", "Rejected", "Bad", "Refused", "error"),
        "wait": ("AwaitingApproval", "Proposed", "Inconclusive", "Overwritten", "Unknown", "Reverting", "warning"),
        "busy": ("Investigating", "Remediating", "Watching", "Executing", "Verifying", "OnTrial"),
    }
    return next((name for name, states in tones.items() if state in states), "plain")
