"""Find what must not reach Git."""

from twiceshy.api.base import Json
from twiceshy.masking import looks_secret, mask, mask_known
from twiceshy.masking.doubts import holds_a_random_string
from twiceshy.state.diffs import is_free_text, leaves
from twiceshy.state.files.formats import hidden_in


def secret_in(patch: Json, wanted: Json, known: list[str], *, is_undo: bool) -> str | None:
    """The name of a field of the patch that holds one. `wanted` is the whole object once it is patched.

    An undo brings back values that nobody has read, since its diff hides the doubtful ones.
    """
    whole = dict(leaves(wanted))
    for path, value in leaves(patch):
        if not value:
            continue
        if "httpHeaders" in path:
            return "httpHeaders"
        if path[0] == "data" and hidden_in(path[-1], value):
            return path[-1]
        if is_free_text(path) or path[0] == "data":
            # The program tells which of its arguments is a password.
            program = whole.get((*path[:-1], "command"), "") if path[-1] == "args" else ""
            is_doubtful = is_undo and "annotations" not in path and holds_a_random_string(path[-1], value)
            if is_doubtful or looks_secret(path[-1], f"{program} {value}".strip()) or mask_known(value, known) != value:
                return path[-1]
        elif mask(value) != value:
            return path[-1]
    return None
