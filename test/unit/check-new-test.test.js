import { describe, expect, it } from "vitest";
import { judge, newTestsIn } from "../../src/verdicts/check/index.ts";
import { findingOfRow } from "../../src/verdicts/check/rows.ts";
import { isAtLeast, worthUnderMutant } from "../../src/verdicts/check/witness.ts";
import {
  CLAMP,
  CRASH,
  crashes,
  FILE,
  fails,
  judged,
  NEW_UNIT,
  passes,
  SKIPPED,
  summaryOf,
  THROW,
  test,
  WITNESS,
} from "../support/evidence.js";

const only =
  (...pools) =>
  ({ among }) =>
    pools.includes(among) ? WITNESS : undefined;
const MISSING = crashes({ usedPlaceholder: true });
const BOTH_UNITS = { units: [CLAMP, NEW_UNIT], newNames: ["other", "warm"] };
const EDITED = { before: test("t", "f(); expect(f()).toBe(1);"), after: test("t", "f(); expect(f()).toBe(1); g();") };
const ADJACENT = { before: test("t"), after: `beforeEach(g);\n${test("t")}` };
const SAME = { before: test("t"), after: test("t") };

/** The row of the one test "t", which is new unless the scenario says otherwise. */
const rowOf = async (scenario) =>
  (await judged({ after: test("t"), ...scenario })).tests.find(({ name }) => name === "t");
const onBase = (t, more) => ({ ...more, runs: { base: { t }, ...more?.runs } });
const onChange = (t, more) => ({ ...more, runs: { change: { t }, ...more?.runs } });

describe("a test by itself", () => {
  it.each([
    ["skipped", "It is skipped.", onChange(SKIPPED)],
    ["flaky", "It passed in one run and failed in an identical one.", onChange(fails({}, {}, { isFlaky: true }))],
    ["flaky", /identical/, onChange(passes({}, { isFlaky: true }), EDITED)],
    ["broken", "It fails on this change: no", onChange(fails())],
    ["broken", /fails on this/, onChange(fails({}, {}, { isFlaky: true }), SAME)],
    ["pre-existing", "It was there on main.", onBase(fails(), SAME)],
    ["pre-existing", /was there/, onBase(fails(), onChange(passes({}, { isFlaky: true }), ADJACENT))],
    ["pre-existing", /was there/, { ...EDITED, answers: { search: WITNESS } }],
    ["pre-existing", /was there/, { ...ADJACENT, settings: { gateEdited: true }, answers: { search: WITNESS } }],
    ["pre-existing", /was there/, onBase(MISSING, { ...ADJACENT, answers: { search: WITNESS } })],
    ["pre-existing", /was there/, onBase(fails(), { ...ADJACENT, answers: { repeats: false } })],
    [
      "guard",
      "Does not fail on main, but fails when it is emptied.",
      { ...EDITED, settings: { gateEdited: true }, answers: { search: WITNESS } },
    ],
    ["good", "Fails on main: no", onBase(fails())],
    ["good", "Crashes on main, and fails when it is emptied.", onBase(crashes(), { answers: { search: WITNESS } })],
    ["good", /Fails on main/, onBase(fails(), ADJACENT)],
    ["flaky", /identical/, onBase(fails(), { answers: { repeats: false } })],
    ["good", /Needs something/, onBase(MISSING, { ...EDITED, answers: { search: only("new") } })],
    ["guard", /Does not fail/, { answers: { search: only("changed") } }],
    ["guard", /Does not fail/, { code: { units: [] }, answers: { search: only("source") } }],
    ["vacuous", /Passes on main/, { answers: { search: only("new", "source", "unguarded") } }],
    ["flaky", /identical/, { answers: { search: { ...WITNESS, isUnsteady: true }, flakes: true } }],
    ["guard", /Does not fail/, { answers: { search: { ...WITNESS, isUnsteady: true } } }],
    ["guard", /Does not fail/, { answers: { search: WITNESS, flakes: true } }],
  ])("is %s: %s, case %#", async (verdict, reason, scenario) => {
    const { verdict: found, reason: text } = await rowOf(scenario);
    expect([found, text]).toEqual([verdict, reason.test ? expect.stringMatching(reason) : reason]);
  });

  it("has a row that says where it is and how it ran", async () => {
    const row = {
      id: expect.stringMatching(/^\w{10}$/),
      file: FILE,
      name: "t",
      head: "pass",
      reason: expect.any(String),
    };
    expect(await rowOf(onBase(fails(), ADJACENT))).toEqual({
      ...row,
      line: 2,
      base: "fail",
      age: "edited",
      verdict: "good",
    });
    expect(await rowOf(SAME)).toMatchObject({ base: "pass", age: "unchanged" });
    expect(await rowOf(EDITED)).toMatchObject({ age: "edited" });
    expect(await rowOf(onBase(fails(), onChange(passes(), { after: "" })))).toMatchObject({ line: 1, age: "new" });
  });
});

