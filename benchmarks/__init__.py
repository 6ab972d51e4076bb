"""Measurements. None is part of the tests, and the operator knows nothing of them."""
