"""Glacier Collapse, gathered as the `Playbook` protocol asks."""

from icegames.agents.playbooks.glacier.baselines import rate_as_greedy, rate_as_walker
from icegames.agents.playbooks.glacier.outlook import notes_shape
