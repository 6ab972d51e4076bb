"""Decide from Slack. It runs apart from the operator, and has no rights but those of the people it acts for."""
