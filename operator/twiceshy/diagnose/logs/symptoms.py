"""What one line says is wrong. It has one meaning: the first of these that fits, which is the most specific."""

import functools
import re
from dataclasses import dataclass

from twiceshy.api.evidence import CauseKind
from twiceshy.diagnose.logs.features import marks_of


@dataclass(frozen=True)
class Symptom:
    cause: CauseKind
    # True if something that the workload called has failed it.
    is_about_a_call: bool = False
    # True for a timeout that names nobody, which an overloaded workload has too.
    is_vague: bool = False


_STATUS = r"(status( ?code)?|http|code|returned|answered|got|responded( with)?|error)\W{1,3}"
_OVERLOADED = r"overload|queue (is )?full|at capacity|shedding|shed load|(workers?|threads?) (are )?(all )?busy"
_BUSY = (
    rf"{_OVERLOADED}|saturat|backpressure|worker_connections are not enough|max_children|max ?request ?workers"
    r"|rejected ?execution|too many requests|throttl|backlog"
    r"|(queue|lag|consumer)\b.{0,20}\b(grow|back(ing|ed) up|behind|high)"
    r"|(thread|worker) ?pool\b.{0,30}(exhaust|full)|traffic (spike|surge)|(spike|surge) (in|of) (traffic|load)"
)
_RULES = [
    (
        Symptom("DiskFull"),
        r"no space left|enospc|disk (is )?(full|quota)|(out of|insufficient) disk|volume\b.{0,12}(full|filling)",
    ),
    (
        Symptom("Certificate", is_about_a_call=True),
        r"x509|\bpkix\b|\bcert(ificate)?s?\b.{0,40}(expir|verif|not valid|invalid|unknown|untrusted|revoked)"
        r"|(expired|self.signed|bad|untrusted) (\w+ )?cert",
    ),
    # A store that is full or locked says so to its clients.
    (
        Symptom("FailingDependency", is_about_a_call=True),
        r"oom command not allowed|\bmisconf\b|read.?only (replica|transaction)|deadlock (detected|found|victim)"
        r"|lock (wait )?timeout|could not serialize|database system is|statement timeout",
    ),
    (
        Symptom("OutOfMemory"),
        r"out ?of ?memory|memory ?error|cannot allocate|heap space|gc overhead|\boom\b|memory leak",
    ),
    (
        Symptom("RateLimited", is_about_a_call=True),
        rf"^(?!.*(shedding|limiting requests|rejecting))(?=.*({_STATUS}429|429\W{{1,2}}too many|rate.?limit"
        r"|throttling ?exception|quota exceeded|resource.?exhausted|retry.after|slow ?down|throttled by))",
    ),
    (
        Symptom("Credentials", is_about_a_call=True),
        rf"{_STATUS}40[13]\b|unauthori[sz]ed|unauthenticated|forbidden|authentication (failed|required)|access ?denied"
        r"|\b(noauth|wrongpass)\b|(invalid|expired|incorrect|bad) (api.?key|token|credentials?|password)"
        r"|token (has )?expired",
    ),
    # Before a pool that is empty, because one that cannot reach its server is empty too.
    (
        Symptom("FailingDependency", is_about_a_call=True),
        r"connection ?refused|econnrefused|connect\w*\b.{0,80}\b(refused|could not be established)|unreachable"
        r"|no route to host|no such host|unknown ?host|enotfound|eai_again|name or service not known|name resolution"
        r"|could not (resolve|translate)|no (healthy|live) upstream|no instances available|circuit.{0,20}\bopen"
        r"|bad gateway|service unavailable(?!: /)|code = unavailable",
    ),
    (
        Symptom("ConnectionExhaustion"),
        r"too many (clients|connections|open)|connection (slots|limit)|max(imum)? (number of )?(clients|connections)"
        r"|no more connections|(?<!thread )(?<!worker )pool\b.*(exhaust|time[d ]*out|full|limit|not available)"
        r"|(obtain|acquir|get)\w* (a |jdbc )?connection|query_wait_timeout|emfile",
    ),
    # A database that answers with an error gives the same answer to any new pod.
    (
        Symptom("FailingDependency", is_about_a_call=True),
        r"sql ?exception: error:|\bsqlstate\b|\bpq: |psycopg\d?\.errors|\bora-\d{5}|\berror \d{4} \(\w{5}\)",
    ),
    (Symptom("Stuck"), r"\b(stuck|stalled|hung|deadlock\w*|wedged|no progress|not responding)\b|heartbeat"),
    (Symptom("Throttled"), r"cpu.{0,12}throttl|throttl.{0,12}cpu"),
    (Symptom("Saturation"), _BUSY),
    (
        Symptom("FailingDependency", is_about_a_call=True),
        rf"{_STATUS}5\d\d\b|\b5\d\d (internal|gateway|server)|(cannot|could not|failed to|unable to) (connect|reach)"
        r"|upstream|\b(call|request)s? to \S+ (\S+ )?(failed|timed)|\b(calling|vendor|provider|third.party)\b|refused"
        r"|\b(read|connect\w*|socket|i/o|dial|client)\W?timed? ?out|etimedout|time[d ]*out\b.{0,30}waiting for",
    ),
    (
        Symptom("FailingDependency", is_about_a_call=True, is_vague=True),
        r"timed? ?out|deadline exceeded|unavailable|reset by peer|connection reset|econnreset|broken pipe",
    ),
]
_COMPILED = [(symptom, re.compile(pattern)) for symptom, pattern in _RULES]
_IDENTIFIER = re.compile(
    r"\b(?:[a-z]\w*\.){1,12}(?:(?P<thrown>\w*(?:Exception|Error))\b|[A-Z]\w*)|\bthis\.\w+"
    r"|(?<=['\"])[a-z]+[A-Z]\w*(?=['\"])|\[[\w<>-]*thread[\w<>-]*\]"
)


