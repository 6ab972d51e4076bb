"""The story of two incidents."""
