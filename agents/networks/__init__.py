"""Neural networks as agents: what they are shown, how they are built, and how they play."""
