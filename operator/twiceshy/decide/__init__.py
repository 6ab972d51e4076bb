"""Pure decisions. No I/O; the clock is an argument."""
