// What every runner must do alike. The whole matrix has every major version of each.

import { describe, expect, it } from "vitest";
import { IS_WHOLE, takeEveryOtherTest } from "../support/matrix.js";
import { mutantVerdicts, repoWith } from "../support/repo.js";
import { RUNNERS } from "../support/runners.js";

takeEveryOtherTest();

/** The npm package `node` only picks one of these by a script. */
const node = (major) => ({
  node: `npm:node-${process.platform === "darwin" && process.arch === "arm64" ? "bin-darwin" : process.platform}-${process.arch}@${major}`,
});
const VERSIONS = {
  vitest: [{ vitest: "2" }, { vitest: "3", ...node(22) }, { vitest: "4.1.12" }, { vitest: "5", vite: "8" }],
  jest: [{ jest: "27" }, { jest: "28" }, { jest: "29", ...node(22) }, { jest: "30" }],
  mocha: [{ mocha: "10", ...node(22) }, { mocha: "11.7.4" }, { mocha: "12" }],
  "node-test": [node(22), node(24), {}],
  bun: [{ bun: "1.3.0" }, { bun: "1" }],
  pytest: [["pytest==7.*"], ["pytest==8.*"], ["pytest==9.*"]],
};
const chosen = (runner) => (IS_WHOLE ? VERSIONS[runner] : [RUNNERS[runner].pip ?? {}]);

const SOURCE = `export const LIMIT = "ten";
export function add(a, b) {
  return a + b;
}
export function leak(n) {
  if (n < 0) globalThis.poisoned = process.env.POISONED = "yes";
  return n;
}
export function later(done) {
  setTimeout(done, 1);
}
export function quiet(n) {
  if (n < 0) Promise.reject(new Error("late"));
}
export function count(n) {
  let steps = 0;
  while (n > 0) [n, steps] = [n - 1, steps + 1];
  return steps;
}
export function open() {
  return { size: 1 };
}
export function note(list) {
  list.push(1);
}
export function hidden() {
  return [1];
}
`;

const javascript = (s) => ({
  "src/lib.js": SOURCE,
  "test/a.test.js": s.file(
    'import { LIMIT, add, count, hidden, later, leak, note, open, quiet } from "../src/lib.js";',
    "let opened, ready;",
    'describe("outer", () => {',
    `${s.beforeAll}(() => { opened = open().size; });`,
    "beforeEach(() => { opened += 0; });",
    'describe("inner", () => {',
    s.it("adds", s.eq("add(2, 3)", "5")),
    "});",
    s.it("opened", s.eq("opened", "1")),
    "});",
    s.it("leaks nothing", s.eq("[leak(1), globalThis.poisoned, process.env.POISONED]", "[1, undefined, undefined]")),
    s.it("waits", "await new Promise((resolve) => later(resolve));"),
    s.it("rejects nothing", "quiet(1);", "await new Promise((resolve) => setTimeout(resolve, 1));"),
    s.it("counts", s.eq("[count(3), LIMIT]", '[3, "ten"]')),
    s.it("gets ready", "ready = true;"),
    s.it("needs the one before", "note([]);", s.eq("ready", "true")),
    s.it("is skipped", s.eq("hidden()", "[1]")).replace("it(", "it.skip("),
  ),
  "test/b.test.js": s.file('import { add } from "../src/lib.js";', s.it("fails anyway", s.eq("add(1, 1)", "3"))),
});

const python = {
  "src/lib.py": `import os

LIMIT = "ten"


def add(a, b):
    return a + b


def leak(n):
    if n < 0:
        os.environ["POISONED"] = "yes"
    return n


def stay(n):
    if n < 0:
        os._exit(0)


def count(n):
    steps = 0
    while n > 0:
        n -= 1
        steps += 1
    return steps


def open_():
    return {"size": 1}


def note(items):
    items.append(1)


def hidden():
    return [1]
`,
  "tests/test_a.py": `import os
import pytest
from lib import *

ready = []


@pytest.fixture(scope="module")
def opened():
    return open_()["size"]


class TestOuter:
    class TestInner:
        def test_adds(self):
            assert add(2, 3) == 5

    def test_opened(self, opened):
        assert opened == 1


def test_leaks_nothing():
    assert (leak(1), os.environ.get("POISONED")) == (1, None)


def test_stays():
    stay(1)


def test_counts():
    assert (count(3), LIMIT) == (3, "ten")


def test_gets_ready():
    ready.append(1)


def test_needs_the_one_before():
    note([])
    assert ready


@pytest.mark.skip
def test_is_skipped():
    assert hidden() == [1]


def test_fails_anyway():
    assert add(1, 1) == 3
`,
};

