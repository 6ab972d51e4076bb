"""Tell a list of steps from a list that tells a story, hands out work or only names things."""

import re

from twiceshy.archive.headings import plain_label

COMMAND = re.compile(
    r"(add|apply|back up|check|clear|confirm|connect|copy|cordon|create|delete|disable|drain|drop|enable|evict|export"
    r"|fail over|find|flush|import|inspect|install|log in|notify|pause|promote|rebuild|recover|recreate|remove|renew"
    r"|repair|replace|reset|restart|restore|resume|revoke|roll back|rotate|run|scale|set|shut down|start|stop|switch"
    r"|take|update|upgrade|validate|verify|wait) (?!(time|date|at|of)\b)"
)
ITEM = re.compile(r"[ \t]*(?:[-*+•◦▪]|\d+[.)])[ \t]+(?=\S)")
_TASK = re.compile(r"\[[ xX]\] ")
_OTHER_COMMAND = re.compile(
    r"(ask|call|click|do not|don t|edit|ensure|escalate|execute|get|go to|increase|kill|look|make sure|never|open|page"
    r"|reduce|reload|ssh|tell|try|use|watch|kubectl|helm|sudo|systemctl|docker|curl) "
    # No list of verbs is whole, but few other words come first and straight before an object.
    r"|(?!(about|after|all|and|at|before|both|but|by|during|for|from|half|if|in|of|on|only|to|when|with"
    r"|\w+ing|\w+[^s]s) )"
    r"\w+ (the|an?|all|any|each|every|it|its|them|your)\b"
)
_LEAD_IN = re.compile(
    r"(?:if|when|once|after|before|on|in|for)\b[^,:]{0,200}[,:] |(?:first|then|next|finally),? ", re.IGNORECASE
)
_TIME = re.compile(r"\W*(?:\w+,? ){0,2}(?:\d{1,2}[:.h]\d\d|\d{1,2} ?[ap]m\b|\d{4}-\d\d-\d\d|T ?\+ ?\d)", re.IGNORECASE)
_PAST = re.compile(
    r"\b(\w+[^\We]ed|was|were|had|did|began|broke|came|fell|found|froze|got|lost|made|ran|saw|sent|took|went|rebuilt)\b"
)
_OWNED = re.compile(r"\b(owner|assignee|due)\W{0,2}:|\(@\w", re.IGNORECASE)
_STORY = re.compile(r"time ?line|chronolog|sequence of events|what happened|\b(history|change ?log)$|^(events|log)$")
_ACTION_ITEMS = re.compile(r"action (item|point)|follow ?up|^(to ?dos?|ais?)$|remediation (item|task)")
_WORK = re.compile(r"\b(actions?|tasks?|to ?dos?)\b")
_INCIDENT = re.compile("incident|outage")


def items_in(lines: list[str]) -> list[str]:
    """The first line of each item, at any depth."""
    return [line[found.end() :] for line in lines if (found := ITEM.match(line))]


def _is_a_command(item: str) -> bool:
    words = plain_label(_LEAD_IN.sub("", item, count=1) if _LEAD_IN.match(item) else item) + " "
    # In "Restart failed" and "Paged the team", nobody is told to do anything.
    is_past = any(_PAST.fullmatch(word) for word in words.split()[: 1 if words.count(" ") > 2 else 2])
    return not is_past and bool(COMMAND.match(words) or _OTHER_COMMAND.match(words) or re.match(r"`[^`]+ ", item))


def _is_an_event(item: str) -> bool:
    item = _TASK.sub("", item, count=1)
    if _is_a_command(item):
        return bool(_TIME.match(item)) and not item.lstrip("*_`")[0].isalpha()
    return bool(_TIME.match(item) or _PAST.search(" ".join(plain_label(item).split()[:4])))


def tell_a_story(items: list[str]) -> bool:
    return sum(map(_is_an_event, items)) >= max(2, len(items) / 2)


def are_steps(items: list[str]) -> bool:
    if len(items) < 2 or tell_a_story(items) or any(map(_OWNED.search, items)):
        return False
    return sum(bool(_TASK.match(each)) or _is_a_command(each) for each in items) >= min(2, len(items) / 2)


def heads_a_story(label: str) -> bool:
    return bool(_STORY.search(plain_label(label)))


def heads_action_items(label: str, *, after_an_incident: bool = False) -> bool:
    """In a runbook, "Actions" and "Tasks" head its steps."""
    name = plain_label(label)
    return bool(_ACTION_ITEMS.search(name) or (after_an_incident and _WORK.search(name)))


def names_an_incident(name: str) -> bool:
    return bool(_INCIDENT.search(plain_label(name)))
