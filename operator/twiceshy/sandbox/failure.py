class SandboxError(Exception):
    """The sandbox could not do what was asked; the message says why."""
