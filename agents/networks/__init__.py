"""Neural networks and their files."""
