"""Keep a query to the series of one namespace."""

import promql_parser

from twiceshy.clients.prometheus import syntax


def escape(query: str, namespace: str, labels: tuple[str, ...]) -> str | None:
    """Why a filled-in query could read beyond the namespace, which each selector must name by one of the labels.

    It refuses, and adds no matcher: a query made empty unawares would pass as healthy under `noData: Healthy`.
    """
    try:
        tree = syntax.parse(query)
    except ValueError as error:
        return f"queries are confined to their namespace, and this one cannot be checked ({error}); use plain PromQL"
    if any(isinstance(each, promql_parser.Call) and each.func.name == "info" for each in syntax.nodes(tree)):
        return "queries are confined to their namespace, and info() reads series that no selector names; use a join"
    for selector in syntax.selectors(tree):
        pinned = any(name in labels and value == namespace for name, value in syntax.matchers_equal(selector))
        if not pinned or selector.matchers.or_matchers:
            loose = syntax.metric_of(selector) or "a selector"
            advice = f'give {loose} {labels[0]}="$namespace"' if labels else "set TWICESHY_NAMESPACE_LABELS"
            return f"queries are confined to their namespace; {advice}"
    return None
