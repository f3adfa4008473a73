import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { linesOf, stepsLine, suiteLine } from "../../src/project/command-lines.ts";
import { scriptVariables } from "../../src/project/manifest.ts";
import { nameOf } from "../../src/project/test-commands.ts";
import { runnerOf } from "../../src/project/test-scripts.ts";
import { refuseEmptyListing, whyUnlisted } from "../../src/project/unlisted.ts";
import { Script } from "../../src/scripts/script.ts";
import { projectOf } from "../support/project.js";
import { settings, tempDir } from "../support/repo.js";

const manifest = (scripts, more) => JSON.stringify({ scripts, ...more });
const withScripts = (scripts, files) =>
  projectOf({ "package.json": manifest(scripts), "test/a.test.js": "", ...files });
const summaryOf = ({ runner, invocation, command, unserved }) => ({
  runner: runner.name,
  ...invocation,
  dir: command.dir,
  unserved,
});

describe("the test script", () => {
  it.each([
    [
      { test: "eslint . && cross-env TZ=UTC c8 -r text mocha 'test/**/*.js' > out.txt" },
      { runner: "mocha", args: ["test/**/*.js"], leanWrappers: ["cross-env", "TZ=UTC"] },
    ],
    [
      {
        test: "npm run lint && npm run unit -- --ci",
        lint: "eslint",
        unit: "node --experimental-vm-modules node_modules/jest/bin/jest.js",
      },
      { runner: "jest", args: ["--ci"], nodeArgs: ["--experimental-vm-modules"], wrappers: [] },
    ],
    [
      { test: "run-s test:*", "test:unit": "pnpm vitest run", "test:unit:watch": "vitest" },
      { runner: "vitest", args: ["run"], wrappers: [] },
    ],
    [
      { test: "node --import tsx --test --test-reporter dot test/*.ts" },
      { runner: "node-test", args: ["test/*.ts"], nodeArgs: ["--import", "tsx", "--test-reporter", "dot"] },
    ],
    [{ test: "standard && borp" }, { runner: "node-test", args: [expect.stringMatching(/^\*\*\/\*\.test\./)] }],
    [{ test: "bun test tests" }, { runner: "bun", args: ["tests"] }],
    [
      { test: "rm -rf .cache/jest && cd app && dotenv -e .env.test -- jest" },
      { runner: "jest", dir: "app", wrappers: ["dotenv", "-e", ".env.test", "--"] },
    ],
    [
      { test: 'echo "Error: no test specified" && exit 1', "test:unit": "mocha", "test:e2e": "jest" },
      { runner: "mocha" },
    ],
    [{ test: 'pnpm run "/^test:.*/"', "test:types": "tsc", "test:spec": "vitest run" }, { runner: "vitest" }],
    [{ test: "concurrently --names jest npm:unit", unit: "mocha" }, { runner: "mocha" }],
    [{ test: "bash -c 'cd app && jest'" }, { runner: "jest", dir: "app" }],
    [{ test: "docker compose run app jest" }, { unserved: expect.stringContaining("through docker") }],
    [{ test: "for z in a b; do TZ=$z jest; done" }, { unserved: expect.stringContaining("in a loop") }],
    [{ test: "eslint . && react-scripts test" }, { unserved: expect.stringContaining("runs react-scripts") }],
    [{ test: "concurrently -k serve jest" }, { runner: "jest", wrappers: ["concurrently", "-k", "serve"] }],
  ])("%j", (scripts, expected) => {
    expect(withScripts(scripts).suites().map(summaryOf)).toMatchObject([expected]);
  });

  it.each([
    ["sh -c 'echo $0; jest' named", "named\nreplaced\n"],
    ["cd app && sh run.sh first", "first\nreplaced\n"],
  ])("%s runs as written around a command that is replaced", (text, output) => {
    const dir = tempDir();
    fs.mkdirSync(path.join(dir, "app"));
    const script = new Script([{ text }], { scripts: {}, read: (file) => ({ "app/run.sh": "echo $1\njest\n" })[file] });
    const line = script.render((command) => (runnerOf(command, script) ? "echo replaced" : undefined));
    expect(execFileSync("sh", ["-c", line], { cwd: dir, encoding: "utf8" })).toBe(output);
  });

  it.each([
    [{ test: "node setup-tests.js && jest" }, "jest"],
    [{ test: "node setup-tests.js && node run-tests.js && playwright test" }, "node run-tests.js"],
    [{ test: "node run-tests.js", posttest: "node setup-tests.js" }, "node run-tests.js"],
  ])("%j keeps a step that looks like a launcher", (scripts, runs) => {
    const text = 'require("child_process").execSync("jest --clearCache");';
    const suites = withScripts(scripts, { "setup-tests.js": text, "run-tests.js": text }).suites();
    expect(suites.map(({ command }) => command.text)).toEqual([runs]);
    expect(stepsLine(suites[0], scripts.posttest ? "after" : "before").line).toContain("node setup-tests.js");
  });

  it("is made of the shell scripts that it calls, in whatever folder", () => {
    const scripts = { test: "npm run lint && cd app && sh run.sh", lint: "eslint ." };
    const project = withScripts(scripts, { "app/run.sh": "jest\n", "run.sh": "", lint: "" });
    expect(["app/run.sh", "run.sh", "lint"].filter((file) => project.isOfTestCommand(file))).toEqual(["app/run.sh"]);
  });

  it("can be any text", async () => {
    const words = [
      "npm",
      "run",
      "test",
      "a",
      " ",
      "&&",
      "'",
      '"',
      "$",
      "${",
      "}",
      "\\",
      "A=1",
      ">",
      "(",
      "#",
      "jest",
      "--",
      "sh -c ",
      "run-s ",
      "|",
    ];
    const text = fc.array(fc.constantFrom(...words), { maxLength: 10 }).map((parts) => parts.join(""));
    const rendersAsWritten = (test, a) => {
      const script = new Script([{ text: test }], { scripts: { test, a }, read: () => undefined });
      for (const command of script.commands) runnerOf(command, script);
      return script.render() === test;
    };
    await fc.assert(fc.property(text, text, rendersAsWritten), { seed: 1, numRuns: 2000 });
  });

  it("has a suite for each command, and for each script that the configuration names", () => {
    const scripts = { test: "jest a && mocha b", "test:e2e": "jest c", "test:live": "jest d" };
    const suites = withScripts(scripts, settings({ suites: { "test:e2e": true, "test:live": false } })).suites();
    expect(suites.map(({ command }) => command.text)).toEqual(["jest a", "mocha b", "jest c"]);
  });

  it("is not replaced by a bare runner that every script wraps", () => {
    const files = { "package.json": manifest({ check: "dotenv -- jest" }, { devDependencies: { jest: "30" } }) };
    expect(withScripts({}, files).suites()[0].unserved).toContain('"suites": { "check": true }');
  });

  it.each([
    [{ ".github/workflows/ci.yml": "steps:\n  - run: bun test\n" }, "bun"],
    [{}, "vitest"],
  ])("is missing, and %j tells between two runners", (files, name) => {
    expect(withScripts({}, { "bun.lock": "", "vitest.config.ts": "", ...files }).suites()[0].runner.name).toBe(name);
  });

  it.each([
    ["test:\n\t@DATABASE_URL=x pytest -q\n", { args: ["-q"], unserved: undefined }],
    ["test:\n\tpytest -q\n", { args: [], unserved: undefined }],
    ["test-live:\n\tAPP_ENV=staging pytest\ntest:\n\tpytest -m 'not live'\n", { args: ["-m", "not live"] }],
    ["PY ?= python3\r\ntest:\r\n\t$(PY) -m pytest \\\r\n\t  tests/unit\r\n", { args: ["tests/unit"] }],
    ["test:\n\tpytest --cov tests/\n", { args: [] }],
    ["test: deps\n\tDATABASE_URL=$(shell cat url) pytest\n", { unserved: expect.stringContaining("cannot read") }],
  ])("of a Python project may be in its Makefile: %j", (Makefile, expected) => {
    const files = { Makefile, "tests/test_a.py": "", "tests/unit/test_b.py": "" };
    expect(projectOf(files).suites().map(summaryOf)).toMatchObject([expected]);
  });

  it.each([
    ['import test from "node:test";', undefined],
    ['import { run } from "node:test";', expect.stringContaining("finds no test runner")],
    ['import test from "tape";', expect.stringContaining("finds no test runner")],
  ])("may start one file with Node: %s", (text, unserved) => {
    const suites = withScripts({ test: "node test/a.test.js" }, { "test/a.test.js": text }).suites();
    expect(suites.map(summaryOf)).toMatchObject([{ runner: "node-test", unserved }]);
  });

  it("is one command, though it runs both languages", () => {
    const commands = withScripts({ test: "jest && pytest" }, { "setup.py": "", "test_a.py": "" }).commands();
    expect(commands.map(({ suites }) => suites.map(({ runner }) => runner.name))).toEqual([["jest", "pytest"]]);
  });

  it.each([
    [{ test: "playwright test" }, {}, ["the test script"]],
    [{ test: "playwright test" }, { "setup.py": "", "test_a.py": "" }, ["python -m pytest"]],
    [{ test: "playwright test", "test:unit": "vitest" }, {}, ["the test:unit script"]],
    [
      { test: "jest", live: "node live.js" },
      settings({ suites: { live: true } }),
      ["the test script", "the live script"],
    ],
    [{ test: "jest" }, settings({ suites: { test: false } }), []],
  ])("%j beside %j is run as %j", (scripts, files, names) => {
    expect(withScripts(scripts, files).commands().map(nameOf)).toEqual(names);
  });

  it("must exist if the configuration names it", () => {
    const named = (key) => withScripts({ test: "jest", e2e: "jest" }, settings({ suites: { [key]: true } }));
    expect(() => named("e3e").validate()).toThrow('"suites" has "e3e"');
    expect(named("e2e").validate().suites()).toHaveLength(2);
  });
});

