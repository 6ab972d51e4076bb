"""What the storefront's pods run."""
