"""Imports a project's dependencies ahead of the project, so that forks for mutants which run on import need not."""

from __future__ import annotations

import contextlib
import importlib
import os
import sys
from pathlib import Path
from types import ModuleType
from typing import Any


def is_own(file: Any, root: str) -> bool:
    return isinstance(file, str) and file.startswith(root + os.sep) and "site-packages" not in file


def files_of_modules() -> dict[str, Any]:
    # The usual way to an attribute would make a lazy module load.
    modules = {name: module for name, module in sys.modules.copy().items() if issubclass(type(module), ModuleType)}
    return {name: object.__getattribute__(module, "__dict__").get("__file__") for name, module in modules.items()}


def note_dependencies(root: str, home: str) -> None:
    """Lists the modules that this process has imported from outside the project."""
    names = [name for name, file in files_of_modules().items() if file and not is_own(file, root)]
    Path(home, "dependencies").write_text("\n".join(names), encoding="utf-8")


class ProjectBlocker:
    """A dependency may import the project, as Django does its settings. That has to wait until a mutant is on."""

    def __init__(self, root: str) -> None:
        self.root = root

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        others = (finder.find_spec(name, path, target) for finder in sys.meta_path if finder is not self)
        spec = next(filter(None, others), None)
        if spec and is_own(spec.origin, self.root):
            raise RuntimeError(f"{name} belongs to the project")
        return spec


def preload(root: str, home: str) -> None:
    listed = Path(home, "dependencies")
    blocker: Any = ProjectBlocker(root)
    sys.meta_path.insert(0, blocker)
    for name in listed.read_text(encoding="utf-8").split() if listed.exists() else []:
        # One that needs the project's set-up is imported in its usual turn.
        with contextlib.suppress(BaseException):
            importlib.import_module(name)
    sys.meta_path.remove(blocker)
    # pytest would warn that it can no longer rewrite its plugins, and a project may make warnings errors.
    hook: Any = importlib.import_module("_pytest.assertion.rewrite").AssertionRewritingHook
    hook._warn_already_imported = lambda *_args: None
