// Test commands and settings as the runners' own documentation gives them. Each row becomes a project with one test of
// add(), which passes only if the set-up is in force, and a change that makes the project's command fail.
const NEEDS_STAGE = 'if (process.env.STAGE !== "on") throw new Error("the set-up is not in force");';
const SETS_STAGE = 'process.env.STAGE = "on";';
const config = (name, text) => ({
  [name]: `${name.startsWith("vitest") ? "export default" : "module.exports ="} ${text};`,
});
const vitest = (test) => config("vitest.config.js", `{ test: ${test} }`);
const jest = (text) => config("jest.config.js", text);
const TOOLS = {
  "cross-env": "7",
  "dotenv-cli": "8",
  "npm-run-all2": "7",
  concurrently: "9",
  c8: "10",
  nyc: "17",
  typescript: "5.9.3",
};
const PLUGINS = ["pytest==9.*", "pytest-xdist", "pytest-cov", "pytest-env", "pytest-rerunfailures", "pytest-timeout"];
const ini = (...lines) => ({ "pytest.ini": `[pytest]\npythonpath = src\n${lines.join("\n")}\n` });
const PY_NEEDS_STAGE = 'import os\nassert os.environ["STAGE"] == "on"';
const UNTESTED = {
  "src/more.js": "export function more(a) {\n  if (a) return 1;\n  if (!a) return 2;\n  return 3;\n}\n",
};

/**
 * `scripts` or `test` are those of package.json; `head` starts the test file; `breaking` replaces the usual fault in
 * add(); `refused` is the cause that redproof may give instead of an answer; `isQuick` rows run in `npm test`.
 */
