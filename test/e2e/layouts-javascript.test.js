// Projects as they really are, each with the real tool. Every one has the same fix, with a test that proves it.
import fs from "node:fs";
import path from "node:path";
import { describe, expect, it } from "vitest";
import { IS_WHOLE, inMatrix, sampleOf } from "../support/matrix.js";
import { repoWith, settings, tempDir } from "../support/repo.js";
import { RUNNERS } from "../support/runners.js";
import { ADD, CLAMP, CLAMP_BUGGY, use } from "../support/sample.js";
import { npmToolchain } from "../support/toolchains.js";

const manifest = (test, more) => ({
  "package.json": JSON.stringify({ name: "demo", private: true, scripts: { test }, ...more }),
});
const typed = (source) => source.replace("(n, max)", "(n: number, max: number): number");
const TSCONFIG = {
  "tsconfig.json":
    '{ "compilerOptions": { "strict": true, "target": "ES2020", "module": "commonjs", "esModuleInterop": true } }',
};
const NO_BABEL = { "@babel/core": null, "@babel/preset-env": null };
const vitestConfig = (config, imports = "") => ({ "vitest.config.js": `${imports}\nexport default ${config};\n` });

function proves(repo, name = "caps", notices = []) {
  repo.expect(["check", "main"], { exit: 0, tests: { [name]: "good" }, notices });
  return repo.expect(["audit"], { exit: 0, functions: { clamp: "guarded" } });
}

/** The fix to clamp in `file`, tested by `test`, which imports it from `from`. */
function fix(
  runner,
  { file = "src/clamp.js", test = "test/clamp.test.js", from = "../src/clamp.js", header = "", body, base, ...rest },
) {
  const s = RUNNERS[runner].spell;
  const spell = file.endsWith(".ts") ? typed : String;
  const tests = header + s.file(`import { clamp } from "${from}";`, s.it("caps", body ?? s.eq("clamp(9, 5)", "5")));
  return repoWith(runner, {
    ...rest,
    base: { [file]: spell(CLAMP_BUGGY), ...base },
    change: { [file]: spell(CLAMP), [test]: tests, ...rest.change },
  });
}
const TYPESCRIPT = { file: "src/clamp.ts", test: "test/clamp.test.ts", from: "../src/clamp" };

describe("transforms", () => {
  it.each([
    ...inMatrix([
      "ts-jest, with type checks on",
      "jest",
      {
        ...TYPESCRIPT,
        install: { ...NO_BABEL, "ts-jest": "29", typescript: "5", "@types/jest": "30" },
        base: { ...TSCONFIG, "babel.config.json": null, "jest.config.json": '{ "preset": "ts-jest" }' },
      },
    ]),
    ...inMatrix([
      "@swc/jest",
      "jest",
      {
        ...TYPESCRIPT,
        install: { ...NO_BABEL, "@swc/core": "1", "@swc/jest": "0.2" },
        base: { "babel.config.json": null, "jest.config.json": '{ "transform": { "\\\\.ts$": "@swc/jest" } }' },
      },
    ]),
    ...inMatrix([
      "Jest's ES module mode",
      "jest",
      {
        base: {
          ...manifest("NODE_OPTIONS=--experimental-vm-modules jest", { type: "module" }),
          "babel.config.json": null,
          "jest.config.json": '{ "transform": {} }',
        },
      },
    ]),
    ...inMatrix([
      "Mocha with ts-node",
      "mocha",
      {
        ...TYPESCRIPT,
        install: { "ts-node": "10", typescript: "5", "@types/node": "20", "@types/mocha": "10" },
        base: { ...TSCONFIG, ...manifest("mocha -r ts-node/register 'test/**/*.ts'") },
      },
    ]),
    ...inMatrix([
      "Mocha with tsx",
      "mocha",
      {
        ...TYPESCRIPT,
        install: { tsx: "4" },
        base: { ".mocharc.json": '{ "node-option": ["import=tsx"], "spec": "test/*.ts" }' },
      },
    ]),
    [
      "node:test with tsx",
      "node-test",
      { ...TYPESCRIPT, install: { tsx: "4" }, base: manifest("tsx --test test/*.test.ts", { type: "module" }) },
    ],
    ...inMatrix(["node:test with type stripping", "node-test", { ...TYPESCRIPT, from: "../src/clamp.ts" }]),
    ["bun with TypeScript", "bun", TYPESCRIPT],
    [
      "a Vitest alias",
      "vitest",
      {
        from: "@/clamp.js",
        base: vitestConfig('{ resolve: { alias: { "@": new URL("./src", import.meta.url).pathname } } }'),
      },
    ],
    ...inMatrix([
      "a Jest alias",
      "jest",
      { from: "@/clamp.js", base: { "jest.config.json": '{ "moduleNameMapper": { "^@/(.*)": "<rootDir>/src/$1" } }' } },
    ]),
    ["Vitest's threads", "vitest", { base: manifest("vitest run --pool=threads --coverage", { type: "module" }) }],
    [
      "Vitest projects",
      "vitest",
      {
        base: vitestConfig(
          '{ test: { projects: [{ test: { name: "other", include: ["other/*.js"] } }, { test: { name: "unit", include: ["test/*.js"], env: { TOP: "5" } } }] } }',
        ),
        body: "expect(clamp(9, Number(process.env.TOP))).toBe(5);",
      },
    ],
  ])("%s", (_, runner, layout) => {
    expect(proves(fix(runner, layout)).notes).toEqual([]);
  });
});

