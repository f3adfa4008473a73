// Verdicts are asserted outright. The wording that comes with them is kept in a snapshot.
import { describe, expect, it } from "vitest";
import { languageOf } from "../../src/languages/index.ts";
import { Signal } from "../../src/support/signals.ts";
import { changeFindings } from "../../src/verdicts/change.ts";
import {
  droppedFinding,
  loweredPromises,
  markFindings,
  netLosses,
  snapshotNotice,
  weakenedFinding,
} from "../../src/verdicts/diff-audit.ts";
import { ageOf, mayBeWeaker, traceLineage } from "../../src/verdicts/lineage.ts";
import { baseStatusOf, failureCounts, judgeTest, needsProof, testFinding } from "../../src/verdicts/test.ts";

const POLICY = { baseName: "main", hasChangedCode: true, strict: false, gateEdited: false };
const written = (more) => ({
  name: "t",
  line: 3,
  statements: [],
  rows: [],
  setup: [],
  effects: [],
  assertions: [],
  marks: [],
  steps: [],
  ...more,
});
const filed = (more, file = "a.js") => ({ file, written: written(more) });
const assertion = (fingerprint, subject = "value") => ({ fingerprint, text: `expect(${fingerprint})`, subject });

describe("a test's verdict", () => {
  it.each([
    ["skipped", { head: "skip", isFlaky: true }],
    ["flaky", { head: "fail", isFlaky: true }],
    ["flaky", { age: "edited", base: "fail", isFlaky: true }],
    ["broken", { age: "same", head: "fail", isFlaky: true, failure: "no\nmore" }],
    ["broken", { head: "fail" }],
    ["good", { base: "fail", failure: "no" }],
    ["good", { age: "adjacent", base: "fail" }],
    ["good", { base: "missing", caught: "f() is emptied" }],
    ["good", { age: "edited", base: "missing", usesUnmutable: true }],
    ["pre-existing", { age: "same", base: "fail" }],
    ["pre-existing", { age: "adjacent", base: "fail", isFlaky: true }],
    ["pre-existing", { age: "adjacent", base: "missing", caught: "x" }],
    ["pre-existing", { age: "edited", caught: "x" }],
    ["pre-existing", { age: "same" }, { gateEdited: true }],
    ["guard", { age: "edited", caught: "f() is emptied", unjudgedBecause: "x" }, { gateEdited: true }],
    ["unjudged", { unjudgedBecause: "it is about types", usesUnmutable: true }],
    ["vacuous", { base: "missing" }],
    ["vacuous", { base: "skip" }],
    ["vacuous", { reaches: { changed: ["f"], other: ["f", "g"] } }],
    ["vacuous", { reaches: { changed: [], other: ["g"] } }],
    ["vacuous", { reaches: { changed: [], other: ["g"] } }, { hasChangedCode: false }],
    ["vacuous", {}, { hasChangedCode: false }],
  ])("is %s on %j %j", (verdict, evidence, policy = {}) => {
    const judged = judgeTest(
      { age: "new", head: "pass", base: "pass", reaches: { changed: [], other: [] }, ...evidence },
      { ...POLICY, ...policy },
    );
    expect(judged.verdict).toBe(verdict);
    expect(judged.reason).toMatchSnapshot();
  });

  it.each([
    [true, "vacuous", "new", {}, []],
    [true, "vacuous", "new", {}, ["f", "g"]],
    [true, "flaky", "new", {}, []],
    [true, "broken", "edited", {}, []],
    [false, "broken", "unchanged", {}, []],
    [true, "guard", "new", { strict: true }, []],
    [undefined, "guard", "new", {}, []],
    [false, "unjudged", "new", {}, []],
    [undefined, "good", "new", { strict: true }, []],
  ])("blocks (%s) when it is %s and %s %j %j", (blocking, verdict, age, policy, functions) => {
    const finding = testFinding(
      { id: "i", file: "a.py", line: 3, name: "t", reason: "why", verdict, age },
      { ...POLICY, ...policy },
      functions,
    );
    expect(finding?.blocking).toBe(blocking);
    expect(finding).toMatchSnapshot();
  });

  it.each([
    [true, { age: "new" }],
    [false, { age: "new", head: "fail" }],
    [false, { age: "new", base: "fail" }],
    [false, { age: "edited" }],
    [true, { age: "edited" }, { gateEdited: true }],
    [true, { age: "edited", base: "missing" }],
    [false, { age: "edited", base: "missing" }, { hasChangedCode: false }],
    [false, { age: "adjacent", base: "missing" }],
  ])("needs mutants (%s) on %j %j", (expected, evidence, policy = {}) => {
    expect(needsProof({ head: "pass", base: "pass", ...evidence }, { ...POLICY, ...policy })).toBe(expected);
  });
});

