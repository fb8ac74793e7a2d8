"""What agents know about Glacier Collapse."""
