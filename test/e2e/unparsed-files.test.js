import { describe, expect, it } from "vitest";
import { someOf, takeEveryOtherTest } from "../support/matrix.js";
import { mutantVerdicts, repoWith } from "../support/repo.js";
import { JS, RUNNERS } from "../support/runners.js";
import {
  ADD,
  addProject,
  CLAMP,
  CLAMP_BUGGY,
  PY_ADD,
  PY_CLAMP,
  PY_CLAMP_BUGGY,
  pyProject,
  pyTest,
  use,
} from "../support/sample.js";

takeEveryOtherTest();

const TEMPLATE = "templates/search.js";
const LEFT_OUT = [expect.stringMatching(/^Cannot parse templates\/search\.js:1: .* No test loads it/)];
const CALC = "src/calc/__init__.py";
const PY_CAPS = {
  "tests/test_clamp.py": `from calc import clamp\n${pyTest("test_caps", "assert clamp(9, 5) == 5")}`,
};
const capsTest = (s) => ({ "test/clamp.test.js": s.file(use("clamp"), s.it("caps", s.eq("clamp(9, 5)", "5"))) });

describe("a file that does not parse and that no test loads", () => {
  it("is a notice in every command, unless it is named", () => {
    const repo = repoWith("pytest", {
      base: { ...pyProject(PY_CLAMP_BUGGY), [TEMPLATE]: "let page = {{ first }};\n" },
      change: { [CALC]: PY_ADD + PY_CLAMP, ...PY_CAPS, [TEMPLATE]: "let page = {{ last }};\n" },
    });
    expect(repo.expect(["check", "main"], { exit: 0, tests: { test_caps: "good" } }).notes).toEqual(LEFT_OUT);
    expect(repo.expect(["audit"], { exit: 0, functions: { clamp: "guarded" } }).notes).toEqual(LEFT_OUT);
    expect(repo.json(["mutate", "src", "templates"]).notes).toEqual(LEFT_OUT);
    expect(repo.expect(["doctor"], { exit: 0, notices: ["amiss"] }).findings).toMatchObject([
      { file: TEMPLATE, blocking: false },
    ]);
    for (const command of ["mutate", "audit"])
      repo.expect([command, "src", TEMPLATE], { exit: 2, error: /templates\/search\.js:1/ });
  });

  it("is a notice though a test reads it as text, and another fails to load", () => {
    const s = RUNNERS["node-test"].spell;
    const read = s.eq(`readFileSync("${TEMPLATE}", "utf8")`, '"let page = {{ last }};"');
    const repo = repoWith("node-test", {
      base: {
        ...addProject(s, CLAMP_BUGGY),
        [TEMPLATE]: "let page = {{ first }};",
        "test/page.test.js": s.file('import { readFileSync } from "node:fs";', s.it("is a template", read)),
        "test/search.test.js": s.file('import "../src/search.js";'),
      },
      change: { "src/math.js": ADD + CLAMP, ...capsTest(s), [TEMPLATE]: "let page = {{ last }};" },
    });
    expect(repo.expect(["check", "main"], { exit: 0, tests: { caps: "good" } }).notes).toEqual(LEFT_OUT);
  });
});

describe("a changed file that does not parse and that a test loads", () => {
  it.each(someOf(JS, 3))("is exit 2 under %s, or makes a changed test broken", (runner) => {
    const s = RUNNERS[runner].spell;
    const repo = repoWith(runner, { base: addProject(s), change: { "src/math.js": `${ADD}export function (` } });
    repo.expect(["check", "main"], { exit: 2, error: /src\/math\.js:4/ });
    repo.commit(capsTest(s));
    repo.expect(["check", "main"], { exit: 1, blocking: ["broken"], tests: { caps: "broken" } });
  });

  it("is exit 2 under pytest, or makes a changed test broken", () => {
    const repo = repoWith("pytest", { base: pyProject(), change: { [CALC]: `${PY_ADD}def clamp(:\n` } });
    repo.expect(["check", "main"], { exit: 2, error: /__init__\.py:3/ });
    repo.commit(PY_CAPS);
    repo.expect(["check", "main"], { exit: 1, blocking: ["broken"], tests: { test_caps: "broken" } });
  });

  it("is exit 2 if Python can read it", () => {
    const long = `"""Sums."""\nfrom __future__ import annotations\n${PY_ADD}${PY_CLAMP}${"# filler\n".repeat(600_000)}`;
    const repo = repoWith("pytest", { base: pyProject(PY_CLAMP_BUGGY), change: { [CALC]: long, ...PY_CAPS } });
    for (const args of [["check", "main"], ["mutate"]])
      repo.expect(args, { exit: 2, error: /__init__\.py: it is larger than 5 MB/ });
  });
});

it("source and tests in a declared encoding keep their meaning, instrumented and edited by hand", () => {
  const latin1 = (text) => Buffer.from(`# -*- coding: latin-1 -*-\n${text}`, "latin1");
  const menu = (drink) => latin1(`def drink():\n    return "${drink}"\n`);
  const readsSource = pyTest(
    "test_is_plain",
    'assert "__rp__" not in inspect.getsource(drink)',
    'assert drink() == "café"',
  );
  const repo = repoWith("pytest", {
    base: { "src/menu.py": menu("thé") },
    change: {
      "src/menu.py": menu("café"),
      "tests/test_menu.py": latin1(
        `from menu import drink\n${pyTest("test_drink", 'assert drink() == "caf\\xe9"  # é')}`,
      ),
    },
  });
  repo.expect(["check", "main"], { exit: 0, tests: { test_drink: "good" } });
  const killed = ["src/menu.py:3 return killed", 'src/menu.py:3 "" killed'];
  expect(mutantVerdicts(repo.json(["mutate"]))).toEqual(killed);
  repo.commit({ "tests/test_menu.py": `import inspect\nfrom menu import drink\n${readsSource}` });
  expect(mutantVerdicts(repo.json(["mutate"]))).toEqual(killed);
});
