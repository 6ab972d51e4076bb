"""What twiceshy writes down about an incident."""