describe("the root of a workspace", () => {
  const workspace = (test, more) =>
    projectOf({
      "package.json": manifest({ test }, { workspaces: ["packages/*"] }),
      "packages/a/package.json": manifest({ test: "jest", "test:unit": "jest unit" }, { name: "@org/a" }),
      "packages/a/a.test.js": "",
      "packages/b/package.json": manifest({ test: "mocha" }, { name: "bee" }),
      "packages/b/b.test.js": "",
      "packages/c/package.json": manifest({}, { devDependencies: { vitest: "4" } }),
      "packages/c/c.test.js": "",
      ...more,
    });
  const lines = (project) => project.suites().map(({ command }) => command.text);

  it.each([
    ["npm test --workspaces --if-present", ["jest", "mocha"]],
    ["npm t -w packages/a -- --ci", ["jest --ci"]],
    ["npm run test:unit --workspaces --if-present", ["jest unit"]],
    ["npm test --workspace=bee && npm run test:unit -w @org/a", ["jest unit", "mocha"]],
    ["pnpm -r --workspace-concurrency 1 test --bail", ["jest --bail", "mocha --bail"]],
    ["pnpm --filter '!bee' run test", ["jest"]],
    ["pnpm --filter a test", ["jest"]],
    ["pnpm --filter 'bee...' test", ["jest", "mocha"]],
    ["yarn workspace bee test", ["mocha"]],
    ["yarn workspaces foreach -pt --exclude '@org/*' run test", ["mocha"]],
    ["npx turbo run lint test --filter=./packages/b", ["mocha"]],
    ["yarn lerna run test --ignore bee", ["jest"]],
    ["nx run-many -t lint,test", ["jest", "mocha", "vitest run"]],
    ["cd packages/a && npm run test:unit", ["jest unit", "mocha", "vitest run"]],
  ])("with %s runs %j", (test, expected) => {
    const project = workspace(test);
    expect(lines(project)).toEqual(expected);
    expect(project.commands()[0]).toMatchObject({ dir: "", scriptName: "test" });
  });

  it.each(["yarn mocha --recursive test", "pnpm vitest --dir test", "bun test --filter a"])(
    "with %s starts a runner itself",
    (test) => {
      expect(withScripts({ test }).suites()).toMatchObject([{ dir: "", scriptName: "test", unserved: undefined }]);
    },
  );

  it("hands over to a package that has a script and no test files", () => {
    const project = workspace("npm test --workspaces", {
      "packages/c/package.json": manifest({ test: "tsd" }),
      "packages/c/c.test.js": null,
    });
    expect(project.commands()[0].inner.map(({ dir }) => dir)).toEqual(["packages/a", "packages/b", "packages/c"]);
  });

  it("leaves a package outside the workspace to its own script", () => {
    const project = workspace("pnpm -r test", {
      "pnpm-workspace.yaml": "packages:\n  - packages/*\n  - '!packages/b'\n",
    });
    expect(project.commands().map(nameOf)).toEqual(["the test script", "the test script in packages/b"]);
  });

  it.each([
    [undefined, ["jest"], { kind: "package", key: "packages/b#test" }],
    [false, ["jest"], { kind: "exempt" }],
    [true, ["jest", "mocha"], { kind: "unknown" }],
  ])("leaves out a package, of which the configuration says %s", (choice, expected, why) => {
    const project = workspace("npm test -w packages/a", settings({ suites: { "packages/b#test": choice } }));
    expect([lines(project), whyUnlisted(project, "packages/b/b.test.js")]).toMatchObject([expected, why]);
  });
});

