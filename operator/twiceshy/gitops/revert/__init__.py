"""Take a change back by reverting the commits that brought it, whatever renders the manifests."""
