"""Imports go one way."""

import ast

from tests.support.commands import ROOT

LAYERS = [
    *("environments", "results", "config", "plan", "harness", "models", "agent"),
    *("clients", "report", "viewer", "submit", "runner", "checks", "cli"),
]


def test_a_package_imports_only_from_those_below_it():
    imports = {
        (layer, node.module.split(".")[1], path.name)
        for layer in LAYERS
        for path in (ROOT / "vista_cli" / layer).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("vista_cli.")
    }
    assert len(imports) > 100
    assert [found for found in imports if found[1] in LAYERS[LAYERS.index(found[0]) + 1 :]] == []
