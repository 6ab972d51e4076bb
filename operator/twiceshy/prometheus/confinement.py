"""Keep a query to the series of one namespace."""

from typing import Any

import promql_parser


def escape(query: str, namespace: str, labels: tuple[str, ...]) -> str | None:
    """Why a filled-in query could read beyond the namespace. With no labels, nothing is confined.

    It refuses, and adds no matcher: a query made empty unawares would pass as healthy under `noData: Healthy`.
    """
    loose: list[str] = []

    def visit(node: Any) -> None:
        selector = getattr(node, "vector_selector", node)
        if not isinstance(selector, promql_parser.VectorSelector):
            return
        pinned = any(
            each.name in labels and each.op == promql_parser.MatchOp.Equal and each.value == namespace
            for each in selector.matchers.matchers
        )
        if not pinned or selector.matchers.or_matchers:
            loose.append(selector.name or "a selector")

    if not labels:
        return None
    try:
        promql_parser.walk(promql_parser.parse(query), visit, lambda _: None)
    except ValueError as error:
        return f"it is not PromQL ({error})"
    return f'queries are confined to their namespace; give {loose[0]} {labels[0]}="$namespace"' if loose else None
