"""The sandbox's one stand-in: a node that runs each container as a local process."""
