"""How pytest's items and errors are told to redproof."""

from __future__ import annotations

from typing import Any

import pytest


def name_of(item: pytest.Item) -> str:
    classes = [node.name for node in item.listchain() if isinstance(node, pytest.Class)]
    return " > ".join([*classes, item.name])


def failure_of(error: BaseException | None) -> dict[str, str]:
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
        return {"cause": "assertion", "message": text or kind}
    return worst_of(inner) or {"cause": "error", "message": f"{kind}: {text}"}


def worst_of(failures: list[dict[str, str]]) -> dict[str, str] | None:
    """An assertion speaks for a test that also crashed."""
    return next((each for each in failures if each["cause"] == "assertion"), failures[0] if failures else None)


class Tally:
    """Gathers the reports on one test's set-up, call and teardown."""

    def __init__(self) -> None:
        self.failures: list[dict[str, str]] = []
        self.is_skipped = False

    def add(self, report: Any, call: Any) -> None:
        if report.failed:
            self.failures.append(failure_of(call.excinfo and call.excinfo.value))
        self.is_skipped = self.is_skipped or report.skipped

    def status(self) -> str:
        return "fail" if self.failures else "skip" if self.is_skipped else "pass"
