"""The source stays easy to find one's way in."""

import ast
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parents[1]
MODULES = [*ROOT.glob("bot/**/*.py"), *ROOT.glob("tools/**/*.py")]


def test_no_folder_holds_more_than_15_modules():
    sizes = Counter(path.parent for path in MODULES if not path.name.startswith("__"))
    assert [folder for folder, size in sizes.items() if size > 15] == []


def test_every_module_says_what_it_holds():
    assert [path for path in MODULES if not ast.get_docstring(ast.parse(path.read_bytes()))] == []
