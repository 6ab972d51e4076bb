"""What GitOps tools do to a change, and how a change gets to them."""