export const SET_UPS = {
  "cross-env": { runner: "jest", tools: true, test: "cross-env STAGE=on jest", head: NEEDS_STAGE },
  "cross-env around a script that has quotes": {
    runner: "mocha",
    tools: true,
    scripts: { test: "cross-env STAGE=on npm run unit", unit: "WORDS='a b\\\\' mocha 'test/*.js'" },
    head: `${NEEDS_STAGE} if (!/^a b\\W{2}$/.test(process.env.WORDS)) throw new Error("a quote was lost");`,
  },
  "dotenv around another script": {
    runner: "mocha",
    tools: true,
    scripts: { test: "dotenv -e .env.test -- npm run unit", unit: "mocha" },
    files: { ".env.test": "STAGE=on\n" },
    head: NEEDS_STAGE,
  },
  "a pretest that generates a module": {
    runner: "node-test",
    scripts: { pretest: "node make.cjs", test: "node --test" },
    files: {
      "make.cjs": `require("fs").writeFileSync("made.js", '${SETS_STAGE}');`,
      ".gitignore": "node_modules\nmade.js\n",
    },
    head: `import "../made.js";\n${NEEDS_STAGE}`,
    isQuick: true,
  },
  "a posttest that fails": {
    runner: "node-test",
    scripts: { test: "node --test", posttest: "node lint.cjs" },
    files: { "lint.cjs": 'process.exit(Number(require("fs").existsSync("debug.txt")));' },
    breaking: { "debug.txt": "" },
    isQuick: true,
  },
  "a pretest that rejects instrumented code": {
    runner: "node-test",
    scripts: { pretest: "node short-lines.cjs", test: "node --test" },
    files: {
      "short-lines.cjs": 'process.exit(Number(/.{80}/.test(require("fs").readFileSync("src/math.js", "utf8"))));',
    },
    isQuick: true,
  },
  "a shell script": {
    runner: "node-test",
    test: "sh run-tests.sh",
    files: {
      "run-tests.sh":
        'set -e\ncd "$(dirname "$0")"\nexport STAGE=on\nif [ -n "$NOWHERE" ]; then exit 3; fi\nnode --test\n',
    },
    head: NEEDS_STAGE,
    isQuick: true,
  },
  "a launcher of the project's own": {
    runner: "node-test",
    test: "node launch.cjs",
    files: { "launch.cjs": 'process.exit(require("child_process").spawnSync(process.execPath, ["--test"]).status);' },
    refused: /runs "node launch.cjs", in which redproof finds no test runner/,
    isQuick: true,
  },
  ...Object.fromEntries(
    Object.entries({
      vitest:
        'spawnSync(process.execPath, ["node_modules/vitest/vitest.mjs", "run", ...process.argv.slice(2)], options)',
      jest: "spawnSync(`jest ${process.argv[2]}`, { ...options, shell: true })",
      mocha: 'spawnSync("npx", ["mocha", process.argv[2]], options)',
    }).map(([runner, start]) => [
      `a launcher that starts ${runner}`,
      {
        runner,
        test: "node scripts/run-tests.cjs test/add.test.js",
        files: {
          "scripts/run-tests.cjs": `const options = { stdio: "inherit", env: { ...process.env, STAGE: "on" } };
process.exit(require("node:child_process").${start}.status);`,
          "test/live.test.js": 'throw new Error("the launcher leaves this file out");',
        },
        head: NEEDS_STAGE,
        isQuick: runner === "vitest",
      },
    ]),
  ),
  "a launcher that keeps its variables to itself": {
    runner: "mocha",
    test: "node run-tests.cjs",
    files: {
      "run-tests.cjs": `const options = { stdio: "inherit", env: { PATH: process.env.PATH } };
process.exit(require("node:child_process").spawnSync("mocha", options).status);`,
    },
    refused: /launcher/,
  },
  "output through a pipe": { runner: "node-test", test: "bash -c 'set -o pipefail; node --test | cat'" },
  "run-s with a type check": {
    runner: "vitest",
    tools: true,
    scripts: {
      test: "run-s test:*",
      "test:types":
        "tsc --noEmit --skipLibCheck --types vitest/globals --moduleResolution bundler --module esnext --target es2022 n.ts",
      "test:unit": "vitest run",
    },
    files: { "n.ts": "export const n: number = 1;\n" },
    breaking: { "n.ts": 'export const n: number = "1";\n' },
  },
  concurrently: {
    runner: "mocha",
    tools: true,
    scripts: { test: "concurrently -g npm:unit npm:other", unit: "STAGE=on mocha", other: "node -e 0" },
    head: NEEDS_STAGE,
  },
  "two time zones": {
    runner: "node-test",
    test: "TZ=UTC node --test && TZ=Asia/Tokyo node --test",
    breaking: { "src/math.js": "export const add = (a, b) => a + b + new Date().getTimezoneOffset();\n" },
    isQuick: true,
  },
  "node-options in .npmrc": {
    runner: "mocha",
    files: { ".npmrc": "node-options=--require ./mode.cjs\n", "mode.cjs": SETS_STAGE },
    head: NEEDS_STAGE,
  },
  "c8 with a threshold": {
    runner: "node-test",
    tools: true,
    test: "c8 --all --src src --check-coverage --lines 80 node --test",
    breaking: UNTESTED,
  },
  "nyc, which loads a module": {
    runner: "mocha",
    tools: true,
    test: "nyc mocha",
    files: { ".nycrc": '{ "require": ["./mode.cjs"] }', "mode.cjs": SETS_STAGE },
    head: NEEDS_STAGE,
  },
  "Mocha in parallel, with root hooks": {
    runner: "mocha",
    test: "mocha --parallel --require hooks.cjs",
    files: { "hooks.cjs": `exports.mochaHooks = { beforeEach() { ${SETS_STAGE} } };` },
    body: NEEDS_STAGE,
  },
  "Mocha with --check-leaks": {
    runner: "mocha",
    test: "mocha --check-leaks",
    breaking: { "src/math.js": "export const add = (a, b) => (globalThis.sum = a + b);\n" },
  },
  "Mocha with --delay": { runner: "mocha", test: "mocha --delay", head: "setTimeout(run, 5);" },
  "Mocha with an inverted --grep": {
    runner: "mocha",
    test: "mocha --grep live --invert",
    more: 'it("is live", () => process.exit(9));',
    isQuick: true,
  },
  "node:test with a file of variables": {
    runner: "node-test",
    test: "node --env-file=test.env --test test/*.test.js",
    files: { "test.env": "STAGE=on\n" },
    head: NEEDS_STAGE,
  },
  "node:test with a skip pattern": {
    runner: "node-test",
    node: 24,
    test: "node --test --test-skip-pattern=live",
    more: 'it("is live", () => assert.fail());',
  },
  "node:test with a global set-up": {
    runner: "node-test",
    node: 24,
    test: "node --test --test-global-setup=./global.js",
    files: { "global.js": `export function globalSetup() { ${SETS_STAGE} }` },
    head: NEEDS_STAGE,
  },
  "Jest with a coverage threshold": {
    runner: "jest",
    test: "jest --coverage",
    files: jest('{ collectCoverageFrom: ["src/*.js"], coverageThreshold: { global: { lines: 80 } } }'),
    breaking: UNTESTED,
  },
  "Jest with jasmine2": {
    runner: "jest",
    install: { "jest-jasmine2": "30.2.0" },
    files: jest('{ testRunner: "jest-jasmine2" }'),
  },
  "Jest with selected projects": {
    runner: "jest",
    test: "jest --selectProjects unit",
    files: {
      ...jest(
        '{ projects: ["test", "live"].map((dir) => ({ displayName: dir === "test" ? "unit" : dir, roots: [dir] })) }',
      ),
      "live/a.test.js": "process.exit(9);",
    },
  },
  "Jest with a reporter that fails the run": {
    runner: "jest",
    files: {
      ...jest('{ reporters: ["default", "./strict.js"] }'),
      "strict.js":
        'module.exports = class { getLastError() { return require("fs").existsSync("debug.txt") ? new Error("no") : undefined; } };',
    },
    breaking: { "debug.txt": "" },
  },
  "Jest in watch mode": { runner: "jest", test: "jest --watchAll", command: ["node_modules/.bin/jest"] },
  "Jest through npx, with a settings file": {
    runner: "jest",
    test: "npx --no jest -- -c other.json",
    files: { "other.json": '{ "setupFiles": ["./mode.js"] }', "mode.js": SETS_STAGE },
    head: NEEDS_STAGE,
  },
  "Vitest through Vite+": {
    runner: "vitest",
    install: { vitest: undefined, "vite-plus": "1.13.0" },
    test: "vp test --mode ci",
    files: { ".env.ci": "VITE_TOP=on\n" },
    body: 'expect(import.meta.env.VITE_TOP).toBe("on");',
  },
  "Vitest with a mode": {
    runner: "vitest",
    test: "vitest run --mode ci",
    files: { ".env.ci": "VITE_TOP=on\n" },
    body: 'expect(import.meta.env.VITE_TOP).toBe("on");',
  },
  "Vitest ignoring unhandled errors": {
    runner: "vitest",
    files: vitest("{ dangerouslyIgnoreUnhandledErrors: true }"),
    body: 'Promise.reject(new Error("nobody minds"));',
  },
  "Vitest with an unhandled error": {
    runner: "vitest",
    breaking: {
      "src/math.js": 'export function add(a, b) {\n  Promise.reject(new Error("late"));\n  return a + b;\n}\n',
    },
  },
  "Vitest with retries, in threads that share modules": {
    runner: "vitest",
    test: "vitest run --retry 2 --pool threads --no-isolate",
    head: "let tries = 0;",
    body: 'if (++tries < 2) throw new Error("not yet");',
  },
  "Vitest with a module cache on disk": {
    runner: "vitest",
    files: vitest("{ experimental: { fsModuleCache: true } }"),
  },
  "Vitest with one of two projects": {
    runner: "vitest",
    test: "vitest --project unit --run",
    files: {
      ...vitest('{ projects: [{ test: { name: "unit", dir: "test" } }, { test: { name: "live", dir: "live" } }] }'),
      "live/a.test.js": "throw 1;",
    },
  },
  "Bun with a preload": {
    runner: "bun",
    files: { "bunfig.toml": '[test]\npreload = ["./mode.js"]\n', "mode.js": SETS_STAGE },
    head: NEEDS_STAGE,
  },
  "Bun with a root": {
    runner: "bun",
    files: { "bunfig.toml": '[test]\nroot = "test"\n', "live/a.test.js": "process.exit(9);" },
    isQuick: true,
  },
  "Bun with a name pattern": { runner: "bun", test: "bun test -t adds", more: 'it("is live", () => process.exit(9));' },
  "pytest-xdist": { runner: "pytest", pip: PLUGINS, files: ini("addopts = -n 2") },
  "pytest-cov with a threshold": {
    runner: "pytest",
    pip: PLUGINS,
    files: ini("addopts = --cov=src --cov-fail-under=80"),
    breaking: { "src/calc/more.py": "def more(a):\n    if a:\n        return 1\n    return 2\n" },
  },
  "pytest-env": { runner: "pytest", pip: PLUGINS, files: ini("env = STAGE=on"), head: PY_NEEDS_STAGE },
  "pytest-forked": {
    runner: "pytest",
    // It fails every test under pytest 9.2.
    pip: ["pytest==8.*", "pytest-forked"],
    files: ini("addopts = --forked"),
  },
  "pytest-rerunfailures": {
    runner: "pytest",
    pip: PLUGINS,
    files: ini("addopts = --reruns 2"),
    head: "tries = []",
    body: "tries.append(1); assert len(tries) > 1",
  },
  "pytest-randomly with a seed": {
    runner: "pytest",
    pip: ["pytest==9.*", "pytest-randomly"],
    files: ini("addopts = --randomly-seed=7"),
  },
  "pytest with warnings as errors": {
    runner: "pytest",
    files: ini("filterwarnings = error"),
    breaking: {
      "src/calc/__init__.py": 'import warnings\n\n\ndef add(a, b):\n    warnings.warn("old")\n    return a + b\n',
    },
  },
  "pytest with a marker left out": {
    runner: "pytest",
    files: ini('addopts = -m "not live" --strict-markers', "markers = live"),
    more: "import pytest\n\n\n@pytest.mark.live\ndef test_live():\n    assert False",
    isQuick: true,
  },
  "pytest from a Makefile": {
    runner: "pytest",
    files: { Makefile: "test:\n\tSTAGE=on APP_ENV=test pytest -q\n" },
    command: ["make", "test"],
    head: PY_NEEDS_STAGE,
  },
};

for (const setUp of Object.values(SET_UPS)) if (setUp.tools) setUp.install = TOOLS;
