"""The process that redproof starts. It imports pytest and nothing of the project, and forks servers that do."""

from __future__ import annotations

import importlib
import importlib.util
import json
import os
import socket
import sys
from typing import Any, BinaryIO, Callable, cast

# Its own bytecode is not written into redproof's installation.
sys.dont_write_bytecode = True

import pytest  # noqa: E402
from redproof_bytecode import keep_bytecode  # noqa: E402
from redproof_preload import preload  # noqa: E402
from redproof_probe import attach  # noqa: E402
from redproof_server import CAN_FORK, RELEASE, NextTrial, Server, fork, how_it_ended  # noqa: E402
from redproof_trial import Json, empty_result  # noqa: E402

# Python has put this file's folder first, where `python -m pytest` has the current one.
sys.path[:1] = [os.getcwd()] if sys.argv.pop(1) == "module" else []
settings = json.loads(os.environ["REDPROOF_WORKER"])
# A process that multiprocessing spawns runs the main script again, unless that is a package's `__main__`.
sys.modules["__main__"].__spec__ = importlib.util.find_spec("pytest.__main__")


def connect(address: str) -> BinaryIO:
    if sys.platform == "win32":
        return open(address, "r+b", buffering=0)
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(address)
    return cast(BinaryIO, connection.makefile("rwb"))


def write_line(stream: BinaryIO, value: Any, dumps: Callable[[Any], str] = json.dumps) -> None:
    stream.write(dumps(value).encode() + b"\n")
    stream.flush()


def read_line(stream: BinaryIO) -> Any:
    line = stream.readline()
    return json.loads(line) if line else None


engine = connect(settings["socket"])


def send(message: Json) -> None:
    write_line(engine, message)


def run_server(first: Json | None, next_trial: NextTrial) -> None:
    """Returns only if pytest cannot get as far as running tests."""
    probe = attach(settings["home"])
    probe.is_logging, probe.is_loading = False, True
    if first:
        probe.arm(first.get("mutant"), first.get("limits") and {**first["limits"], "fuel": float("inf")})
    basetemp = os.path.join(os.environ["TMPDIR"], "pytest")
    args = [*sys.argv[1:], f"--basetemp={basetemp}"]
    pytest.main(args, plugins=[Server(settings, probe, send, next_trial)])
    sys.stdout.flush()


class ForkedServer:
    """A server in a child process. It says when it is ready for a trial, the first time with its list of files."""

    def __init__(self, first: Json | None, serve: Callable[[Json | None, NextTrial], None] = run_server) -> None:
        near, far = socket.socketpair()
        self.socket = near
        self.stream = cast(BinaryIO, near.makefile("rwb"))
        self.mutant = first and first.get("mutant")

        def work() -> None:
            stream = cast(BinaryIO, far.makefile("rwb"))
            lists = iter([True])

            def next_trial(files: list[str]) -> Json | None:
                write_line(stream, files if next(lists, False) else [])
                return cast("Json | None", read_line(stream))

            serve(first, next_trial)

        self.pid = fork(work)
        far.close()
        self.files: list[str] | None = read_line(self.stream)

    def run(self, trial: Json) -> bool:
        """False if the server is gone."""
        if self.files is None:
            failure = {"cause": "error", "message": "pytest did not start."}
            send({"type": "done", "result": empty_result(loadFailure=failure)})
            return True
        write_line(self.stream, trial)
        if read_line(self.stream) is not None:
            return True
        send({"type": "died", "how": how_it_ended(self.pid)})
        return False

    def stop(self) -> None:
        """Lets it run its teardowns."""
        self.socket.shutdown(socket.SHUT_WR)
        how_it_ended(self.pid)


class Servers:
    """One server of each kind, started when a trial needs it."""

    def __init__(self) -> None:
        self.by_kind: dict[str, ForkedServer] = {}

    def run(self, kind: str, trial: Json, start: Callable[[], ForkedServer]) -> None:
        if kind not in self.by_kind:
            self.by_kind[kind] = start()
        if not self.by_kind[kind].run(trial):
            del self.by_kind[kind]

    def run_from_start(self, kind: str, trial: Json) -> None:
        """In a server that has imported the project with the trial's mutant on."""
        if kind in self.by_kind and (trial.get("fresh") or self.by_kind[kind].mutant != trial.get("mutant")):
            self.stop(kind)
        self.run(kind, trial, lambda: ForkedServer(trial))
        if trial.get("fresh"):
            self.stop(kind)

    def stop(self, *kinds: str) -> None:
        for kind in kinds:
            if kind in self.by_kind:
                self.by_kind.pop(kind).stop()


def serve_preloaded(_first: Json | None, next_trial: NextTrial) -> None:
    preload(settings["root"], settings["home"])
    servers = Servers()
    while trial := next_trial([]):
        servers.run_from_start("mutant" if "mutant" in trial else "control", trial)
    servers.stop(*servers.by_kind)


def serve_with_forks() -> None:
    # Each server would otherwise import pytest's own plugins again.
    for name in importlib.import_module("_pytest.config").default_plugins:
        importlib.import_module(f"_pytest.{name}")
    servers = Servers()
    listing = servers.by_kind["usual"] = ForkedServer(None)
    if listing.files is None:
        sys.exit(1)
    send({"type": "ready", "files": listing.files, "restartsFor": ["fresh", "early"]})

    # The kind of server in which a fork waits to run its tests again.
    staying = ""
    while trial := read_line(engine):
        kind = "with all files" if trial.get("loadsSiblings") else "usual"
        is_special = trial.get("early") or trial.get("fresh")
        if staying in servers.by_kind and (is_special or staying != kind or trial.get("loading") != "reused"):
            servers.by_kind[staying].run(RELEASE)
        staying = kind if "loading" in trial and not is_special else ""
        if not is_special:
            servers.run(kind, trial, lambda: ForkedServer(None))
        elif trial.get("preloads") and not trial.get("fresh"):
            servers.run("preloaded", trial, lambda: ForkedServer(None, serve_preloaded))
        else:
            servers.run_from_start("special", trial)
    servers.stop(*servers.by_kind)


def serve_one() -> None:
    greetings = iter([True])

    def next_trial(files: list[str]) -> Json | None:
        if next(greetings, False):
            send({"type": "ready", "files": files, "restartsFor": []})
        return cast("Json | None", read_line(engine))

    run_server(None, next_trial)
    sys.exit(1)


def check_descriptor(file: Any) -> None:
    os.fstat(file if isinstance(file, int) else file.fileno())


# Nothing in a snapshot has to outlast a power cut, and waiting for the disk can be most of a test's time.
os.fsync = check_descriptor  # type: ignore[assignment]
# pytest keeps a link to each test's latest folder, for a person to look at afterwards.
for module in ("_pytest.pathlib", "_pytest.tmpdir"):
    vars(importlib.import_module(module)).update(_force_symlink=lambda *_args: None)
keep_bytecode(settings["root"], settings["home"])
serve_with_forks() if CAN_FORK else serve_one()
