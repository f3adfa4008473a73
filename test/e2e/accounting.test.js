// Every test is accounted for, and every teardown runs.
import fs from "node:fs";
import path from "node:path";
import { describe, expect, it } from "vitest";
import { someOf, takeEveryOtherTest } from "../support/matrix.js";
import { repoWith, settings, tempDir } from "../support/repo.js";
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

const [CHECK, GATE] = [
  ["check", "main"],
  ["gate", "ci", "--base", "main"],
];
const s = RUNNERS["node-test"].spell;
const scripts = (own, spell = s) => ({ "package.json": JSON.stringify({ ...spell.manifest, scripts: own }) });
const fix = (file = "test/clamp.test.js", spell = s, ...more) => ({
  "src/math.js": ADD + CLAMP,
  [file]: spell.file(use("clamp"), ...more, spell.it("caps", spell.eq("clamp(9, 5)", "5"))),
});
const PY_FIX = {
  "src/calc/__init__.py": PY_ADD + PY_CLAMP,
  "tests/test_clamp.py": `from calc import clamp\n${pyTest("test_caps", "assert clamp(9, 5) == 5")}`,
};
const BROKEN_ADD = { "src/math.js": ADD.replace("+", "-") };

it("starts a second script only when the configuration names it", () => {
  const mark = path.join(tempDir(), "started");
  const repo = repoWith("node-test", {
    base: {
      ...addProject(s, CLAMP_BUGGY),
      ...scripts({ test: "node --test test/*.test.js", "test:live": `touch ${mark} && node --test live/*.js` }),
    },
    change: fix("live/clamp.test.js"),
  });
  const { findings } = repo.expect(CHECK, { exit: 1, blocking: ["not-run"] });
  expect(findings[0].advice).toContain('"suites": { "test:live": true }');
  repo.commit(settings({ suites: { "test:live": false } }));
  repo.expect(CHECK, { exit: 0, notices: ["not-run"] });
  repo.expect(GATE, { exit: 1, blocking: ["not-run"] });
  expect(fs.existsSync(mark)).toBe(false);
  repo.commit(settings({ suites: { "test:live": true } }));
  repo.expect(GATE, { exit: 0, tests: { caps: "good" } });
});

it.each([
  ["node-test", { base: addProject(s, CLAMP_BUGGY), change: fix("src/clamp.spec.js") }],
  [
    "mocha",
    {
      base: { ...addProject(RUNNERS.mocha.spell, CLAMP_BUGGY), ".mocharc.json": '{ "grep": "adds" }' },
      change: fix(undefined, RUNNERS.mocha.spell),
    },
  ],
  [
    "pytest",
    {
      base: { ...pyProject(PY_CLAMP_BUGGY), "pytest.ini": "[pytest]\npythonpath = src\naddopts = -k adds\n" },
      change: PY_FIX,
    },
  ],
  [
    "pytest",
    {
      base: {
        ...pyProject(PY_CLAMP_BUGGY),
        "conftest.py": "import pytest\n\n\ndef pytest_runtest_setup():\n    pytest.skip()\n",
      },
      change: PY_FIX,
    },
  ],
])("blocks a new test that %s leaves out", (runner, story) => {
  repoWith(runner, story).expect(CHECK, { exit: 1, blocking: ["not-run"] });
});

it("gives a notice for a Playwright test", () => {
  const test =
    'import { test } from "@playwright/test";\ntest("opens", async ({ page }) => {\n  await page.goto("/");\n});\n';
  repoWith("node-test", { base: addProject(s), change: { "e2e/home.spec.js": test } }).expect(GATE, {
    exit: 0,
    notices: ["not-run"],
  });
});

describe("a pull request cannot turn its failing suite green", () => {
  it.each([
    ["with a build", settings({ build: "rm test/add.test.js" })],
    ["with a command", settings({ command: "true" })],
    ["by swallowing the exit code", scripts({ test: "node --test || true" }), "broken"],
  ])("%s", (_, change, rule = "failing-test") => {
    repoWith("node-test", { base: addProject(s), change: { ...BROKEN_ADD, ...change } }).expect(GATE, {
      exit: 1,
      blocking: [rule],
      gates: { green: "block" },
    });
  });

  it.each(["exit 0", "echo passed", "node -e 0"])("with the script %s", (test) => {
    expect(
      repoWith("node-test", { base: addProject(s), change: { ...BROKEN_ADD, ...scripts({ test }) } }).redproof(GATE)
        .exit,
    ).not.toBe(0);
  });

  it("by ending pytest early", () => {
    const change = { "src/calc/__init__.py": PY_ADD.replace("+", "-"), "conftest.py": "import os\nos._exit(0)\n" };
    repoWith("pytest", { base: pyProject(), change }).expect(GATE, { exit: 2, error: /ran no test/ });
  });
});

