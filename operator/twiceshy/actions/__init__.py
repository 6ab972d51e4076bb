"""Turn an allowed action and the live objects into changes. Pure, with one file per action type."""
