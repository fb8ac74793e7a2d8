"""The tour, in a real kernel. `make test-examples` installs one."""

from pathlib import Path

import nbclient
import nbformat


def test_the_tour_runs_and_shows_its_pictures_and_progress(tmp_path):
    notebook = nbformat.read(Path(__file__).parents[2] / "docs" / "tour.ipynb", as_version=4)
    # Over Unix sockets, so that no port is opened.
    client = nbclient.NotebookClient(notebook, resources={"metadata": {"path": tmp_path}})
    client.km = client.create_kernel_manager()
    client.km.transport, client.km.ip = "ipc", str(tmp_path / "kernel")
    client.execute(cleanup_kc=True)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    kinds = [kind for output in outputs for kind in output.get("data", {})]
    assert (kinds.count("image/svg+xml"), kinds.count("image/png")) == (3, 1)
    printed = "".join(output.get("text", "") for output in outputs)
    for said in ("%|", "Here it chose to", "reference td"):
        assert said in printed
