"""Stack traces: which lines belong to one, and the little of it that tells one fault from another."""

import re

# A frame, or what stands between frames, in Java, Python, Go, Node.js, Ruby, PHP and .NET.
_FRAME = re.compile(
    r"\s+\S|\s*$|goroutine \d+ \[|created by |[\w./*()\[\]-]+\(.*\)$|\[signal |#\d+ |Stack trace:|\}$"
    r"|During handling of the above|The above exception was|exit status \d"
)
_LONGEST_READ = 600
PYTHON = "Traceback (most recent call last):"
_NAME = r"(?:[\w$]+[.:]{1,2})*[A-Z][\w$]*(?:Error|Exception|Throwable|Timeout|Fault)[\w$]*"
_THROWN = re.compile(
    rf"(?:Caused by: |\s*---> |Exception in thread \S+ |Unhandled exception\. )?((?:{_NAME}|Error)(?::.*| \(.*)?)$"
)
_CAUSE = re.compile(r"\s*(?:Caused by: |---> |\[cause\]: )(.*)")


def continues(line: str, lines: list[str]) -> bool:
    """Whether it belongs to the entry that has these lines so far."""
    if line.startswith(PYTHON):
        # An uncaught exception follows whatever was logged last.
        is_logged = _is_a_logged_problem(lines[0]) and not lines[0].startswith("{")
        return is_logged or any(each.startswith(PYTHON) for each in lines)
    if _CAUSE.match(line) or _FRAME.match(line):
        return True
    # Python names the exception after its frames, and Java just after the message that was logged with it.
    if lines[-1].startswith("  ") and any(each.startswith((PYTHON, '  File "')) for each in lines[-4:]):
        return bool(re.match(r"[\w.]+(:|$)", line))
    return (
        len(lines) == 1
        and bool(_THROWN.match(line[:_LONGEST_READ]))
        and line[0].islower()
        and _is_a_logged_problem(lines[0])
    )


def _is_a_logged_problem(line: str) -> bool:
    return bool(re.search(r"\b(ERROR|WARN(ING)?|SEVERE|FATAL)\b", line[:120]))


def gist(lines: list[str]) -> str:
    """What was logged, the exception, and the first thing that went wrong."""
    head, *rest = lines
    if any(each.startswith(PYTHON) for each in lines):
        # The last to be raised comes last.
        thrown = [line for before, line in zip(lines, rest, strict=False) if before[:2] == "  " and line[:1].isalpha()]
        thrown = [each for each in reversed(thrown) if not each.startswith(PYTHON)]
    else:
        found = (_CAUSE.match(each) or _THROWN.match(each.strip()[:_LONGEST_READ]) for each in rest)
        thrown = [each[1] for each in found if each]
    # .NET's console logger has its message on the next line.
    message = [
        each.strip() for each in rest[:1] if thrown[:1] != [each.strip()] and re.match(r" {4,}(?!at |File )\w", each)
    ]
    parts = [*([] if head.startswith(PYTHON) else [head]), *message, *thrown[:1]]
    cause = [f"caused by {each}" for each in thrown[1:][-1:] if each not in thrown[0]]
    return ": ".join([*parts, *cause]) or head


def gist_of_a_trace(text: str) -> str:
    return gist(text.strip().split("\n"))
