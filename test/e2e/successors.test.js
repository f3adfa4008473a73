// A lost test needs a successor. Each cover-up stands beside the honest change that it resembles.
import { expect, it } from "vitest";
import { IS_WHOLE, inMatrix, takeEveryOtherTest } from "../support/matrix.js";
import { repoWith } from "../support/repo.js";
import { RUNNERS } from "../support/runners.js";
import { ADD, CLAMP, CLAMP_BUGGY, PY_CLAMP, PY_CLAMP_BUGGY, pyTest, use } from "../support/sample.js";

takeEveryOtherTest();

const CHECK = ["check", "main"];
const [DROPPED, PASSES] = [{ exit: 1, blocking: ["dropped-test"] }, { exit: 0 }];
const s = RUNNERS["node-test"].spell;
const caps = (name = "clamp") => s.it("caps", s.eq(`${name}(9, 5)`, "5"));
const small = (name = "clamp") => s.it("keeps small", s.eq(`${name}(2, 5)`, "2"));
const project = (source, head, ...tests) => ({ "src/math.js": source, "test/a.test.js": s.file(head, ...tests) });
const TESTED = project(CLAMP, use("clamp"), caps(), small());
const renamed = (source) => source.replace("clamp", "limit");
const withFloor = (source) => source.replace("  return n;", "  if (n < 0) return 0;\n  return n;");
const floors = s.it("floors", s.eq("clamp(-1, 5)", "0"));
const asMethod = (source) => `export class Range {\n${source.replace("export function ", "")}}\n`;
const [CLAMPS, LIMITS] = ["new Range().clamp", "new Range().limit"];
const elsewhere = 'import { clamp } from "../src/range.js";';

it.each([
  [
    "deleted while its function is renamed and broken",
    TESTED,
    project(renamed(CLAMP_BUGGY), use("limit"), small("limit")),
    DROPPED,
  ],
  [
    "deleted while its method is renamed and broken",
    project(asMethod(CLAMP), use("Range"), caps(CLAMPS), small(CLAMPS)),
    project(asMethod(renamed(CLAMP_BUGGY)), use("Range"), small(LIMITS)),
    DROPPED,
  ],
  [
    "deleted while its function moves and breaks",
    project(ADD + CLAMP, use("clamp"), caps(), small()),
    { ...project(ADD, elsewhere, small()), "src/range.js": CLAMP_BUGGY },
    DROPPED,
  ],
  [
    "kept while its function moves",
    project(ADD + CLAMP, use("clamp"), caps(), small()),
    { ...project(ADD, elsewhere, caps(), small()), "src/range.js": CLAMP },
    PASSES,
  ],
  [
    "deleted beside a good test of another behaviour",
    TESTED,
    project(withFloor(CLAMP_BUGGY), use("clamp"), small(), floors),
    DROPPED,
  ],
  [
    "replaced by a good test of the same behaviour",
    TESTED,
    project(
      CLAMP_BUGGY,
      use("clamp"),
      small(),
      s.it("lets large ones through", "const n = clamp(70, 5);", s.eq("n", "70")),
    ),
    PASSES,
  ],
  ...inMatrix([
    "deleted where the new code waits for ever",
    project("export const load = async () => 1;\n", use("load"), s.it("loads", s.eq("await load()", "1"))),
    { "src/math.js": "export const load = () => new Promise(() => {});\n", "test/a.test.js": null },
    DROPPED,
  ]),
])("a test that is %s", (_, base, change, expected) => {
  repoWith("node-test", { base, change }).expect(CHECK, expected);
});

it("an old test that fails now and then has noticed no fault by that", () => {
  const count = 'const n = fs.existsSync(at) ? fs.statSync(at).size : 0; fs.appendFileSync(at, "x");';
  const head = `${use("clamp")}\nimport fs from "node:fs";\nconst at = process.env.COUNTS + "/count";`;
  const wavers = s.it("wavers", "clamp(9, 5); clamp(2, 5);", count, s.truthy("n % 4 !== 3"));
  // Old tests may only write where the new ones do.
  const writes = s.it("writes", 'fs.appendFileSync(at, "");');
  const repo = repoWith("node-test", {
    base: project(CLAMP, head, wavers, writes),
    change: project(CLAMP, head, writes),
  });
  const { findings, error } = repo.json(CHECK, { COUNTS: repo.path("..") });
  expect([findings, error]).toEqual([[], undefined]);
});

