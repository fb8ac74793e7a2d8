"""Errors, validation and files: what knows nothing of games."""
