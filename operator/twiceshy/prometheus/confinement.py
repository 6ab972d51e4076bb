"""Keep a query to the series of one namespace."""

from twiceshy.prometheus import syntax


def escape(query: str, namespace: str, labels: tuple[str, ...]) -> str | None:
    """Why a filled-in query could read beyond the namespace. With no labels, nothing is confined.

    It refuses, and adds no matcher: a query made empty unawares would pass as healthy under `noData: Healthy`.
    """
    if not labels:
        return None
    try:
        tree = syntax.parse(query)
    except ValueError as error:
        return f"queries are confined to their namespace, and this one cannot be checked ({error}); use plain PromQL"
    for selector in syntax.selectors(tree):
        pinned = any(name in labels and value == namespace for name, value in syntax.matchers_equal(selector))
        if not pinned or selector.matchers.or_matchers:
            loose = syntax.metric_of(selector) or "a selector"
            return f'queries are confined to their namespace; give {loose} {labels[0]}="$namespace"'
    return None
