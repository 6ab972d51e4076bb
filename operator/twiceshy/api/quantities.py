"""Kubernetes quantities such as `512Mi` and `250m`. The client's parser would pull I/O into the pure layers."""

from decimal import Decimal

_BINARY = {f"{prefix}i": Decimal(1024) ** power for power, prefix in enumerate("KMGTPE", 1)}
_DECIMAL = {prefix: Decimal(1000) ** power for power, prefix in enumerate("num kMGTPE", -3) if prefix != " "}


def parse_quantity(text: str) -> Decimal:
    for suffix, factor in (_BINARY | _DECIMAL).items():
        if text.endswith(suffix):
            return Decimal(text.removesuffix(suffix)) * factor
    return Decimal(text)


def format_quantity(amount: Decimal, *, binary: bool) -> str:
    """In the canonical form that the API server stores, so that what we wrote compares equal."""
    units = _BINARY if binary else {suffix: factor for suffix, factor in _DECIMAL.items() if factor > 1}
    for suffix, factor in reversed(units.items()):
        if amount >= factor and amount % factor == 0:
            return f"{int(amount / factor)}{suffix}"
    if amount % 1:
        return f"{int(amount * 1000)}m"
    return format_quantity(amount, binary=False) if binary else str(int(amount))
