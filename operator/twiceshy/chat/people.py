"""Which Kubernetes user each Slack user acts as."""

import re


def people_in(text: str) -> dict[str, str]:
    """Of entries such as U024BE7LH=dana. Raises ValueError."""
    people: dict[str, str] = {}
    for entry in filter(None, (each.strip() for each in re.split(r"[,\n]|\s+(?=\w+=)", text))):
        slack_id, _, user = (each.strip() for each in entry.partition("="))
        if not re.fullmatch(r"[UW][A-Z0-9]{2,}", slack_id) or not user or not user.isprintable():
            raise ValueError(f"{entry!r} is not a Slack member ID and a Kubernetes user, such as U024BE7LH=dana")
        if user.startswith("system:"):
            raise ValueError(f"{user} is no person, so nobody can act as it")
        if people.setdefault(slack_id, user) != user:
            raise ValueError(f"{slack_id} is given two users")
    return people