describe.runIf(IS_WHOLE)("a test file that two projects share", () => {
  it.each([
    [
      "vitest",
      vitestConfig('{ test: { projects: ["a", "b"].map((name) => ({ test: { name, env: { SIDE: name } } })) } }'),
    ],
    ...inMatrix([
      "jest",
      {
        "jest.config.js":
          'module.exports = { projects: ["a", "b"].map((name) => ({ displayName: name, setupFiles: [`./${name}.js`] })) };',
        "a.js": 'process.env.SIDE = "a";',
        "b.js": 'process.env.SIDE = "b";',
      },
    ]),
  ])("runs in both under %s", (runner, config) => {
    const s = RUNNERS[runner].spell;
    const base = {
      ...config,
      "src/sides.js": 'export function a() {\n  return "a";\n}\nexport function b() {\n  return "b";\n}\n',
      "test/sides.test.js": s.file(
        'import * as sides from "../src/sides.js";',
        s.it("knows its side", s.eq("sides[process.env.SIDE]()", "process.env.SIDE")),
      ),
    };
    const repo = repoWith(runner, { base });
    for (const flags of [[], ["--isolate"]])
      repo.expect(["audit", "src", ...flags], { exit: 0, functions: { a: "guarded", b: "guarded" } });

    const only = (side, test) => `if (process.env.SIDE === "${side}") ${test}`;
    const own = [only("a", s.it("idles", s.eq("1", "1"))), only("b", s.it("is b", s.eq("sides.b()", '"b"')))];
    repo.write({ "test/sides.test.js": [base["test/sides.test.js"], ...own].join("\n") });
    const tests = { "knows its side": "pre-existing", idles: "vacuous", "is b": "guard" };
    repo.expect(["check", "main"], { exit: 1, tests, notices: ["skipped-test", "skipped-test"] });
  });
});

it("a root hook in one Mocha test file runs for the others", () => {
  const s = RUNNERS.mocha.spell;
  const hook = s.file("beforeEach(function () {\n  this.top = 5;\n});", s.it("starts", s.eq("1", "1")));
  const test = s.file(
    'import { clamp } from "../src/clamp.js";',
    'it("caps", function () {',
    s.eq("clamp(9, this.top)", "5"),
    "});",
  );
  proves(fix("mocha", { base: { "test/start.test.js": hook }, change: { "test/clamp.test.js": test } }));
});