it.each([
  [{ kind: "repeats", world: "base" }, onBase(fails())],
  [{ kind: "asserts" }, onBase(crashes())],
  [{ kind: "search", among: "changed", atLeast: "crash" }, {}],
  [{ kind: "flakes" }, { answers: { search: { tried: [], isUnsteady: true } } }],
])("asks %j of the test itself", async (question, scenario) => {
  const { asked } = await judged({ after: test("t"), ...scenario });
  expect(asked).toContainEqual({ ...question, test: { file: FILE, key: "0 t" } });
});

it.each([
  ["vacuous", "persist", passes()],
  ["good", "other", passes()],
  ["good", "persist", passes({}, { of: -1 })],
])("a test with no assertion is %s if the base refuses the keyword %s, case %#", async (verdict, keyword, t) => {
  const message = `TypeError: open() got an unexpected keyword argument '${keyword}'`;
  const scenario = { after: test("t", "open(persist);"), runs: { change: { t } } };
  expect((await rowOf(onBase(crashes({ message, isFromSource: true }), scenario))).verdict).toBe(verdict);
});

it("takes no run on the base where only tests changed", async () => {
  const { rounds } = await judged({ after: test("t"), code: { touchesSource: false } });
  expect(rounds[0]).toEqual([{ kind: "run", world: "change", file: FILE }]);
});

describe("a failure on the base", () => {
  const hang = (more) => fails({ cause: "hang", ...more });
  const mentioning = (body) => ({ after: test("t", body), code: BOTH_UNITS });
  const reads = (how, path = "../src/math.js") => mentioning(`expect(${how}("other.txt", "${path}")).toBe(1);`);

  it.each([
    ["fail", "good", onBase(crashes({ isFromSource: true }))],
    ["fail", "good", onBase(crashes(), { answers: { asserts: "definite" } })],
    ["fail", "vacuous", onBase(crashes())],
    ["fail", "good", onBase(crashes(), { answers: { search: only("changed") } })],
    ["fail", "good", onBase(hang({ isEndless: true }), { runs: { "base plain": {} } })],
    ["fail", "good", onBase(hang())],
    ["fail", "good", onBase(hang(), { runs: { "base plain": { t: null } } })],
    ["pass", "vacuous", onBase(hang(), { runs: { "base plain": {} } })],
    ["fail", "good", onBase(fails(), { runs: { "base plain": {} } })],
    ["fail", "good", onChange(passes({}, { needsPlainCode: true }), { runs: { "base plain": { t: fails() } } })],
    ["skip", "vacuous", onBase(SKIPPED)],
    ["missing", "vacuous", onBase(null)],
    ["missing", "vacuous", { runs: { base: { file: { kind: "unloaded" } } } }],
    ["missing", "vacuous", onBase(fails({ isInHook: true }))],
    ["missing", "vacuous", onBase(fails({ usedPlaceholder: true }))],
    ["missing", "vacuous", onBase(fails(), mentioning("expect(a.warm).toBeDefined();"))],
    ["fail", "good", onBase(fails({ message: "warm" }), mentioning("expect(a.cold).toBe(1);"))],
    ["fail", "good", onBase(fails(), onChange(passes(), { after: "", code: BOTH_UNITS }))],
    [
      "missing",
      "vacuous",
      onBase(crashes({ isFromSource: true, message: "a.warm is not a function" }), mentioning("a();")),
    ],
    ["fail", "good", onBase(crashes({ isFromSource: true, message: "$warm, lukewarm" }), mentioning("warm();"))],
    ...["readFile", "readFileSync", "read_text", "open"].map((how) => [
      "missing",
      "vacuous",
      onBase(fails(), reads(how)),
    ]),
    [
      "missing",
      "vacuous",
      onBase(fails(), {
        ...reads("open"),
        code: {
          units: [
            { ...CLAMP, file: "b.js" },
            { ...CLAMP, file: "math.js" },
          ],
        },
      }),
    ],
    ["missing", "vacuous", onBase(fails(), mentioning("expect(getsource(f)).toBe(1);"))],
    ["fail", "good", onBase(fails(), reads("run"))],
    ["fail", "good", onBase(fails(), reads("open", "th.js"))],
    ["fail", "good", onBase(fails(), onChange(passes({ units: [0] }), reads("open")))],
    ["not-run", "vacuous", { runs: { base: { file: { kind: "unknown", reason: "x" } } } }],
    ["not-run", "vacuous", { runs: { base: { t: null, file: { incomplete: "x" } } } }],
    ["pass", "vacuous", onBase(fails(), { code: { touchesSource: false } })],
  ])("is %s, and the test %s, case %#", async (base, verdict, scenario) => {
    expect(await rowOf(scenario)).toMatchObject({ base, verdict });
  });
});

