import fs from "node:fs";
import { describe, expect, it } from "vitest";
import { changedDependencies } from "../../src/change/dependencies.ts";
import { loadConfig } from "../../src/project/config.ts";
import { isRunnerSetting } from "../../src/project/roles.ts";

import { besides } from "../../src/support/paths.ts";
import { projectOf } from "../support/project.js";

it.each([
  [
    "package-lock.json",
    (v) => `{ "packages": { "node_modules/@a/dep": { "version": "${v}" }, "node_modules/same": { "version": "1" } } }`,
  ],
  ["pnpm-lock.yaml", (v) => `packages:\n\n  '@a/dep@${v}':\n    x: 1\n\n  same@1.0.0:\n    x: 1\n`],
  [
    "yarn.lock",
    (v) => `# yarn lockfile v1\n"@a/dep@^1", "@a/dep@~1":\n  version "${v}"\n\nsame@^${v}:\n  version "1.0.0"\n`,
  ],
  ["yarn.lock", (v) => `"@a/dep@npm:^1":\n  version: ${v}\n`],
  ["bun.lock", (v) => `{ "packages": { "@a/dep": ["@a/dep@${v}", ""], "same": ["same@1.0.0", ""], }, }`],
  ["package.json", (v) => `{ "dependencies": { "@a/dep": "^${v}", "same": "1" } }`],
])("%s tells which dependency changed", (path, textFor) => {
  const [before, after] = ["1.0.0", "1.1.0"].map((version) => projectOf({ [path]: textFor(version) }).files);
  expect([...changedDependencies(before, after, [path])]).toEqual(["@a/dep"]);
});

it.each([
  ["uv.lock", (v) => `[[package]]\nname = "A_dep"\nversion = "${v}"\n[[package]]\nname = "same"\nversion = "1"`],
  ["pyproject.toml", (v) => `[project]\nversion = "${v}"\ndependencies = ["a-dep[x] >= ${v}", "same"]`],
  ["pyproject.toml", (v) => `[tool.poetry.group.dev.dependencies]\na-dep = "^${v}"`],
  ["pyproject.toml", (v) => `[dependency-groups]\ndev = [{ include-group = "test" }]\ntest = ["a-dep==${v}"]`],
  ["requirements.txt", (v) => `a-dep==${v}\r\nsame==1 # ${v}`],
])("%s tells which Python dependency changed", (path, textFor) => {
  const [before, after] = ["1.0.0", "1.1.0"].map((version) => projectOf({ [path]: textFor(version) }).files);
  expect([...changedDependencies(before, after, [path])]).toEqual(["adep"]);
});

describe("the configuration", () => {
  const load = (files) => loadConfig((path) => files[path]);

  it("is ours, else TDD Governor's, which is strict", () => {
    expect(
      load({ ".redproof/config.json": '{ "version": 1, "build": "make" }', ".governor/config.json": "{}" }),
    ).toEqual({ version: 1, build: "make" });
    expect(load({ ".governor/config.json": '{ "adapter": "jest" }' })).toEqual({ strict: true, adapter: "jest" });
  });

  it.each([
    ['{ "mutation": { "enable": true } }', 'unknown key "mutation.enable"'],
    ['{ "strict": "yes" }', '"strict" is "yes", but must be boolean'],
    ['{ "version": 2 }', '"version" is 2, but must be 1'],
    ["[]", "one JSON object"],
  ])("%s is refused", (json, message) => {
    expect(() => load({ ".redproof/config.json": json })).toThrow(message);
  });
});

