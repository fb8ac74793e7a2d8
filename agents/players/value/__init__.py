"""Agents that play by a learned value: a run of the TD learner, and `expert`."""

COMPILING = "expert and td"
