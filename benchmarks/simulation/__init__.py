"""The real controllers against an in-process cluster, Prometheus and Hindsight, on a clock that jumps."""
