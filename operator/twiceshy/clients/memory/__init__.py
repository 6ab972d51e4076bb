"""Hindsight, the only long-term store."""
