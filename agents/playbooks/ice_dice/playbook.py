"""Ice Dice, gathered as the `Playbook` protocol asks."""

from icegames.agents.playbooks.ice_dice.baselines import rate_as_greedy, rate_as_walker
from icegames.agents.playbooks.ice_dice.maps import notes_shape
