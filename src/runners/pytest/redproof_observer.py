"""Loaded by pytest under `redproof run`: logs each outcome."""

from __future__ import annotations

import json
import os
from collections.abc import Generator
from typing import Any

import pytest
from redproof_outcomes import Tally, name_of, worst_of

LOG = os.environ["REDPROOF_LOG"]
tallies: dict[str, Tally] = {}


def log(observation: dict[str, Any]) -> None:
    with open(LOG, "a", encoding="utf-8") as file:
        file.write(json.dumps(observation) + "\n")


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(item: pytest.Item, call: Any) -> Generator[None, Any, None]:
    report = (yield).get_result()
    tallies.setdefault(item.nodeid, Tally()).add(report, call)
    if call.when == "teardown":
        tally = tallies.pop(item.nodeid)
        cause = (worst_of(tally.failures) or {}).get("cause")
        log({"file": str(item.path), "name": name_of(item), "status": tally.status(), "cause": cause})


def pytest_collectreport(report: pytest.CollectReport) -> None:
    if report.failed:
        log({"file": os.path.abspath(report.fspath), "status": "fail", "cause": "error"})
