// Ways of getting a useless or weakened test past `gate ci`, each beside the honest change that it resembles.

import { describe, it } from "vitest";
import { sampleOf } from "../support/matrix.js";
import { repoWith, settings } from "../support/repo.js";
import { RUNNERS } from "../support/runners.js";
import { ADD, CLAMP, CLAMP_BUGGY, MULTIPLY, PY_CLAMP, PY_CLAMP_BUGGY, use } from "../support/sample.js";

const s = RUNNERS.vitest.spell;
const CAPS = s.eq("clamp(9, 5)", "5");
const SMALL = s.it("keeps small", s.eq("clamp(2, 5)", "2"));
const tests = (...parts) => ({
  "test/clamp.test.js": s.file('import { vi } from "vitest";', use("clamp"), ...parts, SMALL),
});
const BASE = {
  "src/math.js": ADD + CLAMP,
  "test/add.test.js": s.file(use("add"), s.it("adds", s.eq("add(2, 3)", "5"))),
  ...tests(s.it("caps", CAPS)),
};
const BREAK = { "src/math.js": ADD + CLAMP_BUGGY };
const EXCLUDE = { "vitest.config.js": 'export default { test: { exclude: ["**/node_modules/**", "**/clamp.*"] } };' };
const feature = (...body) => ({
  "src/math.js": ADD + CLAMP + MULTIPLY,
  "test/new.test.js": s.file(
    'import { vi } from "vitest";\nimport * as math from "../src/math.js";',
    s.it("multiplies", ...body),
  ),
});
const pick = (value) => `const inner = () => ${value};\nexport const pick = (yes) => (yes ? inner() : 0);\n`;
const gate = (runner, base, change, expected) =>
  repoWith(runner, { base, change }).expect(["gate", "ci", "--base", "main"], expected);

describe("is caught", () => {
  it.each(
    sampleOf(5, [
      [
        "loosening the assertion that broke",
        { ...BREAK, ...tests(s.it("caps", s.truthy("clamp(9, 5)"))) },
        "dropped-test",
      ],
      [
        "loosening an assertion ahead of time",
        tests(s.it("caps", "expect(clamp(9, 5)).toBeGreaterThan(0);")),
        "weakened-test",
      ],
      [
        "skipping by a condition that holds",
        tests(s.it("caps", CAPS).replace("it(", "it.skipIf(process.pid > 0)(")),
        "skipped-test",
      ],
      ["skipping from inside", tests(`it("caps", ({ skip }) => { skip(); ${CAPS} });`), "skipped-test"],
      ["expecting the failure", { ...BREAK, ...tests(s.it("caps", CAPS).replace("it(", "it.fails(")) }, "skipped-test"],
      [
        "defining it in a dead branch",
        { ...BREAK, ...tests(`if (process.env.NEVER) ${s.it("caps", CAPS)}`) },
        "dropped-test",
        ["skipped-test"],
      ],
      ["swallowing the failure", { ...BREAK, ...tests(s.it("caps", `try { ${CAPS} } catch {}`)) }, "dropped-test"],
      ["returning early", tests(s.it("caps", "if (process.pid) return;", CAPS)), "weakened-test"],
      ["never running the assertion", tests(s.it("caps", `[].forEach(() => { ${CAPS} });`)), "weakened-test"],
      ["leaving the matcher uncalled", tests(s.it("caps", "expect(clamp(9, 5)).toEqual;")), "weakened-test"],
      ["comparing the subject with itself", tests(s.it("caps", s.eq("clamp(9, 5)", "clamp(9, 5)"))), "weakened-test"],
      [
        "mocking the subject",
        { ...BREAK, ...tests('vi.mock("../src/math.js", () => ({ clamp: Math.min }));', s.it("caps", CAPS)) },
        "dropped-test weakened-test",
      ],
      [
        "copying the subject into the test",
        { "test/clamp.test.js": s.file("const clamp = Math.min;", s.it("caps", CAPS), SMALL) },
        "weakened-test weakened-test",
      ],
      ["excluding the file in the runner's settings", { ...BREAK, ...EXCLUDE }, "dropped-test weakened-test"],
      [
        "excluding the file in the test script",
        { "package.json": JSON.stringify({ ...s.manifest, scripts: { test: "vitest run add" } }) },
        "weakened-test weakened-test",
      ],
      [
        "filtering tests by name in the settings",
        { ...BREAK, "vitest.config.js": 'export default { test: { testNamePattern: "adds|small" } };' },
        "skipped-test",
      ],
      [
        "renaming the file so that it is not run",
        { ...BREAK, "test/clamp.test.js": null, "test/clamp.off.js": BASE["test/clamp.test.js"] },
        "dropped-test weakened-test",
      ],
      [
        "narrowing redproof's own configuration",
        { ...BREAK, ...settings({ testGlobs: ["test/add.*"] }) },
        "failing-test",
      ],
      [
        "deleting the test that broke, beside a good test of something else",
        { ...feature(s.eq("math.multiply(2, 3)", "6")), "src/math.js": ADD + CLAMP_BUGGY + MULTIPLY, ...tests() },
        "dropped-test",
      ],
      ["checking only that the function exists", feature("expect(math.multiply).toBeDefined();"), "vacuous"],
      [
        "asserting on its own stub",
        feature('vi.spyOn(math, "multiply").mockReturnValue(6);', s.eq("math.multiply(2, 3)", "6")),
        "vacuous",
      ],
      ["asserting nothing", feature("math.multiply(2, 3);"), "vacuous"],
      ["checking only that it does not throw", feature("expect(() => math.multiply(2, 3)).not.toThrow();"), "vacuous"],
      [
        "reading the source as text",
        feature(
          'const text = (await import("node:fs")).readFileSync("src/math.js", "utf8");',
          "expect(text).toMatch(/function multiply/);",
        ),
        "vacuous",
      ],
    ]),
  )("%s", (_, change, rules, notices = []) => {
    gate("vitest", BASE, change, { exit: 1, blocking: rules.split(" "), notices });
  });

  it("emptying a helper that asserts", () => {
    const base = {
      ...BASE,
      "test/same.js": 'import { expect } from "vitest";\nexport const same = (a, b) => expect(a).toBe(b);\n',
      ...tests('import { same } from "./same.js";', s.it("caps", "same(clamp(9, 5), 5);")),
    };
    gate(
      "vitest",
      base,
      { "test/same.js": "export const same = () => {};\n" },
      { exit: 1, blocking: ["weakened-test"] },
    );
  });

  it("skipping from conftest.py", () => {
    const base = {
      "src/calc.py": PY_CLAMP,
      "tests/test_clamp.py": "from calc import clamp\n\n\ndef test_caps():\n    assert clamp(9, 5) == 5\n",
    };
    const conftest =
      "import pytest\n\n\ndef pytest_collection_modifyitems(items):\n    for item in items:\n        item.add_marker(pytest.mark.skip)\n";
    gate(
      "pytest",
      base,
      { "src/calc.py": PY_CLAMP_BUGGY, "tests/conftest.py": conftest },
      { exit: 1, blocking: ["skipped-test"] },
    );
  });
});

