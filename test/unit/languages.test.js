import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { languageOf } from "../../src/languages/index.ts";
import { mutateRegex } from "../../src/languages/regex.ts";
import { decode, UnreadableFile } from "../../src/languages/text.ts";
import { Signal } from "../../src/support/signals.ts";
import { instrument, replacementsIn, testsIn } from "../support/instrument.js";

const facts = async (kind, path, text) => (await languageOf(path))[kind]({ path, text });

describe("mutants", () => {
  it.each([
    ["x = a + b", ["a - b"]],
    ['x = a + "s"', ['""']],
    ["x = a >= b", ["true", "false", "a < b", "a > b"]],
    ["x = a ?? b", ["a && b"]],
    ["x = a && b && c", ["true", "false", "(a && b) || c", "true", "a || b"]],
    ["x = !a, y = -b, z++", ["a", "+b", "z--"]],
    ["x *= y", ["x /= y"]],
    ["x = [true], y = {k}", ["[]", "false", "{}"]],
    ["x = a?.b.trim()", ["a?.b", "a.b.trim()"]],
    ["x = s.startsWith(t)", ["s.endsWith(t)"]],
    ["x = /^a+/g", ["/a+/g", "/^a/g"]],
    ['x = new RegExp("^a")', ['"a"']],
    ["while (a) { go(); }", ["false", "{}", "undefined"]],
    ["const f = () => g", ["undefined"]],
    [
      'import a from "a"; export * from "b"; const c = require("c"); type T = "t"; enum E { A = "a" } module.exports = { c };',
      [],
    ],
    ['console.log("a", b + c); if (d) { logger.warn("e"); }', ["true", "false"]],
  ])("of %s", async (code, expected) => {
    expect(await replacementsIn("a.ts", code)).toEqual(expected);
  });

  it.each([
    ["f(a // b)", ["None", "a / b"]],
    ['return a + "s"', ['""']],
    ["return a not in b", ["a in b"]],
    ["return 1 < a", ["1 >= a", "1 <= a", "2"]],
    ["return not a or b", ["not a and b", "a"]],
    ["a += b", ["a -= b", "a = b"]],
    ["a = g(b, key=c)", ["None", "g(None, key=c)", "g(b)"]],
    ["return a.lower(), lambda: b", ["a.upper()", "None"]],
    ['return a == "x"', ['a != "x"', '""', '"X"']],
    ['return re.compile(r"^\\d")', ['r"\\d"', 'r"^\\D"']],
    ["for a in b:\n        break", ["pass", "continue"]],
    ["with f():\n        pass", ['__import__("contextlib").nullcontext()']],
    ["with f() as g, h:\n        pass", []],
    ['a: "T"\n    logger.info("x", 1)', []],
  ])("of Python's %s", async (code, expected) => {
    expect(await replacementsIn("a.py", `def f():\n    "doc"\n    ${code}\n`)).toEqual(["return", ...expected]);
  });

  it("of a regular expression", () => {
    expect(mutateRegex("[^a](?=\\W{2})\\$")).toEqual([
      "[a](?=\\W{2})\\$",
      "[^a](?!\\W{2})\\$",
      "[^a](?=\\w{2})\\$",
      "[^a](?=\\W)\\$",
    ]);
  });
});

describe("functions that audit empties", () => {
  const audited = async (path, text) =>
    (await instrument(path, text)).mutants.flatMap(({ mutation: { empties, within } }) =>
      empties && within.audited ? within.name : [],
    );

  it("in JavaScript", async () => {
    const text = `class A { constructor() { go(); } get b() { return 1; } c = () => 1; #d() { const e = () => 1; } stub() {} bare() { return; } nothing = () => undefined; strict() { "use strict"; } never() { throw 1; } [util.inspect.custom]() { return "A"; } }
      exports.f = function () { go(); }; A.prototype.g = () => 1; const o = { h() { go(); } }; list.map(() => 1); function over(a: string): void;`;
    expect(await audited("a.ts", text)).toEqual(["A.constructor", "A.b", "A.c", "A.#d", "A.#d.e", "f", "A.g", "h"]);
  });

  it("keeping a constructor's call of super", async () => {
    const text =
      "class A extends B { constructor() { super(); go(); } } class C extends B { constructor() { super(); } }";
    expect([await audited("a.js", text), await replacementsIn("a.js", text)]).toEqual([
      ["A.constructor"],
      ["{ super(); }", "undefined"],
    ]);
  });

  it("in Python", async () => {
    const text =
      'class A:\n    def b(self):\n        def c(): return 1\n        return c\n    def stub(self): ...\n    def never(self):\n        "doc"\n        raise NotImplementedError\n    def __repr__(self): return "A"\n';
    expect(await audited("a.py", text)).toEqual(["A.b", "A.b.c"]);
  });
});