describe("a failure under a mutant", () => {
  const thrown = { cause: "error", wasThrown: true, isFromSource: true, message: "TypeError: no" };

  it.each([
    ["assertion", { cause: "assertion" }],
    [undefined, { cause: "assertion", isInHook: true }],
    [undefined, { cause: "hang", isEndless: true }],
    ["crash", { cause: "hang" }],
    ["throw", thrown],
    ["crash", { ...thrown, wasThrown: false }],
    ["crash", { ...thrown, isFromSource: false }],
    ["crash", thrown, true],
    ["throw", { ...thrown, cause: "assertion" }, true],
    ["throw", { ...thrown, message: "Error: it was a TypeError" }, true],
  ])("is worth %s as %j", (worth, failure, usuallyThrows = false) => {
    expect(worthUnderMutant(failure, usuallyThrows)).toBe(worth);
  });

  it.each([
    ["assertion", ["assertion"]],
    ["throw", ["assertion", "throw"]],
    ["crash", ["assertion", "throw", "crash"]],
  ])("is at least worth %s as one of %j", (least, worths) => {
    expect(["assertion", "throw", "crash", undefined].filter((worth) => isAtLeast(worth, least))).toEqual(worths);
  });

  const all = [CRASH, THROW, WITNESS];

  it.each([
    ["definite", all, "fails when it crashes", ["asserts"]],
    ["definite", [THROW], "throws when it refuses", ["asserts"]],
    ["weak", all, "throws when it refuses", ["asserts", "search changed throw"]],
    ["none", all, "but meets an error that the source throws when", ["asserts", "search changed throw"]],
    ["unknown", all, "throws when it refuses", ["asserts", "search changed throw"]],
    ["stopped", all, "throws when it refuses", ["asserts", "search changed throw"]],
    ["none", [THROW], "throws when it refuses", ["asserts"]],
    ["none", [CRASH], "runs none", ["asserts", "search changed throw", "dependency"]],
    ["dead", all, "fails when it is emptied", ["asserts", "search changed assertion"]],
    ["dead", [THROW], "runs none", ["asserts", "search changed assertion", "dependency"]],
    ["dead", [WITNESS], "fails when it is emptied", []],
  ])("counts as far as assertions that are %s allow, case %#", async (asserts, found, reason, questions) => {
    const order = all.map(({ witness }) => witness.by);
    const search = ({ atLeast }) => found.find(({ witness }) => order.indexOf(witness.by) >= order.indexOf(atLeast));
    const { tests, asked } = await judged({ after: test("t"), answers: { asserts, search } });
    expect(tests[0].reason).toContain(reason);
    expect(summaryOf(asked).slice(2, -1)).toEqual(["search changed", ...questions]);
    for (const question of asked.slice(2, -1)) expect(question.test).toEqual({ file: FILE, key: "0 t" });
  });
});

