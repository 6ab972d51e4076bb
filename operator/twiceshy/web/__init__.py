"""The workspace: pages rendered on the user's own machine, with their own rights."""
