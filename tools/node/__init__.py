"""A real one-node cluster, with a kubelet and containerd, for machines that have no other. It needs root."""