it("gives no answer for a base that does not start", () => {
  const guard = 'import { clamp } from "./src/math.js";\nif (clamp(9, 5) !== 5) throw new Error("unsafe");\n';
  const base = {
    ...addProject(s, CLAMP_BUGGY),
    ...scripts({ test: "node guard.js && node --test" }),
    "guard.js": guard,
  };
  repoWith("node-test", { base, change: fix() }).expect(CHECK, {
    exit: 2,
    error: /cannot be run on the base[\s\S]*unsafe/,
  });
});

it.each(someOf(JS, 2))("takes the plain way for a file that the worker of %s gets wrong", (runner) => {
  const { spell } = RUNNERS[runner];
  const failsInWorker = 'if (JSON.parse(process.env.REDPROOF_WORKER).socket) throw new Error("in a worker");';
  const change = {
    "src/math.js": `${ADD}export function twice(n) {\n  return 2 * n;\n}\n`,
    "test/twice.test.js": spell.file(
      use("twice"),
      spell.it("doubles", failsInWorker, spell.eq("twice(4)", "8")),
      spell.it("idles", spell.eq("1", "1")),
    ),
  };
  const { notes } = repoWith(runner, { base: addProject(spell), change }).expect(CHECK, {
    exit: 1,
    tests: { doubles: "good", idles: "vacuous" },
  });
  expect(notes).toEqual([expect.stringContaining("test/twice.test.js was run the plain way")]);
});

it("does not call a test vacuous that only a worker cannot make fail", () => {
  const unlessInWorker = `if (!JSON.parse(process.env.REDPROOF_WORKER).socket) ${s.eq("clamp(9, 5)", "5")}`;
  const change = { ...fix(), "test/clamp.test.js": s.file(use("clamp"), s.it("caps", unlessInWorker)) };
  repoWith("node-test", { base: addProject(s, CLAMP_BUGGY), change }).expect(CHECK, {
    exit: 0,
    tests: { caps: "good" },
  });
});

describe("every teardown runs", () => {
  it("of pytest and its plugins", () => {
    const outside = tempDir();
    const conftest = `import atexit, os, tempfile
make = lambda: tempfile.mkdtemp(dir=${JSON.stringify(outside)})
atexit.register(os.rmdir, make())


def pytest_configure(config):
    config.database = make()


def pytest_unconfigure(config):
    os.rmdir(config.database)
`;
    repoWith("pytest", { base: { ...pyProject(PY_CLAMP_BUGGY), "conftest.py": conftest }, change: PY_FIX }).expect(
      CHECK,
      { exit: 0 },
    );
    expect(fs.readdirSync(outside)).toEqual([]);
  });

  it.each(["check", "mutate"])("of the test script, whose set-up cannot be made twice (%s)", (command) => {
    const database = path.join(tempDir(), "database");
    const base = {
      ...addProject(s, CLAMP_BUGGY),
      ...scripts({ pretest: `mkdir ${database}`, test: "node --test", posttest: `rmdir ${database}` }),
    };
    const change = fix(undefined, s, 'import fs from "node:fs";', `fs.readdirSync(${JSON.stringify(database)});`);
    const { error, findings } = repoWith("node-test", { base, change }).json([command]);
    expect([error, findings.filter(({ rule }) => rule !== "survived")]).toEqual([undefined, []]);
    expect(fs.existsSync(database)).toBe(false);
  });
});

it("does not start a nested package that is not installed and has nothing to do with the source", () => {
  const site = { "site/package.json": '{ "scripts": { "test": "vitest" } }', "site/a.test.js": "" };
  const repo = repoWith("node-test", {
    base: { ...addProject(s), ...site },
    change: { "src/math.js": ADD.replace("a + b", "b + a") },
  });
  expect(repo.expect(["mutate", "src/math.js"], { exit: 0 }).notes).toEqual([]);
  expect(repo.expect(GATE, { exit: 0 }).notes).toEqual([expect.stringContaining("The tests in site were left out")]);
});

it("makes no mutant that picks a resource", () => {
  const source =
    'export const url = () => {\n  const given = process.env["DATABASE_URL"] || "dev";\n  return given + "?" + "postgres://a/b";\n};\n';
  const test = s.file('import { url } from "../src/db.js";', s.it("has one", s.eq("url()", '"dev?postgres://a/b"')));
  const { mutants } = repoWith("node-test", { base: { "src/db.js": source, "test/db.test.js": test } }).expect(
    ["mutate"],
    { exit: 0 },
  );
  const places = (wanted) =>
    mutants.filter(({ verdict }) => verdict === wanted).map(({ line, operator }) => `${line} ${operator}`);
  expect(places("killed")).toEqual(["1 block", "3 string"]);
  expect(places("ignored").sort()).toEqual([
    "2 condition",
    "2 condition",
    "2 logical",
    "2 string",
    "2 string",
    "3 string",
  ]);
});
