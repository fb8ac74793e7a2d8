"""Models in other libraries' forms, as agents."""
