"""A Kubernetes operator that fixes incidents and does not suggest a fix that already failed."""
