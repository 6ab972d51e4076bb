"""What a name says about the value under it."""

import enum
import functools
import re


class Risk(enum.IntEnum):
    NONE = 0
    # A secret if it looks random: `STRIPE_KEY`, `signature`.
    POSSIBLE = 1
    # A secret unless it is a number or the like: `tokens`, `REDIS_AUTH`.
    LIKELY = 2
    CERTAIN = 3


# Every name with a risk holds one of these.
STEMS = "pass|pw|secret|cred|token|key|auth|cookie|dsn|salt|pepper|sig|sess|sid|hmac|jwt|psk|pin|otp|pat|code|bearer"
LONGEST = 100

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_PASSWORD = re.compile(r".*pass(?:word|wd|phrase|code)|(?!by|com|sur|tres|over|under|multi).*pass|.*pwd|.{0,6}pw")
_KEY_KINDS = (
    "api|access|private|priv|sign|signing|encrypt|encryption|crypt|crypto|cipher|license|licence|secret|master|account"
    "|app|application|hmac|jwt|aes|fernet|auth|client|consumer|session|shared|subscription|admin|webhook|integration"
    "|unseal|recovery|storage|deploy|ssh|gpg|pgp|functions|write"
)
_OTHER_SECRET = re.compile(rf".*(?:secret|token)|.*(?:{_KEY_KINDS})keys?|credentials?|creds|masterauth|psk|pepper")
_LIKELY = re.compile(r"passwords|tokens|secrets|(?:basic)?auth|authorization|cookies?|dsn|salt")
_POSSIBLE = re.compile(r"keys?|sig|signature|\w{0,3}sess(?:ion)?(?:id)?|sid|hmac|jwt|pin|t?otp|pat|bearer|oauth")
# After a secret's word these still name the secret, as in `secretKeyBase`.
_SAME_THING = re.compile(
    r"keys?|base|b|value|hash|id|string|str|data|old|new|prod|production|staging|dev|test|current|previous|next|raw"
    r"|plain|text|hex|enc|encoded|encrypted|json|pem|primary|secondary|confirm|confirmation|v"
)
# And these name something about it, as in `TOKEN_TTL`.
_ABOUT = re.compile(
    r"names?|namespace|files?|filename|path|dir|directory|location|ur[il]|endpoint|host|port|server|service|arn|ttl|age"
    r"|timeout|expir\w+|lifetime|validity|interval|seconds|ms|minutes|hours|days|length|len|size|count|limit|per|policy"
    r"|enabled?|disabled?|required|type|mode|method|provider|algorithm|alg|format|encoder|encoding|header|prefix|field"
    r"|param|stdin|user|username|issuer|audience|scope|domain|version|regex|pattern|rotation|reset|error|exception"
    r"|authentication|command|cmd|env|source|store|backend|strategy|helper|manager"
)
_NOT_ONE_ITSELF = re.compile(
    r"\b(?:existing|ref|pull secrets?|(?:tls|cert|certificate) secret|(?:proxy|fastcgi|uwsgi|grpc) pass"
    r"|(?:cache|partition|sort|idempotency|public|pub|dedup|group|shard|object|topology|label|foreign|lock) key"
    r"|(?:page|continuation|continue|next|cancellation) token)\b"
)
_SWITCH_OR_AMOUNT = re.compile(
    r"(?:use|enable|disable|require(?! pass$)|allow|skip|no|ask|is|has|rotate|renew) "
    r"|reset password$|.*\b(?:max|min|num|total) "
)


def words_of(name: str) -> list[str]:
    """`dbPassword`, `DB_PASSWORD` and `--db-password2` all give db and password."""
    return [word.lower() for word in _WORD.findall(name[-LONGEST:])]


def is_password(name: str) -> bool:
    return any(_PASSWORD.fullmatch(word) for word in words_of(name)[-1:])


def risk_of(name: str) -> Risk:
    return _risk_of(name[-LONGEST:])


@functools.lru_cache(4096)
def _risk_of(name: str) -> Risk:
    words = words_of(name)
    phrase = " ".join(words)
    if _NOT_ONE_ITSELF.search(phrase):
        return Risk.NONE
    risk = max((_risk_at(words, place) for place in range(len(words))), default=Risk.NONE)
    return min(risk, Risk.POSSIBLE) if _SWITCH_OR_AMOUNT.match(phrase) else risk


def _risk_at(words: list[str], place: int) -> Risk:
    word = words[place]
    kind_of_key = words[place - 1] + word if place and word in ("key", "keys") else word
    if _PASSWORD.fullmatch(word) or _OTHER_SECRET.fullmatch(kind_of_key):
        risk = Risk.CERTAIN
    elif _LIKELY.fullmatch(word):
        risk = Risk.LIKELY
    elif _POSSIBLE.fullmatch(word):
        risk = Risk.POSSIBLE
    else:
        return Risk.NONE
    rest = [each for each in words[place + 1 :] if not _SAME_THING.fullmatch(each)]
    if not rest:
        return risk
    if _ABOUT.fullmatch(rest[-1]) or "per" in rest or risk is Risk.POSSIBLE:
        return Risk.NONE
    # `DB_PASSWORD_REPLICA` is one, and `TOKEN_BUCKET` seldom is.
    return Risk.LIKELY if word.endswith(("password", "passwd")) else Risk.POSSIBLE
