"""The two comparisons of `icegames compare`: of our runs' settings, and of runs on tasks."""