it("each file has a role", () => {
  const roles = {
    "src/a.ts": "source",
    "src/app.config.ts": "source",
    "src/scripts/a.ts": "source",
    "src/a.spec.ts": "test",
    "tests/test_a.py": "test",
    "tests/conftest.py": "support",
    "test/data.json": "support",
    "src/helper.ts": "support",
    "vitest.config.ts": "support",
    "scripts/release.js": "aside",
    "rollup.config.js": "data",
    "src/made.js": "data",
    "src/marked.js": "data",
    "src/table.json": "data",
    "src/a.d.ts": "prose",
    "README.md": "prose",
  };
  const texts = {
    "src/helper.ts": 'import { vi } from "vitest";',
    "src/made.js": "// @generated",
    ".gitattributes": "src/marked.js linguist-generated\n",
  };
  const project = projectOf({ ...Object.fromEntries(Object.keys(roles).map((path) => [path, ""])), ...texts });
  expect(Object.fromEntries(Object.keys(roles).map((path) => [path, project.roleOf(path)]))).toEqual(roles);
});

it("source that only quotes a test is source", () => {
  const texts = {
    "src/scaffold.ts":
      'export const file = (name: string) => `\nimport { it } from "vitest";\nit("${name}", () => {});`;',
    "src/header.cjs": `module.exports = 'const test = require("node:test");';`,
    "src/usage.js": '/*\ndescribe("how to use it", () => {});\n*/',
    "src/ab_test.py": '"""\n    assert(split(1))\n"""',
    "src/scaffold.py": 'FILE = """\nimport pytest\ndef test_a(): ...\n"""',
  };
  const project = projectOf({ ...texts, "src/checks.js": "/* Ours. */\nit(`adds`, () => {});" });
  expect(Object.keys(texts).filter((path) => project.roleOf(path) !== "source")).toEqual([]);
  expect(project.roleOf("src/checks.js")).toBe("test");
});

it("source that imports a runner is source where the project is a plugin for that runner", () => {
  const project = projectOf({
    "package.json": '{ "peerDependencies": { "vitest": "*" } }',
    "src/matchers.js": 'import { expect } from "vitest";',
    "py/pyproject.toml": "[project.entry-points.pytest11]",
    "py/plugin.py": "import pytest",
    "py/test_a.py": "",
  });
  expect(["src/matchers.js", "py/plugin.py"].map((path) => project.roleOf(path))).toEqual(["source", "source"]);
});

it.each([
  ["jest.config.ts", "", "a.test.js", "jest"],
  [".mocharc.yml", "", "a.test.js", "mocha"],
  ["bunfig.toml", "[test]", "a.test.js", "bun"],
  ["tox.ini", "[pytest]", "test_a.py", "pytest"],
])("%s gives its runner away", (settings, text, test, runner) => {
  const [found] = projectOf({ "package.json": "{}", [settings]: text, [test]: "" }).suites();
  expect([found.runner.name, found.evidence, isRunnerSetting(settings)]).toEqual([runner, settings, true]);
});

it("a file that was read ahead stays as it was then", () => {
  const { files } = projectOf({ "a.js": "first" });
  files.preload(["a.js"]);
  fs.writeFileSync(`${files.repository.root}/a.js`, "second");
  expect(files.text("a.js")).toBe("first");
});

it("packages are found, and those that depend on a changed one are touched", () => {
  const manifest = (name, more) => JSON.stringify({ name, ...more });
  const project = projectOf({
    "package.json": "{}",
    "a/package.json": manifest("a", { devDependencies: { mocha: "1" } }),
    "b/package.json": manifest("b", { scripts: { test: "jest" }, dependencies: { a: "*" } }),
    "c/package.json": manifest("c"),
    "c/vitest.config.ts": "",
    "py/pyproject.toml": "",
    ...Object.fromEntries(
      ["a/test/x.js", "b/x.test.js", "c/x.test.js", "py/test_x.py", "a/index.js"].map((path) => [path, ""]),
    ),
  });
  expect(project.suites().map(({ dir, runner }) => `${dir} ${runner.name}`)).toEqual([
    "a mocha",
    "b jest",
    "c vitest",
    "py pytest",
  ]);
  expect(project.suitesTouchedBy(["a/index.js"]).map(({ dir }) => dir)).toEqual(["a", "b"]);
});

it("finds a file beside a module whose path has a space", () => {
  expect(besides("file:///a%20b/c.js", "d.py")).toBe("/a b/d.py");
});
