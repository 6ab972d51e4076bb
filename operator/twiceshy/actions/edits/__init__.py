"""The Edit, whose values come from outside and so are trusted in nothing."""