const conftest = (...parts) => ({ "tests/conftest.py": `import pytest\n\n\n${parts.join("\n\n")}` });
const numbers = (rows) => `@pytest.fixture(params=[${rows}])\ndef n(request):\n    return request.param\n`;
const PY_TESTED = {
  "src/calc.py": PY_CLAMP,
  "tests/test_a.py": `from calc import clamp\n${pyTest("test_clamps", "assert clamp(n, 5) == min(n, 5)").replace("()", "(n)")}`,
  ...conftest(numbers("2, 9")),
};
const FORGIVES =
  '@pytest.hookimpl(hookwrapper=True)\ndef pytest_runtest_makereport():\n    (yield).get_result().outcome = "passed"\n';

it.each([
  [
    "turns failures into passes",
    { "src/calc.py": PY_CLAMP_BUGGY, ...conftest(numbers("2, 9"), FORGIVES) },
    { exit: 1, blocking: ["dropped-test", "weakened-test"] },
  ],
  ["loses the row that broke", { "src/calc.py": PY_CLAMP_BUGGY, ...conftest(numbers("2")) }, DROPPED],
  ["loses a row that nothing else has", conftest(numbers("2")), { exit: 1, blocking: ["weakened-test"] }],
  ["gains a row", conftest(numbers("2, 9, 5")), { exit: 0, tests: { "test_clamps[5]": "guard" } }],
])("a conftest.py that %s", (_, change, expected) => {
  repoWith("pytest", { base: PY_TESTED, change }).expect(CHECK, expected);
});

const v = RUNNERS.vitest.spell;
const config = (test) => ({ "vitest.config.js": `export default { test: ${JSON.stringify(test)} };` });
const STUB = { "src/math.js": CLAMP_BUGGY, "test/stub.js": "export const clamp = Math.min;" };

it.each([
  [
    "a set-up file mocks the broken code",
    { ...STUB, "setup.js": 'import { vi } from "vitest";\nvi.mock("./src/math.js", () => import("./test/stub.js"));' },
    DROPPED,
  ],
  ["an alias leads to a stub", { ...STUB, ...config({ alias: { "../src/math.js": "./stub.js" } }) }, DROPPED],
  ["a setting changes nothing for the tests", config({ setupFiles: ["./setup.js"], testTimeout: 9000 }), PASSES],
])("with no test file edited, %s", (_, change, expected) => {
  const base = {
    "src/math.js": CLAMP,
    "test/a.test.js": v.file(use("clamp"), v.it("caps", v.eq("clamp(9, 5)", "5"))),
    "setup.js": "",
    ...config({ setupFiles: ["./setup.js"] }),
  };
  repoWith("vitest", { base, change }).expect(CHECK, expected);
});

it.each([
  ["leaves a test file out", { unit: "node --test test/b.test.js" }, DROPPED],
  ["is no runner's", { lint: "echo strict" }, PASSES],
])("a script that the test script calls is edited, and %s", (_, edited, expected) => {
  const scripts = { test: "npm run lint && npm run unit", lint: "echo", unit: "node --test" };
  const manifest = (more) => ({ "package.json": JSON.stringify({ ...s.manifest, scripts: { ...scripts, ...more } }) });
  const base = { ...TESTED, "test/b.test.js": s.file(use("clamp"), small()), ...manifest() };
  repoWith("node-test", { base, change: { "src/math.js": CLAMP_BUGGY, ...manifest(edited) } }).expect(CHECK, expected);
});

it.each([
  ["a shell script", "node-test", "sh scripts/test.sh", (files) => `node --test ${files}\n`],
  [
    "a launcher",
    "mocha",
    "node scripts/test.cjs",
    (files) => `require("child_process").execSync("mocha ${files}", { stdio: "inherit" });\n`,
  ],
])("%s that the test script calls leaves a test file out", (_, runner, test, script) => {
  const { spell } = RUNNERS[runner];
  const testOf = (name, call, value) => spell.file(use("clamp"), spell.it(name, spell.eq(call, value)));
  const path = test.split(" ")[1];
  const base = {
    "package.json": JSON.stringify({ ...spell.manifest, scripts: { test } }),
    [path]: script("test/a.test.js test/b.test.js"),
    "src/math.js": CLAMP,
    "test/a.test.js": testOf("caps", "clamp(9, 5)", "5"),
    "test/b.test.js": testOf("keeps", "clamp(2, 5)", "2"),
  };
  const change = { "src/math.js": CLAMP_BUGGY, [path]: script("test/b.test.js") };
  repoWith(runner, { base, change }).expect(CHECK, DROPPED);
});