describe("components", () => {
  const counter = (cap) =>
    `export function clamp(n) {\n  return ${cap};\n}\nexport const Count = ({ n }) => <p>{clamp(n)}</p>;\n`;
  const reactTests = `import { render, screen } from "@testing-library/react";\nimport { Count } from "../src/Count.jsx";\nit("caps", () => {\n  render(<Count n={9} />);\n  screen.getByText("5");\n});\nit("starts with an empty page", () => {\n  render(<Count n={5} />);\n  screen.getByText("5");\n});\n`;
  const react = { react: "19", "react-dom": "19", "@testing-library/react": "16", "@testing-library/dom": "10" };

  it.runIf(IS_WHOLE).each([
    ["vitest", { ...react, jsdom: "26" }, vitestConfig('{ test: { environment: "jsdom", globals: true } }')],
    [
      "jest",
      { ...react, "jest-environment-jsdom": "30", "@babel/preset-react": "7" },
      {
        "jest.config.json": '{ "testEnvironment": "jsdom" }',
        "babel.config.json":
          '{ "presets": [["@babel/preset-env", { "targets": { "node": "current" } }], ["@babel/preset-react", { "runtime": "automatic" }]] }',
      },
    ],
  ])("React with Testing Library under %s", (runner, install, config) => {
    const repo = repoWith(runner, {
      install,
      base: { ...config, "src/Count.jsx": counter("n") },
      change: { "src/Count.jsx": counter("Math.min(n, 5)"), "test/count.test.jsx": reactTests },
    });
    proves(repo);
    expect(repo.expect(["mutate"], { exit: 0 }).mutants).toHaveLength(3);
  });

  it.runIf(IS_WHOLE)("Vue", () => {
    const component = (cap) =>
      `<template><p>{{ clamp(props.n) }}</p></template>\n<script setup lang="ts">\nconst props = defineProps({ n: { type: Number, default: 0 } });\nfunction clamp(n: number) {\n  return ${cap};\n}\n</script>\n`;
    const test =
      'import { mount } from "@vue/test-utils";\nimport { expect, it } from "vitest";\nimport Count from "../src/Count.vue";\nit("caps", () => expect(mount(Count, { props: { n: 9 } }).text()).toBe("5"));\n';
    const base = {
      ...vitestConfig('{ plugins: [vue()], test: { environment: "jsdom" } }', 'import vue from "@vitejs/plugin-vue";'),
      "src/Count.vue": component("n"),
    };
    proves(
      repoWith("vitest", {
        install: { vue: "3", "@vitejs/plugin-vue": "6", "@vue/test-utils": "2.4", jsdom: "26" },
        base,
        change: { "src/Count.vue": component("Math.min(n, 5)"), "test/count.test.js": test },
      }),
    );
  });

  it.runIf(IS_WHOLE)("Svelte", () => {
    const component = (cap) =>
      `<script module>\n  export const TOP = 5;\n</script>\n<script>\n  let { n = 0 } = $props();\n  let label = $derived(n > 0 ? "" : "-");\n  function clamp(n) {\n    return ${cap};\n  }\n</script>\n<p>{label}{clamp(n)}</p>\n`;
    const test =
      'import { render } from "svelte/server";\nimport { expect, it } from "vitest";\nimport Count from "../src/Count.svelte";\nit("caps", () => expect(render(Count, { props: { n: 9 } }).body).toContain("<p>5</p>"));\n';
    const base = {
      ...vitestConfig("{ plugins: [svelte()] }", 'import { svelte } from "@sveltejs/vite-plugin-svelte";'),
      "src/Count.svelte": component("n"),
    };
    proves(
      repoWith("vitest", {
        install: { svelte: "5", "@sveltejs/vite-plugin-svelte": "6", vite: "7" },
        base,
        change: { "src/Count.svelte": component("Math.min(n, TOP)"), "test/count.test.js": test },
      }),
    );
  });
});

describe("stored snapshots", () => {
  it.each(
    sampleOf(3, [
      ["vitest", "// Vitest Snapshot v1, https://vitest.dev/guide/snapshot.html"],
      ["jest", "// Jest Snapshot v1, https://jestjs.io/docs/snapshot-testing"],
      ["bun", "// Bun Snapshot v1, https://bun.sh/docs/test/snapshots"],
    ]),
  )("a test whose snapshot changed is edited, under %s", (runner, heading) => {
    const s = RUNNERS[runner].spell;
    const stored = (value) => ({
      "test/__snapshots__/clamp.test.js.snap": `${heading}\n\nexports[\`caps 1\`] = \`${value}\`;\n`,
    });
    const tests = s.file(
      'import { clamp } from "../src/clamp.js";',
      s.it("caps", "expect(clamp(9, 5)).toMatchSnapshot();"),
    );
    const repo = repoWith(runner, {
      base: { "src/clamp.js": CLAMP_BUGGY, "test/clamp.test.js": tests, ...stored(9) },
      change: { "src/clamp.js": CLAMP, ...stored(5) },
    });
    proves(repo, "caps", ["snapshot-changed"]);
  });
});

