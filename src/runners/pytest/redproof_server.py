"""The pytest plugin: lists test files, collects each when it is first asked for, and forks for every trial."""

from __future__ import annotations

import atexit
import contextlib
import gc
import os
import random
import sys
import threading
import traceback
from collections.abc import Generator
from pathlib import Path
from time import time_ns
from typing import Any, Callable, Optional

import pytest
from redproof_outcomes import failure_of, note_failure, set_up_for_trials
from redproof_preload import files_of_modules, note_dependencies
from redproof_probe import Probe
from redproof_trial import OUT_OF_FUEL, Children, Json, RunningTrial, empty_result, tear_down

CAN_FORK = sys.platform == "linux"
# Ends the fork that a trial has left with its fixtures set up, if there is one.
RELEASE: Json = {"loading": "over"}
Wrapper = Generator[None, Any, None]
NextTrial = Callable[[list[str]], Optional[Json]]


class Seed:
    """Python reseeds `random` in a forked child, which would undo a seed that a test module set on import."""

    def __init__(self) -> None:
        self.is_fixed = False
        self.original = random.seed
        random.seed = self

    def __call__(self, a: Any = None, version: int = 2) -> None:
        self.is_fixed = a is not None
        self.original(a, version)


SEED = Seed()


def fork(work: Callable[[], None]) -> int:
    """Runs `work` in a child process, which never returns from here."""
    state = random.getstate() if SEED.is_fixed else None
    pid = os.fork()
    if pid:
        return pid
    try:
        if state:
            random.setstate(state)
        work()
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


def how_it_ended(pid: int) -> str:
    status = os.waitpid(pid, 0)[1]
    how = f"signal {os.WTERMSIG(status)}" if os.WIFSIGNALED(status) else f"exit code {os.WEXITSTATUS(status)}"
    return f"The process ended with {how}."


def drop_builtins(hook: Any) -> None:
    for each in hook.get_hookimpls():
        if each.function.__module__.startswith("_pytest."):
            hook._remove_plugin(each.plugin)


def has_threads() -> bool:
    """Whether the project has started threads that would not be there after a fork, in Python or in native code."""

    def native() -> list[str]:
        names = [Path("/proc/self/task", task, "comm") for task in os.listdir("/proc/self/task")[1:]]
        return [path.name for path in names if path.exists() and "jemalloc" not in path.read_text()]

    if threading.active_count() > 1 or not CAN_FORK or not native():
        return threading.active_count() > 1
    # Libraries that are ready for a fork, such as OpenBLAS, end their threads when there is one.
    how_it_ended(fork(lambda: None))
    return bool(native())


