"""A local stack of real servers. Nothing in the operator imports it."""
