"""How pytest's items and errors are told to redproof."""

from __future__ import annotations

import json
import os
import re
from dis import opmap
from typing import Any

import pytest

Failure = dict[str, Any]

ROOT = json.loads(os.environ.get("REDPROOF_WORKER", "{}")).get("root", "") + os.sep


def name_of(item: pytest.Item) -> str:
    classes = [node.name for node in item.listchain() if isinstance(node, pytest.Class)]
    return " > ".join([*classes, item.name])


def origin_of(error: BaseException) -> Failure:
    """The project's files in the traceback, and the one whose `raise` statement began it."""
    files: list[str | None] = []
    is_raised = False
    link = error.__traceback__
    while link:
        code = link.tb_frame.f_code
        is_own = code.co_filename.startswith(ROOT) and "site-packages" not in code.co_filename
        files.append(code.co_filename[len(ROOT) :].replace(os.sep, "/") if is_own else None)
        is_raised = code.co_code[link.tb_lasti] == opmap["RAISE_VARARGS"]
        link = link.tb_next
    made_in = {"madeIn": files[-1]} if is_raised and files[-1] else {}
    return {"stackFiles": sorted({file for file in files if file}), **made_in}


def failure_of(error: BaseException | None) -> Failure:
    """A failure without an exception is a strict xfail that passed."""
    if error is None:
        return {"cause": "assertion", "message": "It was expected to fail, and passed."}
    try:
        text = str(error)[:600]
    except BaseException:  # A mutant can break the exception's own __str__.
        text = ""
    kind = type(error).__name__
    if isinstance(error, pytest.FixtureLookupError):
        text = f"there is no fixture {error.argname!r}"
    inner = [failure_of(each) for each in getattr(error, "exceptions", ()) if isinstance(each, BaseException)]
    if isinstance(error, pytest.fail.Exception) and text.startswith("Timeout"):
        return {"cause": "hang", "message": text}
    if isinstance(error, (AssertionError, pytest.fail.Exception)) or kind in (
        "DocTestFailure",
        "MultipleDoctestFailures",
    ):
        return {"cause": "assertion", "message": text or kind, "madeIn": origin_of(error).get("madeIn")}
    if kind == "CalledProcessError":
        return {"cause": "exit", "message": f"{kind}: {text}"}
    is_deprecation = isinstance(error, (DeprecationWarning, PendingDeprecationWarning))
    crash = {"cause": "error", "message": f"{kind}: {text}", "isDeprecation": is_deprecation, **origin_of(error)}
    return worst_of(inner) or crash


def worst_of(failures: list[Failure]) -> Failure | None:
    """The test's own body speaks before its fixtures, and an assertion before a crash."""
    return min(failures, key=lambda each: (each.get("isInHook", False), each["cause"] != "assertion"), default=None)


def row_of(item: pytest.Item) -> str | None:
    """A table row's values, which identify it where its generated name is only a position."""
    values = getattr(getattr(item, "callspec", None), "params", None)
    try:
        return re.sub(r" at 0x\w+", "", repr(list(values.values())))[:2000] if values else None
    except Exception:
        return None


def note_failure(report: Any, call: Any) -> None:
    """Puts the cause on the report, which pytest-forked and xdist bring over from the process that ran the test."""
    if call.excinfo or report.failed:
        report.redproof_failure = {**failure_of(call.excinfo and call.excinfo.value), "isInHook": report.when != "call"}


class Tally:
    """Gathers the reports that pytest logs on one test. An attempt that a plugin will repeat is no failure there."""

    def __init__(self) -> None:
        self.failures: list[Failure] = []
        self.is_skipped = False
        self.has_passed = False

    def add(self, report: Any) -> None:
        if report.failed:
            unexplained = {"cause": "error", "message": str(report.longrepr)[-600:]}
            self.failures.append(getattr(report, "redproof_failure", unexplained))
        self.is_skipped = self.is_skipped or report.skipped
        self.has_passed = self.has_passed or (report.passed and report.when == "call")

    def failure(self) -> Failure | None:
        if self.failures or self.is_skipped or self.has_passed:
            return worst_of(self.failures)
        return {"cause": "error", "message": "pytest gave no report of it."}

    def status(self) -> str:
        return "fail" if self.failure() else "skip" if self.is_skipped else "pass"


def set_up_for_trials(options: Any) -> None:
    """No coverage, no stopping at the first failure, and the same order in every process."""
    if getattr(options, "randomly_seed", None) == "default":
        options.randomly_seed = 0
    vars(options).update(
        cov_source=[],
        looponfail=False,
        usepdb=False,
        maxfail=0,
        randomly_reorganize=False,
        random_order_enabled=False,
        random_order_bucket="none",
    )
