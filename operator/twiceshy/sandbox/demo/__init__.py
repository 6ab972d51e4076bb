"""The story of three incidents."""
