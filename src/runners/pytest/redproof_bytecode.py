"""Keeps compiled modules for later forks, and writes nothing to the environment or the checkout."""

from __future__ import annotations

import importlib
import importlib.machinery
import os
import sys
from pathlib import Path
from typing import Any


def keep_bytecode(root: str, home: str) -> None:
    """An installed module that has none, as after `uv sync`, gets it in `home`."""
    store = os.path.join(home, "bytecode")
    loader: Any = importlib.machinery.SourceFileLoader
    rewrite: Any = importlib.import_module("_pytest.assertion.rewrite")
    read, write, folder_of = loader.get_data, loader.set_data, rewrite.get_cache_dir
    exists = os.path.exists

    def writable(path: Any) -> str:
        is_own = str(path).startswith(store) or (str(path).startswith(root) and "site-packages" not in str(path))
        return str(path) if is_own else store + os.path.splitdrive(os.path.abspath(path))[1]

    def get_data(self: Any, path: Any) -> Any:
        is_kept = str(path).endswith(".pyc") and exists(writable(path))
        return read(self, writable(path) if is_kept else path)

    def get_cache_dir(source: Path) -> Path:
        usual = folder_of(source)
        return Path(usual if exists(usual / (source.stem + rewrite.PYC_TAIL)) else writable(usual))

    make_folder = rewrite.try_makedirs
    loader.get_data = get_data
    loader.set_data = lambda self, path, *rest, **options: write(self, writable(path), *rest, **options)
    rewrite.get_cache_dir = get_cache_dir
    # pytest writes no bytecode where it cannot make the folder.
    rewrite.try_makedirs = lambda path: writable(path) == str(path) and make_folder(path)
    sys.dont_write_bytecode = False
