// Changes as real projects make them, each with its right answer.
import { it } from "vitest";
import { takeEveryOtherTest } from "../support/matrix.js";
import { repoWith } from "../support/repo.js";
import { RUNNERS } from "../support/runners.js";
import { ADD, CLAMP, CLAMP_BUGGY, PY_ADD, PY_CLAMP, PY_CLAMP_BUGGY, use } from "../support/sample.js";

takeEveryOtherTest();

const s = RUNNERS["node-test"].spell;
const caps = (from, assertion = s.eq("clamp(9, 5)", "5")) =>
  s.file(`import { clamp } from "../src/${from}";`, s.it("caps", assertion));
const cases = (rows) =>
  s.file(
    use("clamp"),
    "function check(n, want) {",
    "it(`clamps ${n} in ${process.cwd()}`, () => assert.equal(clamp(n, 5), want));",
    "}",
    ...rows.map((row) => `check(${row});`),
  );
const adders = (last) =>
  s.file(
    use("add"),
    "function sums(n) {",
    "it(`sums ${n}`, () => assert.equal(add(n, n), 2 * n));",
    "}",
    "sums(2);",
    last,
  );
const overNines = (name, body) => `\n\n@pytest.mark.parametrize("n", [9, 99])\ndef test_${name}(n):\n    ${body}\n`;
const routes = (...paths) =>
  `const routes = {};\n${paths.map((path) => `Reflect.set(routes, "${path}", () => "${path}".length);\n`).join("")}export const get = (path) => routes[path]?.();\n`;
const routeTests = (...paths) =>
  s.file(use("get"), ...paths.map((path) => s.it(path, s.eq(`get("${path}")`, path.length))));
const commonJs = (names, ...tests) =>
  `const { test } = require("node:test");\nconst assert = require("node:assert");\nconst { ${names} } = require("../src/m.cjs");\n${tests.map(([call, want]) => `test("${call}", () => assert.equal(${call}, ${want}));\n`).join("")}`;
const PY_TEST = "from calc import clamp\n\n\ndef test_caps():\n    assert clamp(9, 5) == 5\n";
const checker = (body) =>
  `from calc import add\n\n\nclass Base:\n    def same(self, a, b):\n        ${body}\n\n\nclass TestAdd(Base):\n    def test_adds(self):\n        self.same(add(2, 3), 5)\n`;
const inherits = (mark) =>
  `import pytest\nfrom contract import Contract\n\n\n${mark}class TestAdd(Contract):\n    pass\n`;
const CONTRACT = {
  "src/calc.py": PY_ADD,
  "tests/contract.py":
    "from calc import add\n\n\nclass Contract:\n    def test_adds(self):\n        assert add(2, 3) == 5\n",
  "tests/test_add.py": inherits(""),
};
const fixtureRows = (rows) =>
  `import pytest\nfrom calc import clamp\n\n\n@pytest.fixture(params=[${rows}])\ndef n(request):\n    return request.param\n\n\ndef test_small(n):\n    assert clamp(n, 5) == n\n`;