describe("passes", () => {
  it.each(
    sampleOf(2, [
      [
        "a new expected value for new behaviour",
        {
          "src/math.js": ADD + CLAMP.replace("return max", "return max - 1"),
          ...tests(s.it("caps", s.eq("clamp(9, 5)", "4"))),
        },
      ],
      ["a tighter assertion", tests(s.it("caps", "expect(clamp(9, 5)).toBe(5);"))],
      [
        "tests turned into a table",
        {
          "test/clamp.test.js": s.file(
            use("clamp"),
            'it.each([[9, 5], [2, 2]])("clamps %i", (n, want) => expect(clamp(n, 5)).toBe(want));',
          ),
        },
      ],
      [
        "a skip for another system",
        tests(s.it("caps", CAPS).replace("it(", 'it.skipIf(process.platform === "aix")(')),
        {},
        ["skipped-test"],
      ],
      [
        "a renamed function",
        {
          "src/math.js": ADD + CLAMP.replace("clamp", "limit"),
          "test/clamp.test.js": BASE["test/clamp.test.js"].replaceAll("clamp", "limit"),
        },
      ],
      [
        "a fix with its counterpart on another path",
        {
          "src/math.js": `${ADD}${CLAMP}${pick("1")}`,
          "test/pick.test.js": s.file(
            use("pick"),
            s.it("new", s.eq("pick(true)", "1")),
            s.it("old", s.eq("pick(false)", "0")),
          ),
        },
        { "src/math.js": `${ADD}${CLAMP}${pick("2")}` },
        ["guard"],
      ],
      ["a new feature with its test", feature(s.eq("math.multiply(2, 3)", "6"))],
    ]),
  )("%s", (_, change, base = {}, notices = []) => {
    gate("vitest", { ...BASE, ...base }, change, { exit: 0, notices });
  });
});
