"""Measuring a learner against the opponent of its reports."""

from icegames.agents.evaluation.evaluate import evaluate
from icegames.agents.evaluation.results import Evaluation
from icegames.agents.players.value.shipped import expert_means
from icegames.agents.registry import AgentSpec, make_agent, solver_of
from icegames.agents.tasks.definitions import task_named
from icegames.agents.tasks.scores import quick_score
from icegames.agents.training.config import Config
from icegames.agents.training.curves import Row
from icegames.agents.training.learner import Learner
from icegames.agents.training.opponents import opponent_spec
from icegames.envs.common.errors import IceGamesError, brief


def check_opponent(config: Config) -> None:
    if (setup := config.setup()).players == 1:
        return
    try:
        make_agent(opponent_spec(config.reports.opponent), setup)
    except (Exception, SystemExit) as error:  # a user's factory may raise anything
        said = str(error) if isinstance(error, IceGamesError) else brief(error, 300)
        raise _opponent_error(config, f"cannot be made: {said}") from error


def against_opponent(config: Config, agent: AgentSpec, games: int, seed: int) -> Evaluation:
    """Evaluate against the opponent of the run's reports, who takes every other seat."""
    setup = config.setup()
    lineup = [agent, opponent_spec(config.reports.opponent)][: setup.players]
    games = max(games, 2 * setup.players)
    try:
        with expert_means(config.expert_version):
            result = evaluate(setup, lineup, games=games, seed=seed, on_failure="forfeit")
    except (Exception, SystemExit):
        check_opponent(config)
        raise
    for failure in result.failures:  # a forfeit would pass for the learner's strength or weakness
        if failure.agent == result.agents[0].name:
            raise IceGamesError(f"The learner failed in a report: {failure.problem}")
        raise _opponent_error(config, f"failed in game {failure.game}: {failure.problem}")
    return result


def measure(config: Config, learner: Learner) -> Row:
    agent, setup = learner.agent(), config.setup()
    # The same dice for every report, so that the curve shows the agent and not its luck.
    result = against_opponent(config, agent, config.reports.games, 2**32 + config.seed).agents[0]
    row: Row = {"steps": learner.steps}
    for name, estimate in (("first", result.first), ("reward", result.reward)):
        ends = {name: estimate.mean, f"{name}_low": estimate.low, f"{name}_high": estimate.high}
        row |= {column: value for column, value in ends.items() if value is not None}
    row |= {"length": result.length.mean} | {n: share.mean for n, share in result.fates.items()}
    if config.task:
        row |= quick_score(agent, task_named(config.task), config.seed)
    if config.reports.exploit:
        row["against_best_reply"] = solver_of(setup).exploit(setup, agent).against_best_reply
    return row


def _opponent_error(config: Config, problem: str) -> IceGamesError:
    return IceGamesError(
        f"reports.opponent, {brief(config.reports.opponent, 200)}, {problem.rstrip('.')}. Mend it, "
        "or name another with --set reports.opponent=AGENT, which --resume allows too."
    )