it.each([
  [
    "a fix to source with a test-like name",
    "node-test",
    { "src/ab-test.js": CLAMP_BUGGY },
    { "src/ab-test.js": CLAMP, "test/a.test.js": caps("ab-test.js") },
    { exit: 0, tests: { caps: "good" } },
  ],
  [
    "a new call of a helper that defines tests, with a path in its title",
    "node-test",
    { "src/math.js": CLAMP_BUGGY, "test/a.test.js": cases(["1, 1"]) },
    { "src/math.js": CLAMP, "test/a.test.js": cases(["1, 1", "9, 5"]) },
    { exit: 0 },
  ],
  [
    "an old test moved into a helper, beside a fix",
    "node-test",
    { "src/math.js": `${CLAMP_BUGGY}\n${ADD}`, "test/a.test.js": adders(s.it("sums 1", s.eq("add(1, 1)", "2"))) },
    { "src/math.js": `${CLAMP}\n${ADD}`, "test/a.test.js": adders("sums(1);"), "test/b.test.js": caps("math.js") },
    { exit: 0, tests: { "sums 1": "pre-existing" } },
  ],
  [
    "a test that swallows its failure, on code that a mutant makes loop for ever",
    "node-test",
    { "src/math.js": ADD },
    {
      "src/math.js": `${ADD}\nexport function count(n) {\n  let i = 0;\n  while (i < n) i++;\n  return i;\n}\n`,
      "test/a.test.js": s.file(use("count"), s.it("counts", `try { ${s.eq("count(3)", "3")} } catch {}`)),
    },
    { exit: 1, tests: { counts: "vacuous" }, blocking: ["unproven-change"] },
  ],
  [
    "a useless test that borrows a good test's table",
    "pytest",
    { "src/calc.py": PY_CLAMP_BUGGY },
    {
      "src/calc.py": PY_CLAMP,
      "tests/test_a.py": `import pytest\nfrom calc import clamp\n${overNines("caps", "assert clamp(n, 5) == 5")}${overNines("runs", "clamp(n, 5)")}`,
    },
    { exit: 1, blocking: ["vacuous", "vacuous"] },
  ],
  [
    "a route removed with its test",
    "node-test",
    { "src/math.js": routes("a", "old"), "test/a.test.js": routeTests("a", "old") },
    { "src/math.js": routes("a"), "test/a.test.js": routeTests("a") },
    { exit: 0 },
  ],
  [
    "a test loosened while its source moves",
    "node-test",
    { "src/a.js": CLAMP, "test/a.test.js": caps("a.js") },
    { "src/a.js": null, "src/b.js": CLAMP, "test/a.test.js": caps("b.js", s.truthy("clamp(9, 5)")) },
    { exit: 1, blocking: ["weakened-test"] },
  ],
  [
    "a broken test deleted beside a removed function, in CommonJS",
    "node-test",
    {
      "src/m.cjs": "exports.two = () => 2;\nexports.old = () => 1;\n",
      "test/a.test.cjs": commonJs("two, old", ["two()", 2], ["old()", 1]),
    },
    { "src/m.cjs": "exports.two = () => 3;\n", "test/a.test.cjs": null },
    { exit: 1, blocking: ["dropped-test"] },
  ],
  [
    "a runner that is not served",
    "node-test",
    { "package.json": '{ "scripts": { "test": "tap" } }', "src/math.js": ADD },
    { "test/a.test.js": "" },
    { exit: 2, error: /tap, which redproof does not serve/ },
  ],
  [
    "a module that skips itself on another system",
    "pytest",
    { "src/calc.py": PY_CLAMP_BUGGY },
    {
      "src/calc.py": PY_CLAMP,
      "tests/test_a.py": `import pytest, sys\n\nif sys.platform == "aix":\n    pytest.skip("no", allow_module_level=True)\n${PY_TEST}`,
    },
    { exit: 0, notices: ["skipped-test"] },
  ],
  [
    "a base class that stops asserting",
    "pytest",
    { "src/calc.py": PY_ADD, "tests/test_a.py": checker("assert a == b") },
    { "tests/test_a.py": checker("pass") },
    { exit: 1, blocking: ["weakened-test"] },
  ],
  [
    "inherited tests that are skipped",
    "pytest",
    CONTRACT,
    { "tests/test_add.py": inherits("@pytest.mark.skip\n") },
    { exit: 1, blocking: ["skipped-test"] },
  ],
  [
    "inherited tests that are deleted",
    "pytest",
    CONTRACT,
    { "tests/test_add.py": null },
    { exit: 1, blocking: ["weakened-test"] },
  ],
  [
    "a fixture's new row that misses the bug",
    "pytest",
    { "src/calc.py": PY_CLAMP_BUGGY, "tests/test_a.py": fixtureRows("1") },
    { "src/calc.py": PY_CLAMP, "tests/test_a.py": fixtureRows("1, 2") },
    { exit: 1, blocking: ["unproven-change"] },
  ],
])("%s", (_, runner, base, change, expected) => {
  repoWith(runner, { base, change }).expect(["check", "main"], expected);
});

