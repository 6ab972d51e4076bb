"""One package for each system that twiceshy calls."""
