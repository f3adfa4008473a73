"""Makes an editable install load the snapshot instead of the checkout, in every Python process of a snapshot."""

from __future__ import annotations

import sys

LOADED_AT_START = set(sys.modules)

import importlib.machinery  # noqa: E402
import importlib.util  # noqa: E402
import json  # noqa: E402
import os  # noqa: E402
from typing import Any  # noqa: E402

SETTINGS_VARIABLE = "REDPROOF_WORKER"
HERE = os.path.dirname(os.path.abspath(__file__))
settings = json.loads(os.environ.get(SETTINGS_VARIABLE, "{}"))


def in_snapshot(path: str) -> str | None:
    """The snapshot's counterpart of a path in the checkout, unless it belongs to the Python environment."""
    original = settings["original"]
    real = os.path.realpath(path) if os.path.isabs(path) else ""
    is_installed = "site-packages" in real or (real + os.sep).startswith(
        os.path.realpath(sys.base_prefix) + os.sep + "lib"
    )
    if is_installed or real.startswith(os.path.dirname(HERE)) or not (real + os.sep).startswith(original + os.sep):
        return None
    return str(settings["root"] + real[len(original) :])


class Redirected:
    """An import hook that an editable install added, with its answers moved to the snapshot."""

    def __init__(self, finder: Any) -> None:
        self.finder = finder

    def __getattr__(self, name: str) -> Any:
        return getattr(self.finder, name)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        spec = self.finder.find_spec(name, path, target)
        moved = in_snapshot(spec.origin) if spec and spec.origin else None
        if moved is None:
            return spec
        return importlib.util.spec_from_file_location(name, moved) if os.path.exists(moved) else None


class Hidden:
    """A test may check what a program imports. What was imported here leaves `sys.modules` until it is asked for."""

    def __init__(self, names: set[str]) -> None:
        self.modules = {name: sys.modules.pop(name) for name in names if getattr(sys.modules[name], "__spec__", None)}

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name not in self.modules:
            return None
        own: Any = self.modules[name].__spec__
        spec = importlib.machinery.ModuleSpec(name, None)
        vars(spec).update(vars(own), name=name, loader=Returning(self.modules, own.loader))
        return spec


class Returning:
    """A loader that gives a hidden module back as it is, with its patches."""

    def __init__(self, modules: dict[str, Any], loader: Any) -> None:
        self.modules, self.loader = modules, loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self.loader, name)

    def create_module(self, spec: Any) -> None:
        return None

    def exec_module(self, stand_in: Any) -> None:
        sys.modules[stand_in.__name__] = self.modules.pop(stand_in.__name__)


def keep_redirecting_children() -> None:
    """A test may give its child an environment of its own, which would lose this module."""
    import subprocess

    start = subprocess.Popen.__init__
    serialized = os.environ[SETTINGS_VARIABLE]

    def start_redirected(self: Any, *args: Any, **options: Any) -> None:
        env = dict(os.environ if options.get("env") is None else options["env"])
        if HERE not in env.get("PYTHONPATH", "") or SETTINGS_VARIABLE not in env:
            paths = os.pathsep.join(filter(None, [HERE, env.get("PYTHONPATH")]))
            options["env"] = {**env, "PYTHONPATH": paths, SETTINGS_VARIABLE: serialized}
        start(self, *args, **options)

    subprocess.Popen.__init__ = start_redirected  # type: ignore[method-assign]


def redirect() -> None:
    paths = [in_snapshot(path) or path for path in sys.path]
    hooks = [i for i, finder in enumerate(sys.meta_path) if "editable" in getattr(finder, "__module__", "")]
    if paths != sys.path or hooks:
        keep_redirecting_children()
    sys.path[:] = paths
    for i in hooks:
        sys.meta_path[i] = Redirected(sys.meta_path[i])


def prefer_source_layout() -> None:
    """A project that is installed as a copy would be tested in its installed form, where no mutant is."""
    source = os.path.abspath("src")
    for name in os.listdir(source) if source.startswith(settings["root"]) and os.path.isdir(source) else []:
        is_package = name.isidentifier() and os.path.exists(os.path.join(source, name, "__init__.py"))
        spec = importlib.util.find_spec(name) if is_package else None
        if spec and spec.origin and "site-packages" in spec.origin:
            sys.path.insert(0, source)
            os.environ["PYTHONPATH"] += os.pathsep + source
            return


def run_guard() -> None:
    spec = importlib.util.spec_from_file_location("redproof_guard", json.loads(os.environ["REDPROOF_GUARD"])["python"])
    if spec and spec.loader:
        sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[spec.name])


def run_shadowed() -> None:
    """Runs the sitecustomize that this one hides, if there is one."""
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", [path for path in sys.path if path != HERE])
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


if settings:
    redirect()
    prefer_source_layout()
if "REDPROOF_GUARD" in os.environ:
    run_guard()
sys.meta_path.insert(0, Hidden(set(sys.modules) - LOADED_AT_START - {"redproof_guard"}))
run_shadowed()