describe.runIf(IS_WHOLE)("global set-up", () => {
  const server = (port) => `const server = require("node:http").createServer((_, response) => response.end("5"));
exports.start = () => new Promise((resolve, reject) => server.on("error", reject).listen(${port}, "127.0.0.1", () => {
  process.env.URL_OF_TOP = "http://127.0.0.1:" + server.address().port;
  require("node:fs").appendFileSync(process.env.EVENTS, "+");
  resolve();
}));
exports.stop = () => { require("node:fs").appendFileSync(process.env.EVENTS, "-"); server.closeAllConnections(); server.close(); };\n`;
  const body = 'if (process.env.URL_OF_TOP === undefined) throw new Error("no set-up"); await 0;';

  it.each(
    sampleOf(3, [
      [
        "vitest",
        0,
        {
          ...vitestConfig('{ test: { globalSetup: "test/global.mjs" } }'),
          "test/global.mjs": 'export { start as setup, stop as teardown } from "./server.cjs";',
        },
      ],
      [
        "jest",
        0,
        {
          "jest.config.json": '{ "globalSetup": "./test/up.cjs", "globalTeardown": "./test/down.cjs" }',
          "test/up.cjs": 'module.exports = (globalThis.server = require("./server.cjs")).start;',
          "test/down.cjs": "module.exports = () => globalThis.server.stop();",
        },
      ],
      [
        "mocha",
        41873,
        {
          ".mocharc.json": '{ "require": "test/global.mjs", "spec": "test/*.test.js" }',
          "test/global.mjs": 'export { start as mochaGlobalSetup, stop as mochaGlobalTeardown } from "./server.cjs";',
        },
      ],
    ]),
  )("runs with its teardown under %s, on port %i", (runner, port, base) => {
    const repo = fix(runner, {
      base: { ...base, "test/server.cjs": server(port) },
      body: body + RUNNERS[runner].spell.eq("clamp(9, 5)", "5"),
    });
    repo.env.EVENTS = repo.path("../events");
    proves(repo);
    const events = repo.read("../events");
    expect(events.replaceAll("-", "")).toHaveLength(events.length / 2);
  });
});

describe("tests of built output", () => {
  const layout = { ...TYPESCRIPT, test: "test/clamp.test.js", from: "../dist/clamp.js", install: { typescript: "5" } };
  const base = {
    ".gitignore": "node_modules\ndist\n",
    "tsconfig.json":
      '{ "compilerOptions": { "strict": true, "noEmitOnError": true, "module": "nodenext", "outDir": "dist" }, "include": ["src"] }',
  };

  const builtBefore = (scripts) => {
    const repo = fix("node-test", {
      ...layout,
      base: { ...base, ...manifest("", { type: "module", scripts: { test: "node --test", ...scripts } }) },
    });
    repo.must("node_modules/.bin/tsc");
    return repo;
  };

  it.each([...inMatrix({}), { build: "echo makes something else" }])(
    "are no answer if nothing builds it: %j",
    (scripts) => {
      builtBefore(scripts).expect(["check", "main"], { exit: 2, error: /would never see a change/ });
    },
  );

  it("are built in each world by the build script", () => {
    proves(builtBefore({ build: "tsc" }));
  });

  it.runIf(IS_WHOLE)("are no answer if the build script reaches outside, which it cannot", () => {
    const site = tempDir();
    const repo = builtBefore({ build: "tsc", postbuild: `cp -r dist ${site} || true` });
    repo.expect(["check", "main"], { exit: 2, error: /the build script was stopped/ });
    expect(fs.readdirSync(site)).toEqual([]);
  });

  it.runIf(IS_WHOLE)("are built in each world by `build`", () => {
    proves(fix("node-test", { ...layout, base: { ...base, ...settings({ build: "tsc" }) } }));
  });

  it.runIf(IS_WHOLE)("get an answer where a test reads the source as text, and a mutant fails the type check", () => {
    const s = RUNNERS["node-test"].spell;
    const more = {
      ...settings({ build: "tsc" }),
      "src/idle.ts": "export function idle(): number {\n  return 1;\n}\n",
      "test/idle.test.js": s.file(
        'import { idle } from "../dist/idle.js";',
        s.it("is plain", "idle();", s.eq("/__rp/.test(String(idle))", "false")),
      ),
    };
    const repo = fix("node-test", { ...layout, base: { ...base, ...more } });
    repo.expect(["audit"], { exit: 1, functions: { idle: "unguarded", clamp: "guarded" } });
  });
});