describe("instrumented code signals", () => {
  it.each([
    ["a.js", "function f(a) { throw a; }", `throw (__rp(${Signal.thrown}), a)`],
    ["a.js", "for (;;);", `{ __rp(${Signal.tick}); ; }`],
    ["a.py", "def f(a):\n    a()\n    raise a\n", `__rp__(${Signal.thrown}); raise a`],
  ])("%s: %j", async (path, text, expected) => {
    expect((await instrument(path, text)).woven).toContain(expected);
  });
});

it.each([
  ["a.js", "try { a() } catch { b() }", 'try { a() } catch {throw new Error("not caught"); b() }'],
  ["a.py", "try:\n    a()\nexcept E:\n    b()\n", "try:\n    a()\nexcept E:\n    raise\n"],
])("%s: a handler can be made to throw", async (path, text, expected) => {
  const { mutants } = await instrument(path, text);
  expect(mutants.filter(({ mutation }) => mutation.operator === "rethrow").map(({ byHand }) => byHand)).toEqual([
    expected,
  ]);
});

describe("changed code", () => {
  const prints = async (path, text) =>
    (await facts("outline", path, text)).units.map(({ fingerprint }) => fingerprint).sort();

  it.each([
    [
      "a.ts",
      "export function f(a) { if (a) return 'x' }",
      '// c\nimport z from "z";\nfunction f(a: T): string {\n  if ((a!)) { return "x" as S; }\n}\nexport { f };',
      true,
    ],
    ["a.js", "const A = 1; function f() { return A }", "function f() { return A } const A = 1;", true],
    ["a.js", "function f(a) { return a?.b }", "function f(a) { return a.b }", false],
    ["a.js", "function f(a) { return 1 }", "function f(a) { return '1' }", false],
    [
      "a.py",
      "def f(a, b=1):\n    return (a, 'x')\n",
      'import os\ndef f(a: int, b: int = 1) -> T:\n    """doc"""\n    # c\n    return a, "x"\n',
      true,
    ],
    ["a.py", "def f(a):\n    return a[1:]\n", "def f(a):\n    return a[:1]\n", false],
    ["a.py", "def f(a):\n    return a\n", "@cache\ndef f(a):\n    return a\n", false],
  ])("%s: %j and %j are the same: %s", async (path, before, after, isSame) => {
    expect(String(await prints(path, before)) === String(await prints(path, after))).toBe(isSame);
  });

  it.each([
    ["a.js", (n) => `class A { f() { const g = () => ${n}; } }`],
    ["a.py", (n) => `class A:\n    def f(self):\n        def g(): return ${n}\n`],
  ])("%s: is the innermost function alone", async (path, textWith) => {
    const before = await prints(path, textWith(1));
    const { units } = await facts("outline", path, textWith(2));
    expect(units.filter(({ fingerprint }) => !before.includes(fingerprint)).map(({ declares }) => declares)).toEqual([
      ["g"],
    ]);
  });

  it("is forwarded to from where it was", async () => {
    const forward = async (from, path, text) => (await languageOf(from)).forward(from, { path, text });
    expect(await forward("a/x.js", "b/y.js", "export default 1")).toBe(
      'export * from "./../b/y.js"; export { default } from "./../b/y.js";',
    );
    expect(await forward("src/p/x.py", "src/p/y/__init__.py", "")).toContain('import_module("p.y")');
  });

  it("gets a placeholder for each new export", async () => {
    const added = async (path, old, text) =>
      (await languageOf(path)).placeholders({ path, text: old }, { path, text }).match(/missing\("\w+/g);
    expect(
      await added("a.ts", "export const a = 1", "export const a = 1, b = 2; export type T = 1; export default 3"),
    ).toEqual(['missing("b', 'missing("default']);
    expect(await added("a.js", "module.exports = { a }", "module.exports = { a, b }")).toEqual(['missing("b']);
    expect(await added("a.py", "a = 1", "from x import y as b\na = 1")).toEqual(['missing("b']);
  });
});

describe("tests as they are written", () => {
  it.each([
    ['it.skip.each([1])("a", () => {})', "skip"],
    ['xdescribe("s", () => { it("a", () => {}) })', "skip"],
    ['test("a", { skip: true }, () => {})', "skip"],
    ['test("a", (t) => { t.skip() })', "skip"],
    ['it("a")', "skip"],
    ['it.runIf(false)("a", () => {})', "skip"],
    ['it.skipIf(isWindows)("a", () => {})', "conditional-skip"],
    ['it("a", function () { if (slow) this.skip() })', "conditional-skip"],
    ['(ok ? it : it.skip)("a", () => {})', "conditional-skip"],
    ['var itLive = it.skip; other = it; itLive("a", () => {})', "skip"],
    ['var itLive = it.skip; try { require("x"); itLive = it } catch {} itLive("a", () => {})', "conditional-skip"],
    ['if (ok) it("a", () => {})', "conditional-skip"],
    ['fit("a", () => {})', "only"],
    ['test("a", { only: true, skip: false }, () => {})', "only"],
    ['it("it.skip(", () => { query.skip(1) })', ""],
  ])("%s is marked: %s", async (code, kind) => {
    expect((await testsIn("a.test.js", code)).map(({ marks }) => marks.map((mark) => mark.kind).join())).toEqual([
      kind,
    ]);
  });

  it.each([
    ["@pytest.mark.xfail(reason='x')\ndef test_a(): pass", "skip"],
    ["pytestmark = pytest.mark.skip\ndef test_a(): pass", "skip"],
    ["@unittest.skipUnless(False, 'x')\nclass T:\n    def test_a(self): pass", "skip"],
    ["def test_a():\n    pytest.skip()", "skip"],
    ["def test_a():\n    if slow:\n        pytest.skip()", "conditional-skip"],
    ["@pytest.mark.skipif(False, reason='x')\ndef test_a():\n    skip = query.skip(1)", ""],
  ])("%j is marked: %s", async (code, kind) => {
    expect((await testsIn("test_a.py", code)).map(({ marks }) => marks.map((mark) => mark.kind).join())).toEqual([
      kind,
    ]);
  });

  it("have names, rows, mentions and assertions, also through helpers", async () => {
    const text = `import { ok } from "node:assert"; const rows = [1, 2]; function same(a) { expect(a).toBe(limit); }
      describe("s", () => { for (const n of rows) it(\`n \${n}\`, () => { expect.assertions(2); const k = 1; ok(k); expectTypeOf(n).toBeNumber(); same(n); }); });`;
    const [test] = await testsIn("a.test.ts", text);
    expect(test).toMatchObject({
      name: "s > `n ${n}`",
      line: 2,
      tables: 1,
      rows: { length: 2 },
      statements: { length: 5 },
      promised: { count: 2 },
    });
    expect([test.assertions.map(({ isTypeLevel }) => isTypeLevel), test.mentions.includes("limit")]).toEqual([
      [false, true, false],
      true,
    ]);

    expect(test.assertions.at(-1).text).toBe("expect(a).toBe(limit)");

    const [python] = await testsIn(
      "test_a.py",
      "def same(a):\n    assert a == limit\nclass T:\n    @pytest.mark.parametrize('n', [1, 2, 3])\n    def test_a(self, n):\n        assert 1 == 1\n        same(n)\n",
    );
    expect([
      python.name,
      python.rows.length,
      python.assertions.map(({ matcher }) => matcher),
      python.mentions.includes("limit"),
    ]).toEqual(["T > test_a", 3, ["==", "=="], true]);
  });

  it.each([
    ["a.js", "expect(f(x)).toBe(y)", ["f(x)"]],
    ["a.js", "assert.equal(5, f(x))", ["f(x)"]],
    ["a.js", "expect(f(x)).toBe(f( x ))", ["f(x)", "f( x )"]],
    ["a.js", 'assert.ok(typeof a !== "undefined" || !b)', ["a", "b"]],
    ["a.js", "const start = Date.now(); expect(Date.now() - start).toBeLessThan(9)", []],
    ["a.js", "const seen = []; f(seen); expect(seen).toEqual([])", ["seen"]],
    ["a.js", 'request(app).get("/").expect(200)', ["200"]],
    ["a.js", "f(x).should.equal(1)", ["1"]],
    ["a.py", "assert a.b is not None and not c", ["a.b", "c"]],
    ["a.py", "assert isinstance(a, int), b", ["a"]],
    ["a.py", "self.assertEqual(1, second=f())", ["f()"]],
    ["a.py", "mock.send.assert_called_once()", ["mock.send"]],
    ["a.py", "def test():\n    n = 2\n    assert n + 2 == 4", []],
  ])("%s: %j checks %j", async (path, text, values) => {
    const found = (await facts("checkedValues", path, text)).flatMap((each) => each.values);
    expect(found.map(({ start, end }) => text.slice(start, end))).toEqual(values);
  });

  it.each([
    ["a.test.ts", "// @ts-expect-error\nf(1);", [true]],
    ["a.test.ts", "f(1);\n// @ts-expect-error\n", []],
    ["a.test.js", "// @ts-expect-error\nf(1);", []],
    ["a.test.js", "expectTypeOf(f).toBeFunction();", [false]],
  ])("%s: only a type checker judges %j: %j", async (path, body, expected) => {
    const [{ assertions }] = await testsIn(path, `it("a", () => {\n${body}\n});`);
    expect(assertions.map(({ isTypeLevel }) => isTypeLevel)).toEqual(expected);
  });

  it("rely on their hooks and imports", async () => {
    const setup = async (path, text) => (await testsIn(path, text))[0].setup;
    const js = (hook, from) => `import { f } from "${from}"; beforeEach(() => ${hook}); it("a", () => f());`;
    expect(await setup("a.test.js", js("a()", "./f.js"))).toEqual(await setup("a.test.js", js("a( )", "./f")));
    expect(await setup("a.test.js", js("a()", "./f.js"))).not.toEqual(await setup("a.test.js", js("b()", "./f.js")));
    const py = (value) => `@pytest.fixture(autouse=True)\ndef clock():\n    set_time(${value})\ndef test_a(): f()\n`;
    expect(await setup("test_a.py", py(1))).not.toEqual(await setup("test_a.py", py(2)));
  });
});

describe("reading files", () => {
  it.each([
    ["a.js", "// redproof-ignore: why\n\nfunction f() {\n}\ng();\n/* redproof-ignore */\nh();"],
    ["a.py", "# redproof-ignore: why\n\n@d\ndef f(): pass\ng()\n# redproof-ignore\nh()"],
  ])("%s: a waiver covers the next statement, also with CRLF and a BOM", async (path, text) => {
    const expected = [
      { line: 1, reason: "why", firstLine: 3, lastLine: 4 },
      { line: 6, reason: "", firstLine: 7, lastLine: 7 },
    ];
    for (const saved of [text, `\uFEFF${text.replaceAll("\n", "\r\n")}`])
      expect((await facts("source", path, decode(path, Buffer.from(saved)).text)).waivers).toEqual(expected);
  });

  it.each([
    ["operators", `x = ${"!".repeat(10_001)}y`],
    ["brackets", `x = ${"(".repeat(1500)}y${")".repeat(1500)}`],
  ])("refuses more %s than the parser's stack holds", async (_, text) => {
    await expect(facts("tests", "a.js", text)).rejects.toEqual(
      expect.objectContaining({ message: "Cannot parse a.js: it nests more than 1000 levels deep." }),
    );
  });

  it("defines the probe once for both scripts of a Svelte component", async () => {
    const { woven } = await instrument("a.svelte", "<script module>a()</script>\n<script>b()</script>");
    expect(woven.match(/function __rp\(/g)).toHaveLength(1);
  });

  it("finds the scripts of a component", async () => {
    expect(
      await replacementsIn(
        "a.vue",
        '<template>{{ a + b }}</template>\n<!--\n<script>a * b</script> -->\n<script lang="ts">let x: T = c - d</script>',
      ),
    ).toEqual(["c + d"]);
  });

  it.each(["a.tsx", "a.vue", "a.py"])("%s: any text is either understood or refused by name", async (path) => {
    const words = [
      "it(",
      "describe.each",
      "test",
      "def test_a",
      "class ",
      "function ",
      "=>",
      "(",
      ")",
      "[",
      "]",
      "{",
      "}",
      ":",
      "\n",
      "    ",
      "a",
      ".",
      ",",
      "'s'",
      "`",
      "@",
      "=",
      "+",
      "if ",
      "<script>\n",
      "</script>",
      "#",
      "// redproof-ignore: x\n",
      "1",
      "pass",
    ];
    const language = await languageOf(path);
    const property = fc.property(fc.array(fc.constantFrom(...words), { maxLength: 9 }), (parts) => {
      try {
        for (const kind of ["source", "outline", "tests"]) language[kind]({ path, text: parts.join("") });
      } catch (error) {
        expect(error).toBeInstanceOf(UnreadableFile);
        expect(error.message).toContain(path);
      }
    });
    await fc.assert(property, { seed: 1, numRuns: 2000 });
  });
});

it.each([
  ["a.js", 'x = [process.env.URL ?? "a", "redis://b", "c"]', ['process.env.URL ?? "a"', '"redis://b"']],
  ["a.py", 'x = [os.getenv("URL", "a"), "dbname=b", "c"]', ['os.getenv("URL", "a")', '"dbname=b"']],
])("finds what picks a resource in %s", async (path, text, expected) => {
  const { resources } = await facts("source", path, text);
  expect(resources.map(({ start, end }) => text.slice(start, end))).toEqual(expected);
});
