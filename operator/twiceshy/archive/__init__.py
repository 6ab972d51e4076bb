"""Write-ups: reading them from files, and ranking them for a query."""
