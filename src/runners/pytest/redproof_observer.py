"""Loaded by pytest in a run that is made the plain way: logs each outcome."""

from __future__ import annotations

import builtins
import json
import os
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest
from redproof_outcomes import Tally, failure_of, name_of, note_failure, row_of, set_up_for_trials

LOG = os.environ["REDPROOF_LOG"]
IS_TRIAL = os.path.exists(LOG + ".files")
WANTED: list[str] | None = json.loads(Path(LOG + ".files").read_bytes()) if IS_TRIAL else None
LOADS_SIBLINGS = bool(os.environ["REDPROOF_LOADS_SIBLINGS"])
Wrapper = Generator[None, Any, None]
tests: dict[str, tuple[dict[str, Any], Tally]] = {}
is_xdist_worker = False


def log(observation: dict[str, Any]) -> None:
    with open(LOG, "a", encoding="utf-8") as file:
        file.write(json.dumps(observation) + "\n")


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: Any) -> Wrapper:
    if IS_TRIAL:
        set_up_for_trials(early_config.known_args_namespace)
    yield


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_cmdline_main(config: Any) -> Wrapper:
    global is_xdist_worker
    is_xdist_worker = hasattr(config, "workerinput")
    if IS_TRIAL:
        set_up_for_trials(config.option)
        config.option.continue_on_collection_errors = True
        if getattr(config.option, "numprocesses", None):
            config.option.numprocesses = 1
    yield


@pytest.hookimpl(tryfirst=True)
def pytest_make_collect_report(collector: pytest.Collector) -> pytest.CollectReport | None:
    """Keeps the run to the wanted files. Naming them as arguments would get past the project's own filters."""
    is_file = isinstance(collector, pytest.File) and not isinstance(collector, pytest.Package)
    if WANTED is None or LOADS_SIBLINGS or not is_file or str(collector.path) in WANTED:
        return None
    return pytest.CollectReport(collector.nodeid, "passed", None, [])


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    if WANTED is not None and LOADS_SIBLINGS:
        items[:] = [item for item in items if str(item.path) in WANTED]


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(item: pytest.Item, call: Any) -> Wrapper:
    report = (yield).get_result()
    note_failure(report, call)
    report.redproof_test = {"file": str(item.path), "name": name_of(item), "row": row_of(item)}


def pytest_runtest_logstart() -> None:
    """Each test gets its own budget of fuel, so that an endless loop fails no other."""
    if hasattr(builtins, "__rp__"):
        builtins.__rp__.take_fuel()


def pytest_runtest_logreport(report: Any) -> None:
    # A plugin makes the report itself when the test's process has crashed.
    file, *titles = report.nodeid.split("::")
    test = getattr(report, "redproof_test", {"file": os.path.abspath(file), "name": " > ".join(titles)})
    tests.setdefault(report.nodeid, (test, Tally()))[1].add(report)


def pytest_sessionfinish(session: pytest.Session) -> None:
    # A file may skip itself, or a filter leave out all its tests.
    if IS_TRIAL and session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
        session.exitstatus = pytest.ExitCode.OK
    for test, tally in [] if is_xdist_worker else tests.values():
        observation = {**test, "status": tally.status(), "failure": tally.failure()}
        log({key: value for key, value in observation.items() if value is not None})


def pytest_exception_interact(node: Any, call: Any, report: Any) -> None:
    if isinstance(report, pytest.CollectReport):
        error = call.excinfo.value
        file = str(node.path) if node.path.is_file() else ""
        log({"file": file, "status": "fail", "failure": {**failure_of(error.__cause__ or error), "cause": "error"}})