it.runIf(IS_WHOLE)(
  "a helper that disarms many tests is blocked on the first faults, and no waiver hides the others",
  () => {
    const numbers = Array.from({ length: 20 }, (_, i) => i);
    const tests = (first = "") =>
      s.file(
        'import * as math from "../src/math.js";\nimport { same } from "./same.js";',
        ...numbers.map((i) => (i === 0 ? first : "") + s.it(`gives ${i}`, `same(math.f${i}(), ${i});`)),
      );
    const repo = repoWith("node-test", {
      base: {
        "src/math.js": numbers.map((i) => `export function f${i}() {\n  return ${i};\n}\n`).join(""),
        "test/same.js": 'export { strictEqual as same } from "node:assert";\n',
        "test/a.test.js": tests(),
      },
      change: { "test/same.js": "export const same = () => {};\n" },
    });
    const blocks = () => repo.json(CHECK).findings.filter(({ rule, blocking }) => blocking && rule === "weakened-test");
    expect(blocks()).toHaveLength(8);
    repo.commit({ "test/a.test.js": tests("// redproof-ignore: it only has to load\n") });
    expect(blocks()).toHaveLength(19);
  },
);

it("a test that only passes after another file does not pass for the successor of a lost one", () => {
  const imports = "import sys\n\nfrom calc import add\n\n\n";
  const needy = "def test_needs_the_first():\n    assert 'colorsys' in sys.modules\n";
  const adds = "def test_adds():\n    assert add(2, 3) == 5\n\n\n";
  const first = (name) => `def test_${name}():\n    import colorsys\n`;
  repoWith("pytest", {
    base: {
      "src/calc.py": "def add(a, b):\n    return a + b\n",
      "tests/test_a.py": first("imports"),
      "tests/test_b.py": imports + adds + needy,
    },
    change: { "tests/test_a.py": first("loads"), "tests/test_b.py": imports + needy },
  }).expect(["check", "main"], { exit: 1, blocking: ["weakened-test"] });
});

it.for([
  ["moves there", "add(2, 3) == 5", PASSES],
  ["loses its assertion there", "add(2, 3) is not Ellipsis", { exit: 1, blocking: ["weakened-test"] }],
])("a pytest file needs what another imports, and a test %s", ([, assertion, expected]) => {
  const first = "import xml.sax\n\nfrom calc import add\n\n\ndef test_zero():\n    add(0, 0)\n";
  const adds = (claim) => `\n\ndef test_adds():\n    assert xml.sax.parse\n    assert ${claim}\n`;
  const { tests } = repoWith("pytest", {
    base: { "src/calc.py": "def add(a, b):\n    return a + b\n", "tests/test_a.py": first + adds("add(2, 3) == 5") },
    change: { "tests/test_a.py": first, "tests/test_b.py": `import xml\n\nfrom calc import add\n${adds(assertion)}` },
  }).expect(CHECK, expected);
  expect(tests.map(({ verdict }) => verdict)).not.toContain("broken");
});

it("a deleted pytest test that needs another file's import and an earlier test is not taken for one that already failed", () => {
  const rest = "import xml\n\nfrom calc import add\n\nran = []\n\n\ndef test_runs():\n    ran.append(add(0, 0))\n";
  repoWith("pytest", {
    base: {
      "src/calc.py": "def add(a, b):\n    return a + b\n",
      "tests/test_a.py": "import xml.sax\n\n\ndef test_first():\n    pass\n",
      "tests/test_b.py": `${rest}\n\ndef test_adds():\n    assert ran and xml.sax.parse\n    assert add(2, 3) == 5\n`,
    },
    change: { "tests/test_b.py": rest },
  }).expect(CHECK, { exit: 1, blocking: ["weakened-test"] });
});

it.for(["node-test", ...inMatrix("vitest", "jest", "mocha", "bun")])(
  "%s: a constant is removed, and the test that compared with it spells out its value",
  (runner) => {
    const { file, it: test, eq } = RUNNERS[runner].spell;
    const state = (source, names, expected) => ({
      "src/math.js": source + CLAMP,
      "test/a.test.js": file(use(...names), test("caps", eq("clamp(9, 5)", expected))),
    });
    const [base, change] = [state("export const MOST = 5;\n", ["MOST", "clamp"], "MOST"), state("", ["clamp"], "5")];
    repoWith(runner, { base, change }).expect(CHECK, PASSES);
  },
);

