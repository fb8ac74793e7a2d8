from graphlib import TopologicalSorter

import grimp


def test_no_files_import_each_other_even_inside_a_function():
    graph = grimp.build_graph(
        "icegames.envs", "icegames.agents", "icegames.scripts", cache_dir=None
    )
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    assert "icegames.agents.training.ppo" in imports["icegames.agents.training.algorithms"]
    TopologicalSorter(imports).prepare()  # its CycleError lists the files
