"""One adapter for each kind of object that belongs to a workload."""
