"""`icegames export`"""

from pathlib import Path
from typing import Annotated

import typer

from icegames.agents.networks.stored import run_setup
from icegames.agents.players.models.onnx import exported
from icegames.agents.players.spec import is_onnx
from icegames.agents.registry import modules_of, parse
from icegames.envs.common.errors import brief
from icegames.envs.common.files import shipped_names, shipped_path, write_atomically
from icegames.envs.common.validation import require
from icegames.scripts.cli import main
from icegames.scripts.results import claim_file


def command(
    run: Annotated[
        str, typer.Argument(metavar="RUN", help="A run folder, or a shipped network's name.")
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The new .onnx file.")],
) -> None:
    """Write a run's network as an ONNX file, with its view and options in the metadata.

    Example: icegames export runs/sprint --out sprint.onnx
    """
    require(is_onnx(out.name), f"--out must end in .onnx; got {brief(str(out))}.")
    spec = parse(run)
    name, settings = spec.name, dict(spec.settings)
    policy = settings.pop("policy", None)
    require(not settings, f"Give {', '.join(settings)} where the file is played, not here.")
    shipped = {
        network: shipped_path(kind, network)
        for kind in ("pretrained", "experts")
        for network in shipped_names(kind)
    }
    require(
        name in shipped or Path(name).is_dir(),
        f"There is no run folder at {brief(name, 200)}. These ship: {', '.join(shipped)}.",
    )
    folder = Path(name) if Path(name).is_dir() else shipped[name]
    setup = run_setup(folder)
    with claim_file(out):
        write_atomically(out, exported(modules_of(setup).value_inputs, folder, policy))
    print(f"Wrote {out}, for {setup.in_words()}.")


if __name__ == "__main__":
    main("export")
