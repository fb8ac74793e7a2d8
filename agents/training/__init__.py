"""Training by self-play, and the run folders that it leaves."""

COMPILING = "td's training"