describe("a line of the test script", () => {
  /** What it prints, where every program only says its name, its arguments and $MODE. */
  function transcriptOf({ line, dir }) {
    const cwd = tempDir();
    fs.mkdirSync(path.join(cwd, "app"));
    fs.writeFileSync(path.join(cwd, "app/test.env"), "# for tests\nexport MODE=a&b");
    for (const name of ["jest", "eslint", "make-db", "drop-db", "worker"])
      fs.writeFileSync(path.join(cwd, name), `#!/bin/sh\necho ${name} "$@" $MODE\n`, { mode: 0o755 });
    return String(
      execFileSync("sh", ["-c", line], { cwd: path.join(cwd, dir), env: { PATH: `${cwd}:${process.env.PATH}` } }),
    )
      .trim()
      .split("\n");
  }
  const scripts = {
    pretest: "eslint && make-db",
    test: "export MODE=a; env MODE=$MODE-b npm run unit",
    unit: 'jest "$MODE"',
    posttest: "drop-db",
  };
  const suite = () => withScripts(scripts).suites()[0];
  const launch = { program: "worker", args: ["it's", "$MODE"], env: { OTHER: "1" } };

  it("starts a worker through the wrappers, and nothing else", () => {
    expect(transcriptOf(suiteLine(suite(), launch))).toEqual(["worker it's a-b a-b"]);
  });

  it("runs the steps before and after, without the linter", () => {
    expect(["before", "after"].map((which) => transcriptOf(stepsLine(suite(), which)))).toEqual([
      ["make-db"],
      ["drop-db"],
    ]);
  });

  it("runs all of it with a reporter", () => {
    const [command] = withScripts(scripts).commands();
    expect(linesOf(command, new Map([[command.suites[0], launch]])).flatMap(transcriptOf)).toEqual([
      "eslint",
      "make-db",
      "worker it's a-b a-b",
      "drop-db",
    ]);
  });

  it("keeps the variables that the script has a program print", () => {
    const [own] = withScripts({ test: 'eval "$(echo export MODE=printed)" && jest' }).suites();
    expect(transcriptOf(suiteLine(own, { program: "worker", args: [] }))).toEqual(["worker printed"]);
  });

  it.each([
    ["export MODE = $(BASE)-db\nBASE := test\nexport DATABASE_URL = x\ntest:\n\tpytest\n", "test-db"],
    ["test: export MODE=own\ntest:\n\tpytest -m 'not live'\n", "own"],
    ["-include missing.env\nMODE ?= all\nexport\ntest:\n\tpytest\n", "all"],
    ["include app/test.env\nexport\ntest:\n\tpytest\n", "a&b"],
  ])("keeps the variables that a Makefile exports: %j", (Makefile, mode) => {
    const [own] = projectOf({ Makefile, "tests/test_a.py": "" }).suites();
    expect(transcriptOf(suiteLine(own, { program: "worker", args: [] }))).toEqual([`worker ${mode}`]);
  });

  it.each(["MODE=root turbo run test", "env MODE=root jest"])(
    "keeps what the root's %s puts around a package's script",
    (test) => {
      const files = {
        "package.json": manifest({ test }),
        "app/package.json": manifest({ test: "jest" }),
        "app/a.test.js": "",
      };
      expect(transcriptOf(suiteLine(projectOf(files).suites()[0], { program: "worker", args: [] }))).toEqual([
        "worker root",
      ]);
    },
  );

  it("gets a package manager's variables", () => {
    const { files } = projectOf({
      "package.json": manifest({}, { name: "a", config: { port: 1 } }),
      ".npmrc": "node-options=--x\r\n",
    });
    expect(scriptVariables(files, "")).toEqual({
      npm_package_name: "a",
      npm_package_config_port: "1",
      NODE_OPTIONS: "--x",
    });
  });
});

