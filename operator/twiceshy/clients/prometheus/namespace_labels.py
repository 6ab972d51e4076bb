"""The labels by which a confined query may select its namespace, unless others are set."""

NAMESPACE_LABELS = (
    "namespace",
    "exported_namespace",
    "destination_workload_namespace",
    "destination_service_namespace",
)
