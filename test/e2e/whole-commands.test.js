// `green` and `run` agree with the project's whole command, and tests get all that it gives them.
import fs from "node:fs";
import path from "node:path";
import { describe, expect, it } from "vitest";
import { takeEveryOtherTest } from "../support/matrix.js";
import { repoWith, settings, tempDir } from "../support/repo.js";
import { RUNNERS } from "../support/runners.js";
import { ADD, addProject, CLAMP, CLAMP_BUGGY, PY_ADD, pyProject, pyTest, use } from "../support/sample.js";

takeEveryOtherTest();

const [CHECK, GATE] = [
  ["check", "main"],
  ["gate", "ci", "--base", "main"],
];
const s = RUNNERS["node-test"].spell;
const manifest = (scripts, more) => JSON.stringify({ type: "module", scripts, ...more });
const inside = (dir, files) =>
  Object.fromEntries(Object.entries(files).map(([name, text]) => [`${dir}/${name}`, text]));
const fix = (...more) => ({
  "src/math.js": ADD + CLAMP,
  "test/clamp.test.js": s.file(use("clamp"), ...more, s.it("caps", s.eq("clamp(9, 5)", "5"))),
});
const workspace = (scripts, test = "node --test") => ({
  "package.json": manifest(scripts, { workspaces: ["a", "b"] }),
  ...inside("a", { ...addProject(s, CLAMP_BUGGY), "package.json": manifest({ test }, { name: "a" }) }),
  "lint.js": "",
});
const FAILING_LINT = { "lint.js": "process.exit(1);\n" };
const PY_CHANGE = { "src/calc/__init__.py": `${PY_ADD}\n\nLIMIT = 1\n` };

describe("a failing step of the root's command", () => {
  it.each([
    [
      "before a runner that watches",
      workspace({ test: "node lint.js && npm test --workspaces" }, "node --test --watch"),
    ],
    ["in the configuration", { ...workspace({}), ...settings({ command: "npm test -w a && node lint.js" }) }],
    ["beside a runner for the packages' tests", workspace({ test: "node lint.js && node --test" })],
  ])("blocks, %s", (_, base) => {
    const repo = repoWith("node-test", { base, change: inside("a", fix()) });
    repo.expect(GATE, { exit: 0, tests: { caps: "good" } });
    expect(repo.redproof(["run"]).exit).toBe(0);
    repo.git("branch", "-f", "main");
    repo.commit(FAILING_LINT);
    repo.expect(GATE, { exit: 1, gates: { green: "block" }, blocking: ["failing-test"] });
    expect(repo.redproof(["run"]).exit).toBe(1);
  });
});

it("gives a package's tests what the root's pretest makes", () => {
  const base = workspace({ pretest: "echo > a/made.js", test: "npm test --workspaces" });
  const change = inside("a", fix('import "../made.js";'));
  repoWith("node-test", { base, change }).expect(CHECK, { exit: 0, tests: { caps: "good" } });
});

it.each([
  ["the root's filter", "npm test -w a", {}, 1],
  ["the configuration", "npm test --workspaces", settings({ suites: { "b#test": false } }), 0],
])("does not start a package that %s leaves out", (_, test, config, exit) => {
  const mark = path.join(tempDir(), "started");
  const b = { ...addProject(s, CLAMP_BUGGY), "package.json": manifest({ test: `touch ${mark} && node --test` }) };
  const base = { ...workspace({ test }), ...inside("b", b), ...config };
  const repo = repoWith("node-test", { base, change: inside("b", fix()) });
  repo.expect(GATE, { exit, gates: { green: "pass" }, [exit ? "blocking" : "notices"]: ["not-run"] });
  const { notes } = repo.expect(["mutate", "b"], { exit: 1, blocking: ["unreached"] });
  expect(notes).toEqual(exit === 1 ? [expect.stringContaining('"b#test": true')] : []);
  expect(fs.existsSync(mark)).toBe(false);
});

it.each([
  ["a command that says it found no tests", {}, { command: "node --test && echo No tests found && node lint.js" }],
  ["a named script with no runner", { live: "node lint.js" }, { suites: { live: true } }],
])("blocks when %s fails", (_, scripts, config) => {
  const base = {
    ...addProject(s),
    "package.json": manifest({ test: "node --test", ...scripts }),
    ...settings(config),
    "lint.js": "",
  };
  repoWith("node-test", { base, change: FAILING_LINT }).expect(GATE, {
    exit: 1,
    gates: { green: "block" },
    blocking: ["failing-test"],
  });
});

it("gives the arguments of run to the script's last runner", () => {
  const base = {
    "package.json": manifest({ test: "node --test one.js && node --test" }),
    "one.js": s.file(s.it("first")),
    "two.js": s.file(s.it("second")),
  };
  const { output } = repoWith("node-test", { base }).redproof(["run", "--", "two.js"]);
  expect(output.match(/first|second/g)).toEqual(["first", "second"]);
});