describe("a test that needs something new", () => {
  const needing = (more, failure = MISSING) => onBase(failure, { code: BOTH_UNITS, ...more });
  const putBack = (t, answers, change) => needing({ runs: { "put-back": { t }, change }, answers });
  const NEW = "Needs something that is new, and fails when it is emptied.";
  const ofSource = { answers: { search: only("source") } };

  it.each([
    ["good", NEW, needing({ answers: { search: only("new") }, runs: { "put-back": { t: fails() } } })],
    ["good", NEW, needing({ code: { units: [] }, ...ofSource }, null)],
    ["good", "Fails with the changed code as it was: no", putBack(fails())],
    ["good", /as it was/, putBack(crashes(), { asserts: "definite" })],
    [
      "good",
      /as it was/,
      needing({ runs: { change: { t: passes({}, { needsPlainCode: true }) }, "put-back plain": { t: fails() } } }),
    ],
    ["vacuous", /It needs something that is new, but still passes/, putBack(crashes({ isFromSource: true }))],
    ["vacuous", /needs/, putBack(fails({ isInHook: true }))],
    ["vacuous", /needs/, putBack(fails(), { repeats: ({ world, test: id }) => world !== "put-back" || !id })],
    ["vacuous", /needs/, needing({ code: { units: [NEW_UNIT] }, runs: { "put-back": { t: fails() } } })],
    ["guard", /Does not fail/, putBack(passes(), { search: only("changed") })],
    ["good", NEW, putBack(null, { search: only("changed") })],
    ["good", NEW, putBack(fails({ isInHook: true }), { search: only("changed") })],
    ["guard", /Does not fail/, needing(ofSource)],
    ["good", NEW, needing({ ...ofSource, after: test("t", "expect(warm()).toBe(1);") })],
    ["vacuous", /needs/, needing(ofSource, null)],
    ["vacuous", /needs/, needing(ofSource, crashes({ usedPlaceholder: true, isInHook: true }))],
    ["vacuous", /needs/, needing(onChange(passes({ units: [1] }), ofSource))],
  ])("is %s: %s, case %#", async (verdict, reason, scenario) => {
    const { verdict: found, reason: text } = await rowOf(scenario);
    expect([found, text]).toEqual([verdict, reason.test ? expect.stringMatching(reason) : reason]);
  });
});

it.each([
  [true, { verdict: "guard", reason: "Fails when the changed data is emptied: no" }],
  [false, { verdict: "vacuous" }],
])("changed data (%s) can be a witness", async (touchesData, expected) => {
  expect(await rowOf({ code: { touchesData }, runs: { "no-data": { t: fails() } } })).toMatchObject(expected);
});

describe("a test of unchanged code", () => {
  const beside = (answers, more) => ({
    after: test("t") + test("proof"),
    runs: { base: { proof: fails() } },
    answers,
    ...more,
  });
  const asserting = { search: only("unguarded"), asserts: "definite" };

  it.each([
    ["guard", beside(asserting)],
    ["guard", { answers: asserting, settings: { refactor: true } }],
    ["vacuous", { answers: asserting }],
    ["vacuous", beside(asserting, { code: { units: [] } })],
    ["vacuous", beside({ search: only("unguarded") })],
    ["vacuous", beside({ search: only("alone") })],
    ["guard", beside({ search: only("unguarded", "alone") })],
    [
      "flaky",
      beside({ search: ({ among }) => (among === "unguarded" ? { isUnsteady: true } : undefined), flakes: true }),
    ],
  ])("is %s, case %#", async (verdict, scenario) => {
    const { findings, verdicts } = await judged({ after: test("t"), ...scenario });
    expect([verdicts.t, findings.map(({ rule, blocking }) => [rule, blocking])]).toEqual([
      verdict,
      [[verdict, verdict !== "guard"]],
    ]);
    if (verdict === "guard")
      expect(findings[0].message).toBe(
        "Does not fail on main, but fails when it is emptied, which no older test notices.",
      );
  });

  it("is compared with all the tests that are not new", async () => {
    const { evidence } = await judged({ before: test("old"), after: test("old") + test("t") });
    expect(newTestsIn(evidence)).toEqual([{ file: FILE, key: "0 t" }]);
  });
});

