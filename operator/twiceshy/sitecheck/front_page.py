"""Judge the answer to the address that was given."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from yarl import URL

from twiceshy.sitecheck.fetching import Answer
from twiceshy.sitecheck.result import Finding

SLOW_SECONDS = 2
_RENEW_WITHIN = timedelta(days=14)
_MANY_REDIRECTS = 3


def shown(url: URL) -> str:
    return str(url.with_user(None) if url.absolute else url)


def fault_of(answer: Answer) -> str | None:
    """To follow the address with no colon, or masking would take what follows `/password:` for one."""
    return answer.problem or (f"answers {answer.status}" if (answer.status or 0) >= 400 else None)


def slowness(answer: Answer, name: str) -> Iterator[Finding]:
    if answer.is_stalled:
        yield Finding(level="warning", check="latency", message=f"{name} answered, but did not finish loading in time")
    elif answer.seconds > SLOW_SECONDS:
        yield Finding(level="warning", check="latency", message=f"{name} took {answer.seconds:.1f}s to answer")


def judge(asked: URL, answer: Answer, now: datetime) -> Iterator[Finding]:
    page = shown(answer.url)
    if fault := fault_of(answer):
        check = "certificate" if "certificate" in fault else "status"
        yield Finding.model_validate({"level": "error", "check": check, "message": f"{page} {fault}"})
    schemes = [asked.scheme, *(url.scheme for _, url in answer.redirects)]
    if "https" in schemes and "http" in schemes[schemes.index("https") :]:
        yield Finding(level="error", check="redirects", message=f"{shown(asked)} redirects from HTTPS to plain HTTP")
    if answer.problem:
        return
    if len(answer.redirects) > _MANY_REDIRECTS:
        yield Finding(level="warning", check="redirects", message=f"{len(answer.redirects)} redirects lead to {page}")
    yield from slowness(answer, page)
    if answer.url.scheme == "http":
        yield Finding(level="warning", check="certificate", message=f"{page} is served without TLS")
    if answer.expires_at and answer.expires_at - now < _RENEW_WITHIN:
        message = f"the certificate of {answer.url.host} expires on {answer.expires_at:%Y-%m-%d %H:%M} UTC"
        yield Finding(level="warning", check="certificate", message=message)
    if not fault and (lacking := _lacking_headers(answer)):
        yield Finding(level="warning", check="headers", message=f"{page} lacks {', '.join(lacking)}")


def _lacking_headers(answer: Answer) -> list[str]:
    headers, is_page = answer.headers, answer.html is not None
    policy = headers.get("content-security-policy", "")
    present = {
        "Strict-Transport-Security": answer.url.scheme == "http" or "strict-transport-security" in headers,
        "X-Content-Type-Options: nosniff": "nosniff" in headers.get("x-content-type-options", "").lower(),
        "Content-Security-Policy": not is_page or policy,
        "X-Frame-Options or frame-ancestors": not is_page
        or "x-frame-options" in headers
        or "frame-ancestors" in policy,
        "Referrer-Policy": not is_page or "referrer-policy" in headers,
    }
    return [name for name, is_there in present.items() if not is_there]
