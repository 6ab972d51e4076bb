"""Break the operator and all around it in mid-incident, and check what must hold anyway."""