describe("a test that can have no witness", () => {
  const typed = (body) => ({ files: [{ path: "a.test.ts", after: test("t", body) }] });
  const MIXED = "expectTypeOf(f).toBeFunction(); expect(f).toBeDefined();";
  const ABOUT_DATA = "its set-up needs the changed data, which holds nothing to mutate";
  const withoutData = (script, more) => ({
    code: { touchesData: true },
    runs: { "no-data": script },
    answers: { asserts: "definite" },
    ...more,
  });
  const unmutable = (names, more) =>
    onBase(MISSING, {
      after: test("t", "expect(A + B).toBe(1);"),
      code: { newNames: ["A", "B"] },
      answers: { unmutable: names, asserts: "definite" },
      ...more,
    });

  it.each([
    ["all its assertions are about types", typed("expectTypeOf(f).toBeFunction();")],
    [undefined, typed("expectTypeOf(f).toBeFunction(); expect(1).toBe(1);")],
    [undefined, typed("f();")],
    ["it has assertions about types, and no code that runs has changed", { ...typed(MIXED), code: { units: [] } }],
    [undefined, { ...typed(MIXED), code: { units: [], touchesSource: false } }],
    [undefined, { ...typed("expect(f).toBeDefined();"), code: { units: [] } }],
    [undefined, onChange(passes(), { after: "" })],
    [
      "the base could not be run: it was stopped",
      { runs: { base: { file: { kind: "unknown", reason: "it was stopped" } } }, answers: { asserts: "definite" } },
    ],
    [
      "the base could not be run: it was stopped",
      { runs: { base: { t: null, file: { incomplete: "it was stopped" } } }, answers: { asserts: "definite" } },
    ],
    [
      "a mutant had to be stopped, since it would have removed /a",
      onBase(MISSING, {
        answers: {
          search: ({ among }) => ({ tried: [], stoppedFrom: among === "changed" && "removed /a" }),
          asserts: "definite",
        },
      }),
    ],
    ["it needs A and B, which is new and holds nothing to mutate", unmutable(["A", "B"])],
    [undefined, unmutable(["A"])],
    [undefined, unmutable(["A", "B"], { runs: { base: {} } })],
    [undefined, unmutable(["A", "B"], { after: test("t") })],
    ["it uses left-pad, whose version changed", { answers: { dependency: "left-pad", asserts: "definite" } }],
    [
      "it uses left-pad, whose version changed",
      { answers: { dependency: "left-pad", asserts: ({ test: id }) => id && "stopped" } },
    ],
    [undefined, { answers: { dependency: "left-pad", asserts: "unknown" } }],
    [undefined, { answers: { dependency: "left-pad" } }],
    [ABOUT_DATA, withoutData({ t: crashes({ isInHook: true }) })],
    [ABOUT_DATA, withoutData({ file: { kind: "unloaded", message: "no" } })],
    [undefined, withoutData({ t: crashes({ isInHook: true }) }, { code: { touchesData: false } })],
    [undefined, withoutData({ t: crashes({ isInHook: true }) }, { answers: { asserts: "weak" } })],
    [undefined, withoutData({ t: null }, { answers: { asserts: "definite", search: only("source") } })],
    [undefined, withoutData({ file: { kind: "unknown", reason: "it was stopped" } })],
    [undefined, withoutData({ t: passes() })],
  ])("is unjudged because %s, case %#", async (why, scenario) => {
    const { findings } = await judged({ after: test("t"), ...scenario });
    expect(findings).toMatchObject([
      why
        ? { rule: "unjudged", blocking: false, message: `Running it cannot tell: ${why}.` }
        : { rule: "vacuous", blocking: true },
    ]);
  });
});

