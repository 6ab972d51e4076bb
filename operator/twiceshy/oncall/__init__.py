"""What the commands and the workspace know and do, with the user's own rights."""
