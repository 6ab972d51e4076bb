"""What is wrong, and why: the suspects, and their ranking."""
