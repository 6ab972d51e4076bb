"""Check an installation, and say how to fix each fault."""
