"""Ice Dice: a race over a grid with black squares."""
