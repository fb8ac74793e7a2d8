"""Two-player Ice Dice races, solved exactly, and what is measured with the solution."""
