"""How often a search puts the right write-up first, and stays quiet when there is none."""
