// What differs between test runners: how a project is set up, and how a test file is spelled.

const expectStyle = {
  eq: (actual, expected) => `expect(${actual}).toEqual(${expected});`,
  throws: (call) => `expect(() => ${call}).toThrow();`,
  truthy: (value) => `expect(${value}).toBeTruthy();`,
  beforeAll: "beforeAll",
  afterAll: "afterAll",
};
const assertStyle = {
  eq: (actual, expected) => `assert.deepStrictEqual(${actual}, ${expected});`,
  throws: (call) => `assert.throws(() => ${call});`,
  truthy: (value) => `assert.ok(${value});`,
  beforeAll: "before",
  afterAll: "after",
};
const EXPECT_NAMES = "{ afterAll, afterEach, beforeAll, beforeEach, describe, expect, it }";
const ASSERT = 'import assert from "node:assert";';

function javascript(runner, { script, install = {}, header = "", style, type = "module", files = {} }) {
  const manifest = { name: "demo", private: true, type, scripts: { test: script } };
  const it = (title, ...body) =>
    `it(${JSON.stringify(title)}, ${/\bawait\b/.test(body) ? "async " : ""}() => {\n  ${body.join("\n  ")}\n});`;
  return {
    install,
    files: { "package.json": JSON.stringify(manifest), ".gitignore": "node_modules\n", ...files },
    spell: { ...style, runner, manifest, it, file: (...parts) => `${[header, ...parts].join("\n")}\n` },
  };
}

export const RUNNERS = {
  vitest: javascript("vitest", {
    script: "vitest run",
    install: { vitest: "4.1.12" },
    header: `import ${EXPECT_NAMES} from "vitest";`,
    style: expectStyle,
  }),
  jest: javascript("jest", {
    script: "jest",
    install: { jest: "30.2.0", "@babel/core": "7.28.4", "@babel/preset-env": "7.28.3" },
    style: expectStyle,
    type: "commonjs",
    files: { "babel.config.json": '{ "presets": [["@babel/preset-env", { "targets": { "node": "current" } }]] }' },
  }),
  mocha: javascript("mocha", { script: "mocha", install: { mocha: "11.7.4" }, header: ASSERT, style: assertStyle }),
  "node-test": javascript("node-test", {
    script: "node --test",
    header: `${ASSERT}\nimport { after, afterEach, before, beforeEach, describe, it } from "node:test";`,
    style: assertStyle,
  }),
  bun: javascript("bun", {
    script: "bun test",
    install: { bun: "1.3.0" },
    header: `import ${EXPECT_NAMES} from "bun:test";`,
    style: expectStyle,
  }),
  pytest: {
    install: {},
    pip: ["pytest==9.*"],
    files: {
      "pyproject.toml": '[project]\nname = "demo"\nversion = "0"\n\n[tool.pytest.ini_options]\npythonpath = ["src"]\n',
      ".gitignore": "__pycache__\n.pytest_cache\n.venv\n",
    },
    spell: { runner: "pytest" },
  },
};

export const JS = ["vitest", "jest", "mocha", "node-test", "bun"];