describe("workspaces", () => {
  it.each([
    ...inMatrix(["npm", "*", () => ["npm", "install", "--no-audit"]]),
    ["pnpm", "workspace:*", () => [path.join(npmToolchain({ pnpm: "9" }), ".bin/pnpm"), "install"]],
    ...inMatrix([
      "yarn",
      "*",
      () => [path.join(npmToolchain({ yarn: "1" }), ".bin/yarn"), "install", "--ignore-engines"],
    ]),
  ])("%s, with another runner in each package", (_, range, install) => {
    const [mocha, nodeTest] = [RUNNERS.mocha.spell, RUNNERS["node-test"].spell];
    const member = (name, test, more) =>
      JSON.stringify({ name, version: "1.0.0", type: "module", main: "index.js", scripts: { test }, ...more });
    const repo = repoWith("node-test", {
      base: {
        "package.json": JSON.stringify({ private: true, workspaces: ["packages/*"] }),
        "pnpm-workspace.yaml": "packages:\n  - packages/*\n",
        ".gitignore": "node_modules\n*.lock\n*-lock.*\n",
        "packages/math/package.json": member("@demo/math", "node --test"),
        "packages/math/index.js": `${CLAMP_BUGGY}export const one = () => 1;\n`,
        "packages/math/test/one.test.js": nodeTest.file(
          'import { one } from "../index.js";',
          nodeTest.it("is one", nodeTest.eq("one()", "1")),
        ),
        "packages/app/package.json": member("@demo/app", "mocha", {
          dependencies: { "@demo/math": range },
          devDependencies: { mocha: "11.7.4" },
        }),
      },
      change: {
        "packages/math/index.js": `${CLAMP}export const one = () => 1;\n`,
        "packages/app/test/clamp.js": mocha.file(
          'import { clamp } from "@demo/math";',
          mocha.it("caps", mocha.eq("clamp(9, 5)", "5")),
        ),
      },
    });
    repo.must(...install());
    proves(repo);
    repo.expect(["audit", "packages/math"], { exit: 0, functions: { one: "guarded", clamp: "guarded" } });
    expect(repo.redproof(["doctor"]).stdout).toMatch(/packages\/app: mocha 11[\s\S]*packages\/math: node:test/);
  });

  it("refuses to judge tests that load the checkout", () => {
    const repo = fix("vitest", { from: "clamp" });
    repo.commit(vitestConfig(`{ resolve: { alias: { clamp: ${JSON.stringify(repo.path("src/clamp.js"))} } } }`));
    repo.expect(["check", "main"], { exit: 2, error: /from your checkout instead of the snapshot/ });
  });
});

it("two Vitest suites of one package each get their own new workers", () => {
  const { file, it: test, eq } = RUNNERS.vitest.spell;
  const adds = file(use("add"), test("adds", eq("add(2, 3)", "5")));
  repoWith("vitest", {
    base: {
      ...settings({ runTimeoutMs: 40_000 }),
      "package.json": JSON.stringify({ type: "module", scripts: { test: "vitest run test/a && vitest run test/b" } }),
      "src/math.js": ADD,
      "test/a1.test.js": adds,
      // A file that names an environment needs another worker.
      "test/a2.test.js": `// @vitest-${"environment"} node\n${adds}`,
      "test/b.test.js": adds,
    },
  }).expect(["audit", "--jobs", "1"], { exit: 0, functions: { add: "guarded" } });
});