class Server:
    def __init__(
        self,
        settings: Json,
        probe: Probe,
        send: Callable[[Json], None],
        next_trial: NextTrial,
    ) -> None:
        self.settings = settings
        self.probe = probe
        self.send = send
        self.next_trial = next_trial
        self.children = Children(settings["home"])
        self.collectors: dict[str, list[pytest.File]] = {}
        self.collected: dict[str, tuple[list[pytest.Item], Json | None]] = {}
        self.is_listing = True
        self.noted_modules = 0
        self.errors: list[Json] = []
        self.running: RunningTrial | None = None

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: Any) -> Wrapper:
        set_up_for_trials(early_config.known_args_namespace)
        yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: Any) -> Wrapper:
        set_up_for_trials(config.option)
        # xdist would move the tests out of this process.
        vars(config.option).update(numprocesses=0, dist="no", tx=[])
        yield

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> pytest.CollectReport | None:
        if not self.is_listing or not isinstance(collector, pytest.File) or isinstance(collector, pytest.Package):
            return None
        path = os.path.relpath(collector.path, self.settings["root"]).replace(os.sep, "/")
        self.collectors.setdefault(path, []).append(collector)
        return pytest.CollectReport(collector.nodeid, "passed", None, [])

    def pytest_exception_interact(self, call: Any, report: Any) -> None:
        if isinstance(report, pytest.CollectReport):
            error = call.excinfo.value
            self.errors.append(failure_of(error.__cause__ or error))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: Any) -> Wrapper:
        note_failure((yield).get_result(), call)

    def pytest_runtest_logreport(self, report: Any) -> None:
        if self.running:
            self.running.tally.add(report)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Wrapper:
        """A fixture that outlives one test is reached by all the tests of the file, not by the first alone."""
        running = self.running if fixturedef.scope != "function" else None
        if running:
            running.enter_shared_fixture()
        yield
        if running:
            running.leave_shared_fixture()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        if self.errors:
            return True
        self.is_listing = False
        self.silence(session.config)
        while trial := self.next_trial(list(self.collectors)):
            if trial != RELEASE:
                self.serve(session, trial)
        self.finish(session)
        os._exit(0)

    def finish(self, session: pytest.Session) -> None:
        """Runs the teardowns of plugins and of the project. pytest's own would only spend time on a summary."""
        config = session.config
        for hook in (config.hook.pytest_sessionfinish, config.hook.pytest_unconfigure):
            drop_builtins(hook)
        config.hook.pytest_sessionfinish(session=session, exitstatus=0)
        config.hook.pytest_unconfigure(config=config)
        atexit._run_exitfuncs()

    def silence(self, config: Any) -> None:
        """Nobody reads pytest's own account of each test, which takes a third of a short test's time."""
        names = ["pytest_runtest_logstart", "pytest_runtest_logreport", "pytest_runtest_logfinish"]
        for name in [] if self.settings["isolate"] else [*names, "pytest_assertrepr_compare"]:
            drop_builtins(getattr(config.hook, name))

    def collect(self, session: pytest.Session, file: str) -> tuple[list[pytest.Item], Json | None]:
        if file not in self.collected:
            self.errors = []
            items = [item for collector in self.collectors.get(file, []) for item in session.genitems(collector)]
            session.items = items
            session.config.hook.pytest_collection_modifyitems(session=session, config=session.config, items=items)
            failure = OUT_OF_FUEL if self.probe.is_out_of_fuel else self.errors[0] if self.errors else None
            self.collected[file] = (items, failure)
            for item in items:
                # pytest works this out from the source on first use, which would be once in every fork.
                with contextlib.suppress(Exception):
                    item.location  # noqa: B018
            # The collector would otherwise touch, and so copy, every page in each fork.
            gc.freeze()
        return self.collected[file]

    def serve(self, session: pytest.Session, trial: Json) -> None:
        probe = self.probe
        probe.limits = trial.get("limits") and {**trial["limits"], "fuel": float("inf")}
        probe.take_fuel()
        for sibling in self.collectors if trial.get("loadsSiblings") else []:
            self.collect(session, sibling)
        items, load_failure = self.collect(session, trial["file"])
        if len(sys.modules) != self.noted_modules and not trial.get("early"):
            self.noted_modules = len(sys.modules)
            note_dependencies(self.settings["root"], self.settings["home"])
        startup = sorted(probe.take_hits() | self.children.take_hits())
        is_threaded = has_threads()
        extras = {"isolatedBecause": "the project starts threads when it is imported"} if is_threaded else {}

        def run() -> None:
            probe.is_loading = False
            if CAN_FORK:
                os.register_at_fork(after_in_child=self.start_logging)
            self.run_trial(session, items, trial, {"startup": startup, **extras})

        def run_and_stay() -> None:
            run()
            while (following := self.next_trial([])) and following != RELEASE:
                self.run_trial(session, items, following, {})
            tear_down(session)

        if load_failure:
            self.send({"type": "done", "result": empty_result(startup=startup, loadFailure=load_failure)})
        elif is_threaded or trial.get("fresh") or not CAN_FORK:
            trial.pop("loading", None)
            run()
        else:
            self.run_forked(run_and_stay if trial.get("loading") else run)
            self.discard_temporary_files(session.config)

    def run_trial(self, session: pytest.Session, items: list[pytest.Item], trial: Json, extras: Json) -> None:
        self.children.announce(trial)
        self.running = RunningTrial(trial, self.probe, self.children, self.send)
        result = self.running.run(session, items)
        self.children.announce({})
        escaped = self.escaped() if trial.get("record") else {}
        self.send({"type": "done", "result": {**result, **extras, **escaped}})

    def discard_temporary_files(self, config: Any) -> None:
        """The next fork would delete them one by one, and containment would look at each. The engine need not."""
        factory = getattr(config, "_tmp_path_factory", None)
        if factory and factory._basetemp is None and os.path.exists(config.option.basetemp):
            with contextlib.suppress(OSError):
                os.rename(config.option.basetemp, os.path.join(self.settings["home"], "trash", str(time_ns())))

    def run_forked(self, run: Callable[[], None]) -> None:
        # A test can end its process with any exit code, so finishing is told apart by a byte on a pipe.
        finished, tell = os.pipe()

        def run_and_tell() -> None:
            # The exit handlers that the server has are for the server's own end.
            atexit._clear()
            run()
            atexit._run_exitfuncs()
            os.write(tell, b".")

        pid = fork(run_and_tell)
        os.close(tell)
        how = how_it_ended(pid)
        os.set_blocking(finished, False)
        with open(finished, "rb", buffering=0) as pipe:
            if not pipe.read(1):
                self.send({"type": "died", "how": how})

    def start_logging(self) -> None:
        self.probe.is_logging = True
        self.probe.take_hits()

    def escaped(self) -> Json:
        redirect = sys.modules.get("sitecustomize")
        files = files_of_modules().values()
        original = self.settings["original"] + os.sep
        suspects = (file for file in files if isinstance(file, str) and file.startswith(original))
        found = next((file for file in suspects if redirect and redirect.in_snapshot(file)), None)
        return {"escaped": found} if found else {}
