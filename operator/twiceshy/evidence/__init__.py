"""Collectors of what is true now."""
