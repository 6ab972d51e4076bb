"""The only code that writes to workloads: one applier, one reverter, and the locks."""