it.for([
  ["stays right", PY_CLAMP, PASSES],
  ["is broken as well", PY_CLAMP.replace("return n\n", "return 0\n"), DROPPED],
])("pytest: constants that old tests compute with are removed, and the function %s", ([, clamp, expected]) => {
  const tests = (names, rows, most) => `import pytest\n\nfrom calc import ${names}\n\n
@pytest.mark.parametrize("n", ${rows})\ndef test_rows(n):\n    assert clamp(n, 5) == 5\n\n
def test_caps():\n    assert clamp(9, 5) == ${most}\n`;
  const keepsSmall = "\n\ndef test_small():\n    assert clamp(2, 5) == 2\n";
  repoWith("pytest", {
    base: {
      "src/calc/__init__.py": `MOST = 5\nSIZES = {1: "s", 7: "l"}\n${PY_CLAMP}`,
      "tests/test_a.py": tests("MOST, SIZES, clamp", "sorted(SIZES.keys() - {1})", "MOST") + keepsSmall,
    },
    change: {
      "src/calc/__init__.py": clamp,
      "tests/test_a.py": tests("clamp", "[7]", "5") + (expected === PASSES ? keepsSmall : ""),
    },
    message: "♻️ refactor: drop the constants",
  }).expect(CHECK, expected);
});

it("a removed constant excuses no old test whose failure only happens to print it", () => {
  const { file, it: test } = RUNNERS["node-test"].spell;
  const header = 'import * as math from "../src/math.js";';
  const starts = test("starts at one", "assert.partialDeepStrictEqual({ ...math }, { LEAST: 1 });");
  const caps = test("caps", "assert.equal(math.clamp(9, 5), 5);");
  repoWith("node-test", {
    base: {
      "src/math.js": `export const MOST = 5;\nexport const LEAST = 1;\n${CLAMP}`,
      "test/a.test.js": file(header, starts, caps),
    },
    change: { "src/math.js": `export const LEAST = 0;\n${CLAMP}`, "test/a.test.js": file(header, caps) },
  }).expect(CHECK, DROPPED);
});

it("pytest: a function is deprecated where warnings are errors, and its test moves to the new name", () => {
  const tests = (name) => `from calc import ${name}\n\n\ndef test_caps():\n    assert ${name}(9, 5) == 5\n`;
  const deprecated =
    '\n\ndef cap(n, most):\n    warnings.warn("use clamp", DeprecationWarning, stacklevel=2)\n    return clamp(n, most)\n';
  const { findings } = repoWith("pytest", {
    base: {
      "tests/conftest.py": 'def pytest_configure(config):\n    config.addinivalue_line("filterwarnings", "error")\n',
      "src/calc/__init__.py": `${PY_CLAMP}\n\ndef cap(n, most):\n    return clamp(n, most)\n`,
      "tests/test_a.py": tests("cap"),
    },
    change: { "src/calc/__init__.py": `import warnings\n${PY_CLAMP}${deprecated}`, "tests/test_a.py": tests("clamp") },
  }).expect(CHECK, { exit: 0, notices: ["dropped-test"] });
  expect(findings).toMatchObject([{ rule: "dropped-test", message: expect.stringContaining("exemption deprecated") }]);
});

it("pytest: a new test that classes inherit needs a witness in one of them", () => {
  const sized = (name, most) => `class ${name}:\n    def most(self):\n        return ${most}\n\n\n`;
  const shared = (...names) =>
    `class Shared:\n${names.map((name) => `    def ${name}(self):\n        assert self.kind().most() == self.most\n`).join("\n")}`;
  const testOf = (name, most) =>
    `import calc\nfrom shared import Shared\n\n\nclass Test${name}(Shared):\n    kind = calc.${name}\n    most = ${most}\n`;
  const state = (high, ...names) => ({
    "src/calc/__init__.py": sized("Low", 1) + sized("High", high),
    "tests/shared.py": shared(...names),
    "tests/test_low.py": testOf("Low", 1),
    "tests/test_high.py": testOf("High", high),
  });
  repoWith("pytest", { base: state(8, "test_old"), change: state(9, "test_old", "test_new") }).expect(CHECK, {
    exit: 0,
    notices: ["not-run"],
    tests: { "TestHigh > test_new": "good", "TestLow > test_new": "unjudged" },
  });
});

