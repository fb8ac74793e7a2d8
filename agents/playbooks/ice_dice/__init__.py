"""What agents know about Ice Dice."""
