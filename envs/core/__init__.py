"""What every game builds on."""