def _spaced(text: str) -> str:
    """The names of exceptions and of alerts are sentences too. Those of loggers, threads and fields say nothing."""
    text = _IDENTIFIER.sub(lambda found: found["thrown"] or "", text)
    return re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z])", " ", text).lower()


@functools.lru_cache(4096)
def symptom_of(line: str) -> Symptom | None:
    text, names_a_host = _spaced(line), bool(marks_of(line).hosts)
    # Whatever else it says, such as the status that it answers with.
    if not names_a_host and re.search(_OVERLOADED, text) and not re.search(r"upstream|vendor|\bcall", text):
        return Symptom("Saturation")
    found = next((symptom for symptom, pattern in _COMPILED if pattern.search(text)), None)
    return Symptom(found.cause, is_about_a_call=True) if found and found.is_vague and names_a_host else found


# A signal is known by its name and by its metrics.
_MEASURES: dict[CauseKind, str] = {
    "ConnectionExhaustion": r"(?<!dis)connections?(\b|_(?!err|fail|refus))|(?<!thread)(?<!thread_)pool|open_fds",
    "OutOfMemory": r"memory|heap|working_set|\brss\b",
    "DiskFull": r"disk|filesystem|volume_stats",
    "Throttled": r"throttl",
    "Saturation": (
        r"saturat|cpu|in.?flight|concurren|busy|queue|backlog|(\b|_)lag|pending|waiting|unacked|messages_ready"
    ),
}


def measured_by(name: str, metrics: list[str]) -> CauseKind | None:
    """What it means when such a signal is too high. Its metrics say more than its name does."""
    if re.search(r"err|fail|5xx", name.lower()):
        return None
    for text in (" ".join(metrics).lower(), name.lower()):
        if found := next((cause for cause, pattern in _MEASURES.items() if re.search(pattern, text)), None):
            return found
    return None
