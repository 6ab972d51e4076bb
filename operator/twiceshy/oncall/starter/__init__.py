"""Write a first policy from what the cluster and Prometheus have."""
