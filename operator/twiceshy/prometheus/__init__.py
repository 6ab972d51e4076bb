"""Prometheus and PromQL."""