describe("the command of a Python project", () => {
  it.each([
    ["python -W error -m pytest", "import warnings\nwarnings.warn('old')\n", 2],
    ["pytest", "import beside\n", 2],
    [
      "python -m coverage run -m pytest && coverage report --include='src/*' --fail-under=100",
      "def idle():\n    pass\n",
    ],
    ["coverage run -m pytest", "raise SystemExit(3)\n"],
  ])("is not passed where %s fails", (command, fault, failures = 1) => {
    const base = { ...pyProject(), "beside.py": "", ...settings({ command }) };
    const test = `import calc\n${pyTest("test_limit", "assert calc.LIMIT == 1")}`;
    const change = { ...PY_CHANGE, "tests/test_limit.py": test };
    const repo = repoWith("pytest", { base, change, pip: ["pytest==9.*", "coverage"] });
    repo.expect(GATE, { exit: 0, tests: { test_limit: "good" } });
    repo.git("branch", "-f", "main");
    repo.commit({ "src/calc/__init__.py": PY_CHANGE["src/calc/__init__.py"] + fault });
    repo.expect(GATE, { exit: 1, blocking: Array(failures).fill("failing-test") });
    expect(repo.exec(["sh", "-c", command]).exit).not.toBe(0);
  });

  it("is run by the interpreter that it names", () => {
    const base = { ...pyProject(), ...settings({ command: "other/bin/python -m pytest" }) };
    repoWith("pytest", { base, change: PY_CHANGE }).expect(GATE, { exit: 2, error: /other\/bin\/python/ });
  });
});

it("keeps an option of Vitest whose value is the name of a command", () => {
  const v = RUNNERS.vitest.spell;
  const base = { ...addProject(v, CLAMP_BUGGY), "package.json": manifest({ test: "vitest run --mode dev" }) };
  const test = v.file(use("clamp"), v.it("caps", v.eq("[clamp(9, 5), import.meta.env.MODE]", '[5, "dev"]')));
  const change = { "src/math.js": ADD + CLAMP, "test/clamp.test.js": test };
  expect(repoWith("vitest", { base, change }).expect(CHECK, { exit: 0, tests: { caps: "good" } }).notes).toEqual([]);
});

it.each([
  ["node-test", "const maybe = process.env.LIVE ? describe : describe.skip;", "maybe", false],
  ["node-test", "const when = (on) => (on ? describe : describe.skip);", "when(process.env.LIVE)", false],
  ["node-test", "const never = describe.skip;", "never", true],
  [
    "pytest",
    'import pytest\n\nmissing = pytest.importorskip("missing")\n\n\ndef test_live():\n    assert 1',
    "",
    false,
  ],
  ["pytest", 'import sys\n\nif sys.platform == "other":\n\n    def test_live():\n        assert sys', "", false],
  ["pytest", "if False:\n\n    def test_live():\n        assert 1", "", true],
])("names what skips a new test of %s: %s", (runner, head, callee, blocking) => {
  const story =
    runner === "pytest"
      ? { base: pyProject(), change: { "tests/test_live.py": `${head}\n` } }
      : {
          base: addProject(s),
          change: { "test/live.test.js": s.file(head, `${callee}("live", () => {`, s.it("works"), "});") },
        };
  repoWith(runner, story).expect(CHECK, {
    exit: Number(blocking),
    [blocking ? "blocking" : "notices"]: ["skipped-test"],
  });
});

describe("a chosen runner does not shorten what green runs", () => {
  const adapter = "node-test";
  const other = { "package.json": manifest({ test: "node ../lint.js && mocha" }), "test/b.js": 'it("b", () => {});' };
  it.each([
    [
      "a script that the configuration names",
      {
        "package.json": manifest({ test: "node --test", live: "node lint.js" }),
        ...settings({ adapter, suites: { live: true } }),
      },
    ],
    [
      "a test script with no runner in it",
      { "package.json": manifest({ test: "node lint.js" }), ...settings({ adapter }) },
    ],
    [
      "a package with another runner",
      { "package.json": manifest({ test: "node --test test/*.js" }), ...inside("b", other), ...settings({ adapter }) },
    ],
  ])("%s", (_, files) => {
    const base = { ...addProject(s, CLAMP_BUGGY), "lint.js": "", ...files };
    const repo = repoWith("node-test", { base, change: fix(), install: RUNNERS.mocha.install });
    repo.expect(GATE, { exit: 0, tests: { caps: "good" } });
    repo.git("branch", "-f", "main");
    repo.commit(FAILING_LINT);
    repo.expect(GATE, { exit: 1, blocking: ["failing-test"] });
    expect([repo.redproof(["run"]).exit, repo.redproof(["run", "--runner", adapter]).exit]).toEqual([1, 0]);
  });
});

it("gives a notice for a new test that an imported alias of describe skips", () => {
  const helper =
    'import { describe } from "node:test";\nexport const onMars = process.env.MARS ? describe : describe.skip;';
  const change = fix(
    'import { onMars } from "../helper.js";',
    `onMars("far", () => { ${s.it("lands", s.eq("clamp(1, 5)", "1"))} });`,
  );
  const repo = repoWith("node-test", { base: { ...addProject(s, CLAMP_BUGGY), "helper.js": helper }, change });
  repo.expect(CHECK, { exit: 0, notices: ["skipped-test"] });
});
