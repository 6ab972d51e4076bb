"""The forms that ask why."""

from twiceshy.api.base import Json
from twiceshy.api.remediation import Remediation
from twiceshy.chat import blocks
from twiceshy.chat.offer import Offer
from twiceshy.oncall.decisions import MAX_REASON

# The value of the choice to propose nothing else. No action's name has a space.
STOP = "stop here"
SPANS = {"1h": "1 hour", "4h": "4 hours", "24h": "1 day", "168h": "7 days"}
_MOST_CHOICES = 99


def for_a_rejection(offer: Offer, plan: Remediation) -> Json:
    others = [
        blocks.option(each.action + " (ruled out now)" * (not each.rank), each.action)
        for each in plan.spec.alternatives[:_MOST_CHOICES]
    ]
    choices = [*others, blocks.option("Nothing: leave it to me", STOP)]
    instead = _field("choice", "Propose instead", _select(choices, "Whatever ranks next"), optional=True)
    fields = [_why("Why not? The next responder will read this."), *([] if plan.spec.reverts else [instead])]
    return _form("reject", "Reject", offer, f"{plan.spec.action} on {plan.spec.target}", fields)


def for_expected_errors(offer: Offer) -> Json:
    spans = _select([blocks.option(label, span) for span, label in SPANS.items()], "Choose one")
    effect = "This closes the Incident. For that long, twiceshy proposes nothing and pages nobody for these errors."
    return _form("expected", "Expect", offer, effect, [_why("Why?"), _field("choice", "For how long?", spans)])


def for_closing(offer: Offer) -> Json:
    return _form("close", "Close it", offer, "This goes into the postmortem.", [_why("What happened?")])


def answers_in(view: Json) -> tuple[str, str | None]:
    """The text, and the choice."""
    values = view["state"]["values"]
    chosen = values.get("choice", {}).get("choice", {}).get("selected_option")
    return values["why"]["why"].get("value") or "", chosen and chosen["value"]


def _form(action: str, verb: str, offer: Offer, lead: str, fields: list[Json]) -> Json:
    return {
        "type": "modal",
        "callback_id": action,
        "private_metadata": offer.model_dump_json(exclude_none=True),
        "title": blocks.plain(offer.incident, 24),
        "submit": blocks.plain(verb, 24),
        "close": blocks.plain("Cancel", 24),
        "blocks": [blocks.section(lead), *fields],
    }


def _field(name: str, label: str, element: Json, *, optional: bool = False) -> Json:
    parts = {"block_id": name, "label": blocks.plain(label, 200), "optional": optional}
    return {"type": "input", "element": element | {"action_id": name}, **parts}


def _why(label: str) -> Json:
    return _field("why", label, {"type": "plain_text_input", "multiline": True, "max_length": MAX_REASON})


def _select(options: list[Json], placeholder: str) -> Json:
    return {"type": "static_select", "options": options, "placeholder": blocks.plain(placeholder, 150)}