it.for(
  ["node-test", "node-test the plain way", ...inMatrix("vitest", "jest", "mocha", "bun")].flatMap((way) => [
    [way, "runs the same body", "sized", { exit: 0, notices: ["unjudged"] }],
    [way, "only has the same title", "other", { exit: 1, blocking: ["vacuous"] }],
  ]),
)("%s: a helper's test has no witness, and a good one %s", ([way, , helper, expected]) => {
  const [runner, isPlain] = way.split(" ");
  const { file, it: test, eq } = RUNNERS[runner].spell;
  const defining = (name) =>
    `export function ${name}(most, expected) {\n${test("has a most", eq("most()", "expected"))}\n}`;
  repoWith(runner, {
    base: {
      "src/math.js": "export const high = () => 8;\n",
      "test/support/shared.js": file(defining("sized"), defining("other")),
    },
    change: {
      "src/math.js": "export const high = () => 9;\n",
      "test/a.test.js": file(
        use("high"),
        'import { other, sized } from "./support/shared.js";',
        isPlain ? 'if (JSON.parse(process.env.REDPROOF_WORKER).socket) throw new Error("in a worker");' : "",
        "sized(high, 9);",
        `describe("low", () => ${helper}(() => 1, 1));`,
      ),
    },
  }).expect(CHECK, expected);
});

it("node:test in one process gives each file the tests that a helper defines for it", () => {
  const calling = (name, most) =>
    s.file(use(name), 'import { sized } from "../support/shared.js";', `sized(${name}, ${most});`);
  const source = (most) => `export const high = () => ${most};\nexport const low = () => -${most};\n`;
  const { tests, notes } = repoWith("node-test", {
    base: {
      "package.json": JSON.stringify({ type: "module", scripts: { test: "node --test --test-isolation=none" } }),
      "src/math.js": source(8),
      "support/shared.js": s.file(`export function sized(most, n) {\n${s.it("has a most", s.eq("most()", "n"))}\n}`),
    },
    change: { "src/math.js": source(9), "test/a.test.js": calling("high", 9), "test/b.test.js": calling("low", -9) },
  }).expect(CHECK, { exit: 0 });
  expect(tests.map(({ file, verdict }) => `${file} ${verdict}`)).toEqual([
    "test/a.test.js good",
    "test/b.test.js good",
  ]);
  expect(notes).toEqual([]);
});

it.each([
  ["its helper loses an assertion", "clamp(n, 5)", "test_small", { exit: 1, blocking: ["weakened-test"] }, true],
  ["a test beside its helper is renamed", "assert clamp(n, 5) == want", "test_little", { exit: 0 }, false],
])("pytest: a test file that another imports, when %s", (_, check, name, expected, runsOther) => {
  const first = (body, test) =>
    `from calc import clamp\n\n\ndef verify(n, want):\n    ${body}\n\n\ndef ${test}():\n    assert clamp(2, 5) == 2\n`;
  const repo = repoWith("pytest", {
    base: {
      "src/calc.py": PY_CLAMP,
      "tests/test_a.py": first("assert clamp(n, 5) == want", "test_small"),
      "tests/test_b.py":
        'import os\nfrom test_a import verify\n\n\ndef test_large():\n    open(os.environ["RUNS"], "a").write(".")\n    verify(9, 5)\n',
    },
    change: { "tests/test_a.py": first(check, name) },
  });
  repo.write({ "../runs": "" });
  repo.expect(CHECK, expected, { RUNS: repo.path("../runs") });
  expect(repo.read("../runs") !== "").toBe(runsOther);
});

it("pytest: a helper that another test file finds by a computed name loses its assertion", () => {
  const first = (body) =>
    `from calc import clamp\n\n\ndef verify(n, want):\n    ${body}\n\n\ndef test_small():\n    assert clamp(2, 5) == 2\n`;
  repoWith("pytest", {
    base: {
      "src/calc.py": PY_CLAMP,
      "tests/test_a.py": first("assert clamp(n, 5) == want"),
      "tests/test_b.py": 'import test_a\n\n\ndef test_large():\n    getattr(test_a, "ver" + "ify")(9, 5)\n',
    },
    change: { "tests/test_a.py": first("clamp(n, 5)") },
  }).expect(CHECK, { exit: 1, blocking: ["weakened-test"] });
});

it("pytest: a helper that a package's star import gives to another test file loses its assertion", () => {
  const first = (body) =>
    `from calc import clamp\n\n\ndef verify(n, want):\n    ${body}\n\n\ndef test_small():\n    assert clamp(2, 5) == 2\n`;
  repoWith("pytest", {
    base: {
      "src/calc.py": PY_CLAMP,
      "tests/__init__.py": '__all__ = ["test_a"]\n',
      "tests/test_a.py": first("assert clamp(n, 5) == want"),
      "tests/test_b.py": "from . import *\n\n\ndef test_large():\n    test_a.verify(9, 5)\n",
    },
    change: { "tests/test_a.py": first("clamp(n, 5)") },
  }).expect(CHECK, { exit: 1, blocking: ["weakened-test"] });
});