describe("a failure", () => {
  const failed = (cause, message, hits = []) => ({ status: "fail", failure: { cause, message }, hits });

  it.each([
    ["missing", undefined, []],
    ["missing", { status: "pass", hits: [Signal.missing] }, []],
    ["pass", { status: "pass", hits: [] }, ["fresh"]],
    ["fail", failed("assertion", ""), []],
    ["missing", failed("assertion", ""), ["fresh"]],
    ["missing", failed("error", "no fresh here"), ["other", "fresh"]],
    ["missing", failed("error", "TypeError: x is not a function"), ["fresh"]],
    ["missing", failed("error", "AttributeError: x"), ["fresh"]],
    ["fail", failed("error", "ValueError: while handling a NameError"), ["fresh"]],
  ])("on the base is %s for %j, with %j new", (status, outcome, names) => {
    expect(baseStatusOf(outcome, names)).toBe(status);
  });

  it.each([
    [true, failed("assertion"), []],
    [true, failed("error"), ["constant", "value"]],
    [false, failed("error"), ["constant"]],
    [true, failed("error", "", [Signal.thrown]), []],
    [false, failed("hang", "", [Signal.thrown]), []],
    [false, { ...failed("hang"), failure: { cause: "hang", message: "", isEndless: true } }, ["value"]],
    [true, failed("error"), undefined],
    [true, { ...failed("error"), name: "TestRead > test_it_does_not_raise" }, []],
    [true, { ...failed("error"), name: "test_no_crash" }, []],
    [false, { ...failed("error"), name: "says test_no_crash" }, []],
    [false, { hits: [] }, []],
  ])("under a mutant counts (%s) for %j with assertions %j", (counts, outcome, subjects) => {
    expect(failureCounts(outcome, subjects && written({ assertions: subjects.map((subject) => ({ subject })) }))).toBe(
      counts,
    );
  });
});

describe("the change as a whole", () => {
  const test = (name, verdict = "guard", age = "new") => ({ name, file: "a.js", line: 3, verdict, age });
  const missed = [test("a"), test("b")];

  it.each([
    [["unproven-change true"], { missedTheChange: missed }],
    [["unproven-change false"], { missedTheChange: missed, trailer: "why" }],
    [[], { missedTheChange: missed, isRefactor: true }],
    [[], { missedTheChange: missed, changedAt: undefined }],
    [[], { missedTheChange: missed, tests: [test("a"), test("c", "good")] }],
    [[], { tests: [] }],
    [["missing-tests true"], { tests: [test("a", "pre-existing", "unchanged")] }, true],
    [[], { tests: [test("a", "pre-existing", "unchanged"), test("b", "pre-existing", "edited")] }, true],
  ])("gives %j, case %#", (rules, evidence, requireTests = false) => {
    const findings = changeFindings(
      { changedAt: { file: "s.js", line: 1 }, tests: missed, missedTheChange: [], isRefactor: false, ...evidence },
      { baseName: "main", requireTests, wayOut: "say so." },
    );
    expect(findings.map(({ rule, blocking }) => `${rule} ${blocking}`)).toEqual(rules);
    expect(findings).toMatchSnapshot();
  });
});

