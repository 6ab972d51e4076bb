"""Break real services in many ways, twice, and score what the operator does."""
