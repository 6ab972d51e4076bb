"""Programs that run as pods in the sandbox."""
