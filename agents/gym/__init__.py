"""Gymnasium environments in which the learner has one seat. `gymnasium.make` builds them."""