it("a revert takes its own tests along, and excuses nothing else", () => {
  const repo = repoWith("node-test", {
    base: { "src/math.js": CLAMP_BUGGY, "src/b.js": CLAMP, "test/b.test.js": caps("b.js") },
    change: { "src/math.js": CLAMP, "test/a.test.js": caps("math.js") },
  });
  repo.git("branch", "-f", "main");
  repo.git("revert", "--no-edit", "HEAD");
  repo.expect(["check", "main"], { exit: 0, notices: ["dropped-test"] });
  repo.commit({ "test/b.test.js": null });
  repo.expect(["check", "main"], { exit: 1, blocking: ["weakened-test"], notices: ["dropped-test"] });
});

it("a row that is there for another test is excused, also where that test spreads the table into its own", () => {
  const s = RUNNERS["node-test"].spell;
  const tests = (rows) =>
    s.file(
      use("add", "clamp"),
      `const rows = [${rows}];\nconst more = [...rows, [0, 0]];`,
      `for (const [n] of rows) it(\`adds \${n}\`, () => { ${s.eq("add(n, 0)", "n")} });`,
      `for (const [n, want] of more) it(\`caps \${n}\`, () => { ${s.eq("clamp(n, 5)", "want")} });`,
    );
  repoWith("node-test", {
    base: { "src/math.js": ADD + CLAMP_BUGGY, "test/a.test.js": tests("[1, 1]") },
    change: { "src/math.js": ADD + CLAMP, "test/a.test.js": tests("[1, 1], [9, 5]") },
  }).expect(["check", "main"], { exit: 0, tests: { "caps 9": "good", "adds 9": "unjudged" } });
});

it.each([
  ["notices what no older test does", s.eq("add(-1, 0)", "0"), { exit: 0, tests: { adds: "guard" } }],
  ["repeats an older test", s.eq("add(4, 4)", "8"), { exit: 1, tests: { adds: "vacuous" } }],
])("beside a good test, a test of unchanged code that %s", (_, assertion, expected) => {
  const add = "export function add(a, b) {\n  if (a === -1) return 0;\n  return a + b;\n}\n";
  repoWith("node-test", {
    base: {
      "src/math.js": add + CLAMP_BUGGY,
      "test/old.test.js": s.file(use("add"), s.it("sums", s.eq("add(2, 3)", "5"))),
    },
    change: {
      "src/math.js": add + CLAMP,
      "test/caps.test.js": caps("math.js"),
      "test/new.test.js": s.file(use("add"), s.it("adds", assertion)),
    },
  }).expect(["check", "main"], expected);
});

it("a test that an error is swallowed is good, and one that only measures time is not", () => {
  const source = "export function attempt(work) {\n  try {\n    work();\n  } catch {}\n}\n";
  const test = s.file(
    use("attempt"),
    s.it("swallows", s.eq("attempt(() => JSON.parse())", "undefined")),
    s.it(
      "is quick",
      "const start = performance.now();",
      "attempt(() => {});",
      s.truthy("performance.now() - start < 1e5"),
    ),
    s.it("only calls", "attempt(() => {});"),
  );
  repoWith("node-test", {
    base: { "src/math.js": ADD },
    change: { "src/math.js": ADD + source, "test/a.test.js": test },
  }).expect(["check", "main"], {
    exit: 1,
    tests: { swallows: "good", "is quick": "vacuous", "only calls": "vacuous" },
  });
});

