"""What an agent is given: tools that read and suggest, served over MCP or used by a small agent of our own."""