describe("a finding", () => {
  const statement = { ...CLAMP, name: undefined };
  const findingOf = async (scenario) => (await judged({ after: test("t"), ...scenario })).findings[0];

  it.each([
    [
      "Passes on main and runs clamp(), but no assertion of it fails when that is emptied or mutated.",
      { units: [0, 1], functions: ["add"] },
      [CLAMP, statement],
    ],
    [
      "Passes on main and runs none of the changed code: it only reaches add() and sub().",
      { functions: ["add", "sub"] },
      [CLAMP],
    ],
    ["Passes on main and runs none of the changed code.", {}, [CLAMP]],
    [
      "Passes on main and runs add(), but no assertion of it fails when that is emptied or mutated.",
      { functions: ["add"] },
      [],
    ],
    ["It fails under no change to the project's code.", {}, [], SKIPPED],
  ])("says why a test is vacuous: %s", async (message, reach, units, base = passes()) => {
    expect(await findingOf(onBase(base, onChange(passes(reach), { code: { units } })))).toMatchObject({
      rule: "vacuous",
      message,
    });
  });

  it.each([
    [
      { code: { units: [CLAMP, statement, NEW_UNIT] } },
      "vacuous",
      true,
      "Assert on what clamp() or warm() does, or explain with // redproof-ignore: <reason>",
    ],
    [{ code: { units: [] } }, "vacuous", true, /^Assert on what the code does, or/],
    [onChange(fails({}, {}, { isFlaky: true })), "flaky", true, /the clock, randomness/],
    [onChange(fails()), "broken", true, "Mend the code or the test."],
    [onChange(fails(), SAME), "broken", false, undefined],
    [
      { settings: { strict: true }, answers: { search: WITNESS } },
      "guard",
      true,
      /^In strict mode a new test must fail on the base.*, or explain/,
    ],
  ])("names the test, and says what to do, case %#", async (scenario, rule, blocking, advice) => {
    expect(await findingOf(scenario)).toEqual({
      rule,
      blocking,
      id: expect.stringMatching(/^\w{10}$/),
      file: FILE,
      line: 1,
      subject: "t",
      message: expect.any(String),
      advice: advice?.test ? expect.stringMatching(advice) : advice,
    });
  });

  it.each([
    [onBase(fails(), { settings: { strict: true } })],
    [{ answers: { search: WITNESS }, settings: { refactor: true } }],
  ])("is not made for a test with a witness, case %#", async (scenario) => {
    expect(await findingOf(scenario)).toBeUndefined();
  });

  it("is made up for `show` where a test has none", async () => {
    const { tests, findings } = await judged({ after: test("t") + test("proof"), runs: { base: { proof: fails() } } });
    expect(tests.map((row) => findingOfRow(row, findings))).toEqual([
      { ...findings[0], id: undefined },
      { rule: "good", file: FILE, line: 2, subject: "proof", message: "Fails on main: no", blocking: false },
    ]);
  });
});

it("asks the questions of all tests together, and lets a fault of the rules through", async () => {
  const { rounds, evidence, base } = await judged({ after: test("a") + test("b"), answers: { search: WITNESS } });
  expect([base, rounds.map(summaryOf)]).toEqual([
    "main",
    [
      ["run change", "run base"],
      ["search changed", "search changed"],
      ["refutes base", "refutes base"],
    ],
  ]);
  const answers = Object.fromEntries(
    Object.entries(evidence.answers).map(([key, value]) => [key, value.witness ? null : value]),
  );
  expect(() => judge({ ...evidence, answers })).toThrow("reading 'witness'");
});
