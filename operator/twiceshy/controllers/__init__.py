"""Thin steps over stored status, and the wiring that runs them."""