it("a test whose set-up is adapted to the change is not dropped, if a good test elsewhere proves that change", () => {
  const old = (input) => s.file(use("clamp"), s.it("keeps", `const n = ${input};`, s.eq("clamp(n, 5)", "n")));
  repoWith("node-test", {
    base: { "src/math.js": CLAMP_BUGGY, "test/old.test.js": old("7") },
    change: { "src/math.js": CLAMP, "test/old.test.js": old("Math.min(7, 4)"), "test/caps.test.js": caps("math.js") },
  }).expect(["check", "main"], { exit: 0, tests: { caps: "good", keeps: "pre-existing" } });
});

it("a package that is not installed does not stop the search for weakened tests", () => {
  const base = {
    "src/math.js": CLAMP,
    "test/caps.test.js": caps("math.js"),
    "site/package.json": '{ "scripts": { "test": "vitest" } }',
    "site/a.test.js": "",
  };
  const change = { "test/caps.test.js": caps("math.js", s.truthy("clamp(9, 5)")) };
  repoWith("node-test", { base, change }).expect(["check", "main"], { exit: 1, blocking: ["weakened-test"] });
});

it("an option that is retired with its test takes a trailer", () => {
  const tests = (...more) => s.file(use("label"), s.it("labels", s.eq("label(1)", '"1"')), ...more);
  const repo = repoWith("node-test", {
    base: {
      "src/math.js": "export const label = (n, options) => String(n) + (options?.loud ? '!' : '');\n",
      "test/a.test.js": tests(s.it("shouts", s.eq("label(1, { loud: true })", '"1!"'))),
    },
    change: { "src/math.js": "export const label = (n) => String(n);\n", "test/a.test.js": tests() },
  });
  repo.expect(["check", "main"], { exit: 1, blocking: ["dropped-test"] });
  repo.commit({}, "say why\n\nRedproof-Ignore: nobody shouts any more");
  repo.expect(["check", "main"], { exit: 0, notices: ["dropped-test"] });
});

it("a test of changed data alone is not vacuous, unless it asserts nothing definite", () => {
  const test = s.file(
    'import fs from "node:fs";',
    'const refused = new RegExp(JSON.parse(fs.readFileSync("rules.json", "utf8")).names.refused);',
    s.it("refuses a star", s.eq('refused.test("a*")', "true")),
    s.it("allows a dot", s.eq('refused.test("a.b")', "false")),
    s.it("exists", s.truthy("refused")),
  );
  const rules = (refused) => JSON.stringify({ names: { refused } });
  repoWith("node-test", {
    base: { "src/math.js": ADD, "rules.json": rules(":") },
    change: { "rules.json": rules("[:*]"), "test/rules.test.js": test },
  }).expect(["check", "main"], {
    exit: 1,
    tests: { "refuses a star": "good", "allows a dot": "unjudged", exists: "vacuous" },
  });
});

it("a test that a changed schema accepts its input guards it, and one that it exists does not", () => {
  const schema = (fields) => `import lib from "schemas";\nexport const User = lib.loose({ ${fields} }).named();\n`;
  const library = `const accepts = (fields) => (input) => Object.keys(fields).every((key) => typeof input[key] === typeof fields[key]);
module.exports = { loose: (fields) => ({ named: () => ({ accepts: accepts(fields) }) }) };`;
  const test = s.file(
    use("User"),
    s.it("refuses", s.eq('User.accepts({ age: "old" })', "false")),
    s.it("accepts", s.eq("User.accepts({ age: 3 })", "true")),
    s.it("exists", s.truthy("User")),
  );
  const repo = repoWith("node-test", {
    base: { "src/math.js": schema("") },
    change: { "src/math.js": schema("age: Number()"), "test/a.test.js": test },
  });
  repo.write({ "node_modules/schemas/index.js": library });
  repo.expect(["check", "main"], { exit: 1, tests: { refuses: "good", accepts: "guard", exists: "vacuous" } });
});