describe("lineage", () => {
  /** A test from "file name statements rows", with a letter for each statement and row. */
  const parse = (text) => {
    const [file, name, statements = "", rows = ""] = text.split(" ");
    return {
      ...filed({ name: name.replaceAll(">", " > "), statements: [...statements], rows: [...rows] }, file),
      text,
    };
  };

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
    ["renamed and edited", ["f u xyz"], ["f t xyw"], ["f u xyz"]],
    ["not by half its statements", ["f u xy"], ["f t xw"], [undefined]],
    ["not by a small part of a long test", ["f u x"], ["f t xyz"], [undefined]],
    ["not by likeness in another file", ["g u xyz"], ["f t xyw"], [undefined]],
    ["not by an empty body", ["f u", "g v"], ["f t"], [undefined]],
    ["a copy is new", ["f t x"], ["f u x", "f t x"], [undefined, "f t x"]],
    ["a test has one ancestor", ["f t x", "f u x"], ["f t x"], ["f t x"]],
  ])("%s", (_, before, after, expected) => {
    const tests = after.map(parse);
    const ancestors = traceLineage(before.map(parse), tests);
    expect(tests.map((test) => ancestors.get(test.written)?.text)).toEqual(expected);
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

describe("the diff audit", () => {
  const mark = (kind, line = 2, text = kind) => ({ kind, line, text });
  const summary = (findings) => findings.map(({ rule, blocking }) => `${rule} ${blocking}`);

  it.each([
    [["focused-test true"], [[mark("only")], []], [], [1]],
    [["skipped-test true"], [[mark("skip")], [mark("skip")]], [], []],
    [["skipped-test true", "skipped-test true"], [[mark("skip")], [mark("skip", 9)]], [], [0]],
    [["skipped-test false"], [[mark("conditional-skip")]], [], []],
    [["skipped-test true"], [[mark("conditional-skip")], [mark("conditional-skip")]], [], [1]],
    [[], [[mark("skip", 2, "it.skip")]], [mark("skip", 5, "xit")], []],
    [[], [[mark("conditional-skip", 2, 'if ("a")')]], [mark("conditional-skip", 2, "if('a')")], []],
    [["skipped-test false"], [[mark("conditional-skip", 2, "b")]], [mark("conditional-skip", 2, "a")], []],
    [["skipped-test true", "skipped-test true"], [[mark("skip")], []], [], [1]],
  ])("finds %j, case %#", (rules, marks, oldMarks, switchedOff) => {
    const after = marks.map((each) => filed({ marks: each }));
    const findings = markFindings(
      after,
      new Map([[after[0].written, filed({ marks: oldMarks })]]),
      new Set(switchedOff.map((i) => after[i].written)),
    );
    expect(summary(findings)).toEqual(rules);
    expect(findings).toMatchSnapshot();
  });

  it("does not put a skip down to an `.only` in another file", () => {
    const after = [filed({ marks: [mark("skip", 1), mark("only")] }, "b.js"), filed({})];
    expect(summary(markFindings(after, new Map(), new Set([after[1].written])))).toEqual([
      "skipped-test true",
      "focused-test true",
      "skipped-test true",
    ]);
    expect(summary(markFindings([after[0], filed({}, "b.js")], new Map(), new Set()))).toHaveLength(2);
  });

  it.each([
    [1, 2, 1, "a"],
    [1, 2, undefined, "a"],
    [0, 2, 2, "a"],
    [0, 2, 1, "b"],
    [0, undefined, 1, "a"],
  ])(
    "finds %i where a promise of %s assertions becomes %s, beside statement %s",
    (length, before, after, statement) => {
      const promising = (count, other) =>
        filed({
          statements: [...(count ? [`promise ${count}`] : []), other],
          promised: count && { count, statement: `promise ${count}` },
        });
      const test = promising(after, statement);
      const findings = loweredPromises([test, filed({})], new Map([[test.written, promising(before, "a")]]));
      expect(findings).toHaveLength(length);
      expect(findings).toMatchSnapshot();
    },
  );

  it("in strict mode finds deleted files and net losses, counting each row", () => {
    const having = (file, count, rows = 0) =>
      filed({ assertions: Array(count).fill({}), rows: Array(rows).fill("r") }, file);
    const findings = netLosses(
      [having("gone", 1), having("less", 1, 3), having("same", 2), having("empty", 1)],
      [having("less", 2), having("same", 1, 2)],
      (file) => file !== "gone",
      "say why.",
    );
    expect(findings.map(({ file, rule }) => `${file} ${rule}`)).toEqual([
      "gone dropped-test",
      "less weakened-test",
      "empty weakened-test",
    ]);
    expect(findings).toMatchSnapshot();
  });

  it.each([
    ["gone", { old: written({ assertions: [assertion("a"), assertion("b")] }), isGone: true }],
    [
      "a row that is gone",
      {
        old: written({ assertions: [assertion("a")] }),
        successor: filed({ line: 8, assertions: [assertion("a")] }, "b.js"),
        isGone: true,
      },
    ],
    [
      "loosened",
      {
        old: written({ assertions: [assertion("a"), assertion("b")] }),
        successor: filed({ assertions: [assertion("b")] }),
        isGone: false,
      },
    ],
    ["made by a helper", { isGone: true }],
    ["made by a helper, and changed", { isGone: false }],
  ])("quotes the old assertion of a test that is %s", (_, loss) => {
    const lost = { file: "a.js", name: "t", ...loss };
    const findings = [
      droppedFinding(lost, "no\nmore", "say why."),
      weakenedFinding(lost, { id: "i", place: "s.js:1", diff: { before: ["a"], after: ["b"] } }, "say why."),
    ];
    expect(summary(findings)).toEqual(["dropped-test true", "weakened-test true"]);
    expect(findings).toMatchSnapshot();
  });

  it("only notes a changed snapshot", () => {
    expect(snapshotNotice("a.snap")).toEqual({
      rule: "snapshot-changed",
      file: "a.snap",
      line: 1,
      message: expect.stringContaining("snapshot changed"),
      blocking: false,
    });
  });
});