describe.each(Object.keys(VERSIONS).flatMap((runner) => chosen(runner).map((version) => [runner, version])))(
  "%s %j",
  (runner, version) => {
    const isPython = runner === "pytest";
    const make = () =>
      repoWith(
        runner,
        isPython ? { base: python, pip: version } : { base: javascript(RUNNERS[runner].spell), install: version },
      );

    it("tells assertions from crashes, hangs and silence, on the fast path and the isolated one", () => {
      const repo = make();
      const common = { add: "guarded", leak: "guarded", count: "guarded", note: "unguarded", hidden: "unreached" };
      const functions = isPython
        ? { ...common, open_: "crashed", stay: "unguarded" }
        : { ...common, open: "crashed", later: "crashed", quiet: "unguarded" };
      const fast = repo.expect(["audit"], { exit: 1, functions, notices: ["failing-test"] });
      expect(fast.notes).toEqual([]);
      expect(fast.functions.find(({ name }) => name === "add").by.name).toBe(
        isPython ? "TestOuter > TestInner > test_adds" : "outer > inner > adds",
      );
      repo.expect(["audit", "--isolate", "--only", "add", "--only", "note"], {
        exit: 1,
        functions: { add: "guarded", note: "unguarded" },
        notices: ["failing-test"],
      });
    });

    it("lets no mutant's leftovers reach the next", () => {
      const verdicts = mutantVerdicts(make().json(["mutate", "--jobs", "1"]));
      const expected = isPython
        ? [
            '3 "" killed',
            "11 True killed",
            "11 False survived",
            "11 n <= 0 survived",
            "17 True killed",
            "17 n <= 0 survived",
            "24 n += 1 timeout",
            "34 None survived",
          ]
        : [
            '1 "" killed',
            "6 true killed",
            "6 false survived",
            "6 n <= 0 survived",
            "10 undefined timeout",
            "13 true killed",
            "13 n <= 0 survived",
            "17 n + 1 timeout",
            "24 undefined survived",
          ];
      expect(verdicts.map((row) => row.replace(/^.*?:/, ""))).toEqual(expect.arrayContaining(expected));
    });

    it("records a red with `run`, and gives the runner's exit code", () => {
      const repo = make();
      expect(repo.redproof(["run"]).exit).toBe(1);
      const { reds, green, passed } = JSON.parse(repo.read(".redproof/ledger.jsonl"));
      expect({ reds: reds.map(({ name }) => name), green, passed }).toEqual({
        reds: [isPython ? "test_fails_anyway" : "fails anyway"],
        green: false,
        passed: isPython ? 7 : 8,
      });
    });
  },
);

describe("a version that the fast path does not know", () => {
  const withOld = (runner, version) => {
    const s = RUNNERS[runner].spell;
    const isModule = runner === "vitest";
    const base = {
      "package.json": JSON.stringify({ ...s.manifest, type: isModule ? "module" : "commonjs" }),
      "src/a.js": isModule ? "export const one = () => 1;\n" : "exports.one = () => 1;\n",
      "test/a.test.js": isModule
        ? s.file('import { one } from "../src/a.js";', s.it("is one", s.eq("one()", "1")))
        : s.it("is one", 'require("assert").equal(require("../src/a.js").one(), 1);'),
    };
    return repoWith(runner, { install: { [runner]: version, ...node(22) }, base });
  };

  it.runIf(IS_WHOLE).each([
    ["mocha", "9"],
    ["mocha", "6"],
    ["vitest", "1"],
  ])("%s %s keeps to the isolated path, and says so", (runner, version) => {
    const { notes, functions } = withOld(runner, version).expect(["audit"], { exit: 0 });
    expect(functions.map(({ verdict }) => verdict)).toEqual(["guarded"]);
    expect(notes.join()).toMatch(new RegExp(`process of its own.*not ${version}`));
  });

  it.runIf(IS_WHOLE).each([
    ["vitest", "0.34"],
    ["jest", "26"],
  ])("%s %s is refused by name", (runner, version) => {
    withOld(runner, version).expect(["audit"], { exit: 2, error: new RegExp(`${version}.* is too old`) });
  });
});

it("vitest 3 is run the plain way under a Vite that refuses files outside the project", () => {
  const { file, it: test, eq } = RUNNERS.vitest.spell;
  repoWith("vitest", {
    install: { vitest: "3.2.7", vite: "6.4.6" },
    base: { "src/lib.js": SOURCE },
    change: { "test/a.test.js": file(test("checks nothing", eq("1", "1"))) },
  }).expect(["check", "main"], { exit: 1, blocking: ["vacuous"] });
});

it("vitest goes on after a failure whose values cannot be printed", () => {
  const { file, it: test } = RUNNERS.vitest.spell;
  const source = (lines) =>
    `export function lend() {\n  const { proxy, revoke } = Proxy.revocable({}, {});\n  revoke();\n  ${lines}\n}\n`;
  const failsWith =
    'throw Object.assign(new Error("differs"), { name: "AssertionError", actual: [lent], expected: [1] });';
  const tests = file(
    'import { lend } from "../src/lib.js";',
    test("lends", `const lent = lend(); if (lent !== 1) ${failsWith}`),
    test("lends again", "expect(typeof lend()).toBe('number');"),
  );
  repoWith("vitest", {
    install: { vitest: "3.2.7", vite: "6.4.6" },
    base: { "src/lib.js": source("return proxy;") },
    change: { "src/lib.js": source("return 1;"), "test/a.test.js": tests },
  }).expect(["check", "main"], { exit: 0, tests: { lends: "good", "lends again": "good" } });
});
