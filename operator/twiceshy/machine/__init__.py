"""The lives of an Incident and a Remediation. Nothing here does I/O or reads a clock: see `effects`."""
