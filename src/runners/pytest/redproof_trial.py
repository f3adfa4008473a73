"""Runs one trial's tests in this process, and reports each outcome."""

from __future__ import annotations

import contextlib
import json
import os
from time import perf_counter, process_time
from typing import Any, Callable

import pytest
from redproof_outcomes import Tally, name_of, row_of
from redproof_probe import Probe

FIRST_SITE = 6
OUT_OF_FUEL: dict[str, Any] = {
    "cause": "hang",
    "message": "It kept running, far beyond what it usually takes.",
    "isEndless": True,
}

Json = dict[str, Any]


class Children:
    """The two files through which a worker shares its trial with the processes that tests start."""

    def __init__(self, home: str) -> None:
        # Opened now and without buffers: tests may replace `open`, and forks share the files.
        self.switch = open(os.path.join(home, "switch"), "r+b", buffering=0)  # noqa: SIM115
        self.hits = open(os.path.join(home, "hits"), "r+b", buffering=0)  # noqa: SIM115

    def announce(self, trial: Json) -> None:
        # A file that is cut short first could be read while it is empty.
        width = self.switch.seek(0, os.SEEK_END)
        self.switch.seek(0)
        self.switch.write(json.dumps({key: trial.get(key) for key in ("mutant", "limits")}).ljust(width).encode())

    def take_hits(self) -> set[int]:
        self.hits.seek(0)
        lines = self.hits.read().split()
        if lines:
            self.hits.truncate(0)
        return {int(line) for line in lines}


def empty_result(**fields: Any) -> Json:
    return {"outcomes": [], "shared": {"hits": [], "fuel": 0, "ms": 0}, "startup": [], "cpuMs": 0, **fields}


def tear_down(session: pytest.Session, following: pytest.Item | None = None) -> None:
    """Ends the fixtures that outlive a test, but those that `following` shares. They may hold files or servers."""
    # No trial's outcome rests on it.
    with contextlib.suppress(BaseException):
        session._setupstate.teardown_exact(following)


class RunningTrial:
    def __init__(self, trial: Json, probe: Probe, children: Children, send: Callable[[Json], None]) -> None:
        self.trial = trial
        self.probe = probe
        self.children = children
        self.send = send if trial.get("stream") else lambda _progress: None
        self.tally = Tally()
        self.own_hits: set[int] = set()
        self.shared_hits: set[int] = set()
        # The time in fixtures that outlive a test, and how many of them are being set up.
        self.shared_seconds = 0.0
        self.depth = 0

    def take_hits(self) -> set[int]:
        hits = self.probe.take_hits() | self.children.take_hits()
        if self.trial.get("trace"):
            self.shared_hits |= hits
        site = self.trial.get("mutant", {}).get("site")
        return hits if self.trial.get("record") else {each for each in hits if each < FIRST_SITE or each == site}

    def run(self, session: pytest.Session, items: list[pytest.Item]) -> Json:
        trial = self.trial
        started = process_time()
        indices = [i for i in sorted(trial.get("tests", range(len(items)))) if i < len(items)]
        session.items = [items[i] for i in indices]
        is_kept = "loading" in trial and bool(indices)
        if is_kept:
            self.probe.arm(None, None)
            tear_down(session, session.items[0])
        self.probe.arm(trial.get("mutant"), trial.get("limits"))
        self.send({"type": "loaded", "names": [name_of(item) for item in items], "shared": empty_result()["shared"]})

        outcomes = []
        # pytest keeps the fixtures that the following test shares.
        last: Any = session.items[-1].parent if is_kept else None
        for index, following in zip(indices, [*session.items[1:], last]):
            outcome = self.run_test(index, items[index], following)
            outcomes.append(outcome)
            cause = outcome.get("failure", {}).get("cause")
            if cause and index not in trial.get("ignore", ()) and trial.get("until") in ("failure", cause):
                if not is_kept:
                    tear_down(session)
                break
            if cause == "hang" and "limitsAfterHang" in trial:
                self.probe.limits = trial["limitsAfterHang"]
        self.probe.arm(None, None)
        shared = {"hits": sorted(self.shared_hits), "fuel": 0, "ms": round(self.shared_seconds * 1000, 1)}
        return empty_result(outcomes=outcomes, shared=shared, cpuMs=(process_time() - started) * 1000)

    def run_test(self, index: int, item: pytest.Item, following: pytest.Item | None) -> Json:
        row = row_of(item) if self.trial.get("record") else None
        self.probe.take_hits()
        self.probe.take_fuel()
        self.tally, self.own_hits = Tally(), set()
        # What it printed in earlier trials.
        item._report_sections.clear()
        self.send({"type": "begin", "index": index})
        started = perf_counter() - self.shared_seconds
        # Rendering a traceback takes longer than most tests do.
        item.repr_failure = item._repr_failure_py = lambda *_args, **_options: ""  # type: ignore[method-assign, assignment]
        item.ihook.pytest_runtest_protocol(item=item, nextitem=following)

        failure = OUT_OF_FUEL if self.probe.is_out_of_fuel else self.tally.failure()
        outcome = {
            "index": index,
            "name": name_of(item),
            "status": "fail" if failure else self.tally.status(),
            "hits": sorted(self.own_hits | self.take_hits()),
            "fuel": self.probe.take_fuel(),
            "ms": round((perf_counter() - self.shared_seconds - started) * 1000, 1),
            **({"failure": failure} if failure else {}),
            **({"row": row} if row else {}),
        }
        self.send({"type": "end", "outcome": outcome})
        return outcome

    def enter_shared_fixture(self) -> None:
        self.own_hits |= self.take_hits()
        self.shared_seconds -= 0 if self.depth else perf_counter()
        self.depth += 1

    def leave_shared_fixture(self) -> None:
        self.shared_hits |= self.take_hits()
        self.depth -= 1
        self.shared_seconds += 0 if self.depth else perf_counter()
