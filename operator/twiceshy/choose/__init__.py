"""What to do about it: the votes for each action, and their ranking."""
