"""Audit a web site from the user's own machine. The operator never imports this."""
