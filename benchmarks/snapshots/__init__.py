"""Replay snapshots of a faulty cluster, which have no history and no metrics."""
