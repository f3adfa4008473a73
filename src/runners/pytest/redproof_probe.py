"""The function behind `__rp__(site)` in instrumented Python. There is one in each process."""

from __future__ import annotations

import builtins
import json
import os
from time import process_time
from typing import Any, Callable

FUEL_PORTION = 10_000
MISSING_SIGNAL = 2
SHOWN_SIGNAL = 5
TRAP_CHOICE = 0xFFFF
ARBITRARY_CHOICE = 1
ARBITRARY = object()
# What a test can do with a placeholder, by the names of Python's special methods.
BINARY_OPERATORS = (
    "add",
    "sub",
    "mul",
    "matmul",
    "truediv",
    "floordiv",
    "mod",
    "divmod",
    "pow",
    "lshift",
    "rshift",
    "and",
    "xor",
    "or",
)
OTHER_USES = ("call", "getitem", "setitem", "contains", "neg", "pos", "abs", "invert", "lt", "le", "gt", "ge")
CONVERSIONS = {"len": 1, "index": 1, "float": 1.0, "fspath": "missing", "format": "missing"}


class OutOfFuel(BaseException):
    """Not an Exception, so that `except Exception` lets it through."""


def arbitrary_function(*_args: Any, **_options: Any) -> object:
    return ARBITRARY


class Probe:
    def __init__(self, home: str) -> None:
        self.hits: set[int] = set()
        self.log_path = os.path.join(home, "hits")
        # Hits are written to the log, unless a worker reads them from memory.
        self.is_logging = True
        # While a test file loads, placeholders go along with whatever is done to them.
        self.is_loading = False
        self.is_out_of_fuel = False
        self.limits: dict[str, float] | None = None
        self.burnt = 0
        self.since = process_time()
        # For each site that has a mutation on, which one.
        self.choices: dict[int, int] = {}
        self.hit, self.drain = self._make_switch()

    def _make_switch(self) -> tuple[Callable[[int], int], Callable[[], int]]:
        # Variables of a closure are the fastest state that a Python function can have.
        hits, choices, fuel = self.hits, self.choices, FUEL_PORTION

        def hit(number: int) -> int:
            nonlocal fuel
            if number not in hits:
                self._note(number)
            fuel -= 1
            if fuel < 0:
                fuel = self._refuel()
            if number not in choices:
                return 0
            if choices[number] == TRAP_CHOICE:
                raise SystemError("redproof set a trap here")
            return choices[number]

        def drain() -> int:
            nonlocal fuel
            used, fuel = FUEL_PORTION - fuel, FUEL_PORTION
            return used

        return hit, drain

    def _note(self, site: int, open_file: Any = os.open, write: Any = os.write, close: Any = os.close) -> None:
        self.hits.add(site)
        if self.is_logging:
            log = open_file(self.log_path, os.O_WRONLY | os.O_APPEND)
            write(log, b"%d\n" % site)
            close(log)

    def _refuel(self) -> int:
        self.burnt += FUEL_PORTION
        limits = self.limits
        if limits and not self.is_out_of_fuel and self.burnt > limits["slowFuel"]:
            # Processor time, so that a busy machine stops nothing.
            allowed_ms = limits["fuelMs" if self.burnt > limits["fuel"] else "slowMs"]
            self.is_out_of_fuel = (process_time() - self.since) * 1000 > allowed_ms
        if self.is_out_of_fuel:
            # Raised again at every site from here on, so that no `except` can keep the loop going.
            raise OutOfFuel
        return FUEL_PORTION

    def arm(self, mutant: dict[str, Any] | None, limits: dict[str, float] | None) -> None:
        self.choices.clear()
        for each in [mutant, *mutant.get("others", ())] if mutant else []:
            self.choices[each["site"]] = each["choice"]
        self.limits = limits

    def take_hits(self) -> set[int]:
        hits = set(self.hits)
        self.hits.clear()
        return hits

    def take_fuel(self) -> int:
        """The fuel burnt since the last call, which starts a new budget."""
        burnt, self.burnt = self.burnt + self.drain(), 0
        self.since = process_time()
        self.is_out_of_fuel = False
        return burnt

    def checked(self, site: int, value: Any) -> Any:
        """The value that an assertion checks or, with its site on, a stand-in: an arbitrary one, or None."""
        choice = self.hit(site)
        if choice != ARBITRARY_CHOICE:
            return None if choice else value
        # A truth value is already the outcome of some check. NumPy has a type of its own for it.
        if type(value).__name__ in ("bool", "bool_"):
            return not value
        return arbitrary_function if callable(value) else ARBITRARY

    def missing(self, name: str) -> Any:
        """Stands in for something that this world does not have."""

        def use(*_args: Any, **_options: Any) -> Any:
            if self.is_loading:
                return self.missing(name)
            self.hit(MISSING_SIGNAL)
            raise NameError(f"{name} does not exist here")

        def attribute(_self: Any, key: str) -> Any:
            # Collectors and printers ask anything for its private attributes and its marks.
            if key.startswith(("_", "pytest")):
                raise AttributeError(key)
            return use()

        def show(*_args: Any) -> str:
            if not self.is_loading:
                self.hit(SHOWN_SIGNAL)
            return f"<missing {name}>"

        def compare(_self: Any, _other: Any) -> Any:
            show()
            return NotImplemented

        def convert(value: Any) -> Callable[..., Any]:
            return lambda *_args: use() and value

        members = {
            **{f"__{side}{operator}__": use for operator in BINARY_OPERATORS for side in ("", "r")},
            **{f"__{method}__": use for method in OTHER_USES},
            **{f"__{method}__": convert(value) for method, value in CONVERSIONS.items()},
            "__eq__": compare,
            "__hash__": object.__hash__,
            "__repr__": show,
            "__bool__": lambda _self: True,
            "__getattr__": attribute,
            "__iter__": lambda _self: iter([use()]),
            "__mro_entries__": lambda _self, _bases: (object,),
        }
        return type("Missing", (), members)()


def attach(home: str) -> Probe:
    probe = Probe(home)
    with open(os.path.join(home, "switch"), encoding="utf-8") as file:
        trial = json.load(file)
    # What a child process usually burns is not known, so it gets time as well.
    probe.arm(trial.get("mutant"), trial.get("limits") and {**trial["limits"], "fuel": float("inf")})
    probe.hit.missing = probe.missing  # type: ignore[attr-defined]
    probe.hit.checked = probe.checked  # type: ignore[attr-defined]
    probe.hit.take_fuel = probe.take_fuel  # type: ignore[attr-defined]
    builtins.__rp__ = probe.hit  # type: ignore[attr-defined]
    return probe
