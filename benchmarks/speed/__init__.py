"""Speed and memory, as ratios to a bare kopf handler in the same run."""
