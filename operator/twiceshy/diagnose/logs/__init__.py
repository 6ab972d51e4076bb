"""Read logs for what they say. Pure: text goes in, and counted patterns come out."""
