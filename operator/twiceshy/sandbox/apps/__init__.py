"""Small services that run as the sandbox's pods. Their faults are their own behaviour; the operator knows none."""
