"""What the chain's pods run."""
