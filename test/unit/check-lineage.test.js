import { describe, expect, it } from "vitest";
import { languageOf } from "../../src/languages/index.ts";
import { factsOf } from "../../src/verdicts/check/first-runs.ts";
import { ageOf, mayBeWeaker, traceLineage } from "../../src/verdicts/check/lineage.ts";
import { FILE, fails, judged, passes, summaryOf, test } from "../support/evidence.js";

const written = (more) => ({ name: "t", statements: [], rows: [], setup: [], effects: [], steps: [], ...more });

describe("lineage", () => {
  /** A test from "file name statements rows", with a letter for each statement and row. */
  const parse = (text) => {
    const [file, name, statements = "", rows = ""] = text.split(" ");
    const parts = { statements: [...statements], shape: statements.toLowerCase(), rows: [...rows] };
    return written({ name: name.replaceAll(">", " > "), ...parts, file, text });
  };

  it.each([
    ["a(1)\n        b()\n        assert c()", true],
    ["a(1)\n        d()\n        assert c()", false],
  ])("renamed and edited inside a block, to %j: %s", async (body, isSame) => {
    const testsOf = async (name, code) => {
      const text = `def test_${name}():\n    with folder():\n        ${code}\n`;
      return (await languageOf("test_a.py")).tests({ path: "test_a.py", text }).tests;
    };
    const [before, after] = [await testsOf("old", "a(0)\n        b()\n        assert c()"), await testsOf("new", body)];
    expect(traceLineage([{ path: "test_a.py", before, after }]).ancestors.has(after[0])).toBe(isSame);
  });

  it.each([
    ["is gone, to one that is new", undefined, undefined, true],
    ["stays, to one that is new", [], undefined, false],
    ["is gone, to one that was there", undefined, [], false],
  ])("renamed, edited and moved from a file that %s", (_, left, present, isSame) => {
    const [before, after] = [[parse("f old abc")], [parse("g new abd")]];
    const files = [
      { path: "f", before, after: left },
      { path: "g", before: present, after },
    ];
    expect(traceLineage(files).ancestors.has(after[0])).toBe(isSame);
  });

  it.each([
    ["test_a.py", "def test_NAME():\n    assert NAME(1) == VALUE\n"],
    ["a.test.js", 'it("NAME", () => { expect(NAME(1)).toBe(VALUE); });'],
  ])("in %s, renamed together with what it calls, as long as its values stay", async (path, text) => {
    const testsOf = async (name, value) =>
      (await languageOf(path)).tests({ path, text: text.replaceAll("NAME", name).replace("VALUE", value) }).tests;
    const before = await testsOf("old", "2");
    const isPaired = (after) => traceLineage([{ path, before, after }]).ancestors.has(after[0]);
    expect([isPaired(await testsOf("now", "2")), isPaired(await testsOf("now", "3"))]).toEqual([true, false]);
  });

  it.each([
    ["the same in all, before a twin of the same name", ["f t x", "f t y"], ["f t y", "f t x"], ["f t y", "f t x"]],
    ["an empty test by its place, before its namesake's body", ["f t x", "f t"], ["f t"], ["f t"]],
    ["moved, before its namesake", ["f t x", "g t y"], ["f t y"], ["g t y"]],
    ["edited, before its body under another name", ["f u y", "f t x"], ["f t y"], ["f t x"]],
    ["renamed, before a copy elsewhere", ["g u x", "f u x"], ["f t x"], ["f u x"]],
    ["renamed and moved, before its namesake elsewhere", ["g t y", "g u x"], ["f t x"], ["g u x"]],
    ["moved and edited", ["g t y"], ["f t x"], ["g t y"]],
    ["under a renamed suite", ["f a>u y", "f a>b>t y"], ["f c>t x"], ["f a>b>t y"]],
    ["not by the end of its title", ["f at y"], ["f it x"], [undefined]],
    ["given a suite", ["f t y"], ["f c>t x"], ["f t y"]],
    ["renamed with a new row, before a mere likeness", ["f v xyq", "f u xyz r"], ["f t xyz rs"], ["f u xyz r"]],
    ["by its very statements, before their shape", ["f v X r", "f u x r"], ["f t x"], ["f u x r"]],
    ["not by its shape in another file", ["g u X"], ["f t x"], [undefined]],
    ["renamed and edited", ["f u xyz"], ["f t xyw"], ["f u xyz"]],
    ["not by half its statements", ["f u xy"], ["f t xw"], [undefined]],
    ["not by a small part of a long test", ["f u x"], ["f t xyz"], [undefined]],
    ["not by likeness in another file", ["g u xyz"], ["f t xyw"], [undefined]],
    ["not by an empty body", ["f u", "g v"], ["f t"], [undefined]],
    ["a copy is new", ["f t x"], ["f u x", "f t x"], [undefined, "f t x"]],
    ["a test has one ancestor", ["f t x", "f u x"], ["f t x"], ["f t x"]],
  ])("%s", (_, before, after, expected) => {
    const tests = after.map(parse);
    const { ancestors } = traceLineage([
      ...before.map(parse).map((test) => ({ path: test.file, before: [test], after: [] })),
      ...tests.map((test) => ({ path: test.file, before: [], after: [test] })),
    ]);
    expect(tests.map((test) => ancestors.get(test)?.written.text)).toEqual(expected);
  });

  const old = written({ statements: ["a", "b"], setup: ["s"], rows: ["r"] });

  it.each([
    ["same", false, {}],
    ["same", false, { rows: ["r", "q"] }],
    ["same", true, { rows: [] }],
    ["adjacent", true, { setup: ["s", "t"] }],
    ["adjacent", true, { setup: [] }],
    ["adjacent", true, { setup: ["t"] }],
    ["edited", false, { statements: ["a", "b", "return"], setup: ["s", "t"] }],
    ["edited", true, { statements: ["a", "b", "c"], setup: [] }],
    ["edited", true, { statements: ["a", "b", "c"], effects: ["mock"] }],
  ])("is %s, and may be weaker (%s), with %j", (age, isWeaker, change) => {
    expect([ageOf({ ...old, ...change }, old), mayBeWeaker({ ...old, ...change }, old)]).toEqual([age, isWeaker]);
  });

  const js = (body) => ["a.test.js", `it("t", async () => { for (const n of all) { ${body} } });`];
  const py = (...body) => ["test_a.py", `def test_t():\n    for n in all:\n        ${body.join("\n        ")}\n`];
  const [CHECK, PY_CHECK] = ["expect(f(n)).toBe(1);", "assert f(n) == 1"];

  it.each([
    [false, js(`await expect(g(n)).resolves.toBe(2); ${CHECK}`)],
    [false, js(`${CHECK} if (n) { const other = g(n); expect(other).toBe(2); }`)],
    [true, js(`if (n) { continue; } ${CHECK}`)],
    [true, js(`if (n) { ${CHECK} }`)],
    [true, js(`if (n) { expect(n).toBe(1); } else continue; ${CHECK}`)],
    [true, js(`const f = () => 1; ${CHECK}`)],
    [true, js(`${CHECK} const spy = vi.spyOn(lib, "h");`)],
    [true, js(`${CHECK} break;`)],
    [true, js("expect(f(n)).toBeDefined();")],
    [true, ["a.test.js", 'it("t", () => {});']],
    [true, ["a.test.js", `it("t", async () => { for (const n of all) {} ${CHECK} });`]],
    [false, py(PY_CHECK, "other = g(n)", "self.assertTrue(other)")],
    [true, py("other = g(n)", PY_CHECK)],
    [false, py(PY_CHECK, "if n:", "    assert g(n)")],
    [true, py(PY_CHECK, "n = 0")],
    [true, py(PY_CHECK, "lib.h = str")],
    [true, py("reset()", PY_CHECK)],
    [true, py("if n:", "    assert g(n)", "else:", "    continue", PY_CHECK)],
  ])("may be weaker (%s) as %j", async (isWeaker, [path, text]) => {
    const [, before] = path.endsWith(".py") ? py(PY_CHECK) : js(CHECK);
    const language = await languageOf(path);
    const [now, was] = [text, before].map((each) => language.tests({ path, text: each }).tests[0]);
    expect(mayBeWeaker(now, was)).toBe(isWeaker);
  });

  it("is new without an ancestor", () => expect(ageOf(old, undefined)).toBe("new"));
});