describe("a test file that no suite lists", () => {
  const scripts = {
    test: "jest",
    "test:watch": "jest --watch",
    "test:e2e": "jest -c e2e.json",
    "test:old": "ava legacy",
  };
  it.each([
    ["test/a.e2e-spec.js", "", {}, { kind: "script", key: "test:e2e" }],
    ["flows/a.js", "", {}, { kind: "script", key: "test:e2e" }],
    ["legacy/a.js", "", {}, { kind: "script", otherRunner: "ava" }],
    ["test/a.e2e-spec.js", "", { suites: { "test:e2e": false } }, { kind: "exempt" }],
    ["test/b.spec.js", 'import "@playwright/test";', {}, { kind: "exempt" }],
    ["test/b.spec.js", "", { testGlobs: ["!test/b.spec.js"] }, { kind: "exempt" }],
    ["test/b.spec.js", "", {}, { kind: "unknown" }],
  ])("%s %j %j", (file, text, config, expected) => {
    const project = withScripts(scripts, { [file]: text, "e2e.json": '{ "roots": ["flows"] }', ...settings(config) });
    expect(whyUnlisted(project, file)).toMatchObject(expected);
  });

  it("is named when the runner lists nothing", () => {
    const project = withScripts(scripts);
    expect(() => refuseEmptyListing(project, project.suites()[0])).toThrow(
      /jest ran no test in the repository root.* test\/a.test.js/,
    );
  });
});
