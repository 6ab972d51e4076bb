"""The steps of a Remediation."""