describe("the age of each run of a test", () => {
  const table = (rows, body = "expect(f(n)).toBe(n);") => `it.each([${rows}])("t %i", (n) => { ${body} });`;
  const twoTables = (rows) => `describe.each([0])("", () => { ${table(rows)} });`;
  const looped = (list) =>
    `const all = () => [${list}]; for (const n of all()) it("t %i", () => { expect(f(n)).toBe(n); });`;
  /** Runs of the first written test, each as "name" or "name=values". */
  const rows = (...all) =>
    Object.fromEntries(
      all.map((each) => each.split("=")).map(([name, values]) => [name, passes({}, { of: 0, values })]),
    );
  const change = (before, after, old, now, more) => ({
    before,
    after,
    runs: { "old-tests": old, change: now },
    ...more,
  });
  const same = (more) => ({ files: [{ before: test("a > t"), after: test("a > t"), ...more }] });
  const unwritten = (...names) => Object.fromEntries(names.map((name) => [name, passes()]));

  const agesOf = async (scenario) => [...factsOf((await judged(scenario)).evidence).ages.values()];

  it.each([
    [["same", "new"], change(table("1"), table("1, 2"), rows("a"), rows("a", "b"))],
    [["new", "same"], change(table("1"), table("2, 1"), rows("a"), rows("a", "b"))],
    [["same", "edited"], change(table("1, 2"), table("1, 3"), rows("a", "b"), rows("a", "b"))],
    [["edited", "same"], change(table("1, 2"), table("3, 1"), rows("a", "b"), rows("b", "c"))],
    [["same", "new"], change(table("1, 2"), table("1, 3"), rows("a", "b"), rows("a", "c"))],
    [["same", "edited"], change(table("1, 2"), table("1, 3"), rows("x > a", "x > b"), rows("y > a", "y > b"))],
    [["same", "edited"], change(table("1, 2"), table("1, 3"), rows("a", "x > y > b"), rows("a", "b"))],
    [["edited", "new"], change(table("1"), table("1, 2", "g(n);"), rows("a"), rows("a", "b"))],
    [["edited", "edited"], change(table("1"), table("[1, 0], [2, 0]", "g(n);"), rows("a"), rows("b", "c"))],
    [["edited", "edited"], change(table("1"), twoTables("1, 2").replace("f(n)", "g(n)"), rows("a"), rows("b", "c"))],
    [["edited", "new"], change(table("1, 2"), table("1, 3", "g(n);"), rows("a", "b"), rows("a", "c"))],
    [["new", "new"], change(table("1"), table("2, 3"), rows("a"), rows("b", "c"))],
    [["adjacent", "new"], change(twoTables("1"), twoTables("1, 2"), rows("a"), rows("a", "b"))],
    [["new", "adjacent"], change(twoTables("1"), twoTables("2, 1"), rows("a=1"), rows("a=2", "b=1"))],
    [["adjacent", "edited"], change(twoTables("1, 2"), twoTables("1, 3"), rows("a=1", "b=2"), rows("a=1", "b=3"))],
    [["adjacent", "new"], change(twoTables("1, 2"), twoTables("1, 3"), rows("a", "b"), rows("a", "c"))],
    [
      ["adjacent", "adjacent"],
      change(twoTables("1"), twoTables("1, 2"), { file: { kind: "unlisted" } }, rows("a", "b")),
    ],
    [["same"], change(twoTables("1, 2"), twoTables("1"), rows("a", "b"), rows("c"))],
    [["adjacent", "new"], change(looped("1"), looped("1, 2"), rows("a"), rows("a", "b"))],
    [["adjacent", "adjacent"], change(looped("1, 2"), looped("1, 3"), rows("a", "b"), rows("a", "c"))],
    [["adjacent", "new"], change("", "", unwritten("a"), unwritten("a", "b"))],
    [["adjacent", "new"], change("", "", unwritten("a", "c"), unwritten("a", "b"))],
    [["edited", "new"], change(twoTables("1"), twoTables("1, 2").replace("f(n)", "g(n)"), rows("a"), rows("a", "b"))],
    [
      ["adjacent", "adjacent", "adjacent"],
      change(looped("1, 2"), looped("1, 3, 4"), rows("a", "b"), rows("a", "c", "d")),
    ],
    [
      ["adjacent", "adjacent", "adjacent"],
      change(table("1"), table("1, ...more"), rows("a", "b", "c"), rows("a", "b", "c")),
    ],
    [["new"], change(undefined, "", undefined, unwritten("a"))],
    [["edited"], change(test("t"), "", undefined, unwritten("t"))],
    [["adjacent"], same({ restsOn: { path: "setup.js" } })],
    [["edited"], { files: [{ before: test("t"), after: test("t", "g();"), restsOn: { path: "setup.js" } }] }],
    [["edited"], same({ snapshots: ["other", "a t"] })],
    [["edited"], same({ snapshots: ["a.t: a hint"] })],
    [["same"], same({ snapshots: ["a that"] })],
    [["new"], same({ before: "", snapshots: ["a t"] })],
  ])("is %j, case %#", async (ages, scenario) => {
    expect(await agesOf(scenario)).toEqual(ages);
  });

  it.each([
    ["its row", { a: "b", b: "a" }, table("1, 2"), table("2, 1"), rows("a", "b"), rows("a", "b")],
    ["its row, though another has its name", { b: "a" }, table("1, 2"), table("2"), rows("a", "b"), rows("a")],
    ["its name", { "x > t": "x > t" }, twoTables("1"), twoTables("1, 2"), rows("x > t"), rows("y > t", "x > t")],
    ["its title", { "x > ab": "y > ab" }, twoTables("1"), twoTables("1, 2"), rows("x > ab"), rows("y > cb", "y > ab")],
    ["its position", { a: "c", b: "d" }, twoTables("2, 1, 3"), twoTables("3, 2, 1"), rows("a", "b"), rows("c", "d")],
    ["its position", { a: "c" }, twoTables("1, 3, 2"), twoTables("2, 1, 3"), rows("a"), rows("c")],
    ["the surest sign alone", { a: "a" }, twoTables("1"), twoTables("1"), rows("a", "b"), rows("a")],
    ["its full name, in a helper", { t: "t" }, test("t"), "", undefined, unwritten("t")],
  ])("goes to the run with %s", async (_, pairs, before, after, old, now) => {
    const files = [{ before, after, restsOn: { path: "setup.js" } }];
    const { successors } = factsOf((await judged({ files, runs: { "old-tests": old, change: now } })).evidence);
    expect(Object.fromEntries([...successors].map((pair) => pair.map(({ run }) => run.name)))).toEqual(pairs);
  });

  it.each([
    [false, change(test("t"), test("t") + test("u"))],
    [false, change(table("1"), table("1, 2"), undefined, rows("a", "b"))],
    [false, change(twoTables("1"), twoTables("1"), undefined, rows("a", "b"))],
    [false, change(looped("1"), looped("1"), undefined, rows("a"))],
    [false, change(undefined, "", undefined, unwritten("a"))],
    [true, change("", "", undefined, unwritten("a"))],
    [true, change(table("1"), table("1, ...more"), undefined, rows("a", "b", "c"))],
  ])("takes a run of the old tests (%s) only where the text cannot tell, case %#", async (takes, scenario) => {
    expect(summaryOf((await judged(scenario)).asked).includes("run old-tests")).toBe(takes);
  });

  it("takes no run on the base of a file that was not edited, and shows only what is new or wrong in it", async () => {
    const text = test("fine") + test("wrong");
    const { rounds, verdicts } = await judged({
      files: [
        { before: text, after: text, isEdited: false, restsOn: { path: "rows.json" } },
        { path: "b.test.js", before: "" },
      ],
      runs: { change: { wrong: fails(), added: passes() } },
    });
    expect(rounds[0]).toEqual(["change", "old-tests"].map((world) => ({ kind: "run", world, file: FILE })));
    expect(verdicts).toEqual({ wrong: "broken", added: "vacuous" });
  });
});
