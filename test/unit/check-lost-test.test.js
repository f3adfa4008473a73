import { describe, expect, it } from "vitest";
import { crashes, FILE, fails, judged, passes, SKIPPED, summaryOf, test, WITNESS } from "../support/evidence.js";

const FAULT = { id: "m", place: "src/math.js:2", diff: { before: ["a"], after: ["b"] } };
const KEPT = test("kept");
const GONE = { before: KEPT + test("t"), after: KEPT };
const edited = (body) => ({ before: test("t", "const n = 9; expect(f(n)).toBe(5);"), after: test("t", body) });
const LOOSENED = edited("const n = 9; expect(f(n)).toBeTruthy();");
const NEW_VALUE = edited("const n = 9; expect(f(n)).toBe(4);");
const resting = (isData, after = test("t")) => ({
  files: [{ before: test("t"), after, isEdited: false, restsOn: { path: "setup.js", isData } }],
});
const failing = (scenario, t = fails(), runs, more) => ({
  ...scenario,
  ...more,
  runs: { "old-tests": { t }, ...runs },
});

/** What became of the old tests: the blocks, and the world in which lost faults were looked for. */
async function lossOf(scenario) {
  const { blocks, asked } = await judged(scenario);
  return [...blocks, ...summaryOf(asked.filter(({ kind }) => kind === "lostFault"))].join();
}

describe("an old test that still passes", () => {
  const table = (rows) => `it.each([${rows}])("t %i", (n) => { expect(f(n)).toBe(n); });`;
  const rows = (...names) => Object.fromEntries(names.map((name) => [`t ${name}`, passes({}, { of: 0 })]));
  const valued = (values) =>
    Object.fromEntries(values.map((each, i) => [`t ${i}`, passes({}, { of: 0, values: each })]));
  const twoTables = (list) => `describe.each([0])("", () => { ${table(list)} });`;
  const comparedOf = async (scenario) =>
    (await judged(scenario)).asked.filter(({ kind }) => kind === "lostFault").map(({ test: id }) => id.key.slice(2));

  it.each([
    [["t"], GONE],
    [["t"], LOOSENED],
    [["t"], { before: test("t") }],
    [["t"], resting(false)],
    [[], edited("const n = 9; expect(f(n)).toBe(5); expect(f(1)).toBe(1);")],
    [[], { ...GONE, runs: { "old-tests": { t: SKIPPED } } }],
    [[], { ...LOOSENED, runs: { change: { t: fails() } } }],
    [[], { files: [{ before: test("t") }, { path: "b.test.js", after: test("t") }] }],
    [
      ["t"],
      {
        files: [{ before: test("t") }, { path: "b.test.js", after: test("t") }],
        runs: { "change b.test.js": { t: null } },
      },
    ],
    [["t"], { files: [{ before: KEPT + test("t"), after: KEPT + test("t"), snapshots: ["t"] }] }],
    [
      ["t"],
      {
        files: [{ before: "", after: "", losesInherited: true }],
        runs: { "old-tests": { t: passes(), u: passes() }, change: { u: passes() } },
      },
    ],
    [["t"], { before: test("t"), after: "", runs: { change: { t: passes() } } }],
    [["t 2"], { before: table("1, 2"), after: table("1"), runs: { "old-tests": rows(1, 2), change: rows(1) } }],
    [
      ["t 2"],
      { before: table("1, 2"), after: table("1, 1 + 1"), runs: { "old-tests": rows(1, 2), change: rows(1, 2) } },
    ],
    [
      ["t 1"],
      {
        before: twoTables("1, 2"),
        after: twoTables("1, 3"),
        runs: { "old-tests": valued(["1", "2"]), change: valued(["1", "3"]) },
      },
    ],
    [["t 2"], { before: twoTables("1, 2"), after: twoTables("1"), runs: { "old-tests": rows(1, 2), change: rows(1) } }],
    [
      ["t 1", "t 2"],
      {
        before: twoTables("1, 2"),
        after: twoTables("1, 1 + 1"),
        runs: { "old-tests": rows(1, 2), change: rows(1, 2) },
      },
    ],
    [
      [],
      {
        before: twoTables("1, 2"),
        after: twoTables("1, 1 + 1"),
        runs: { "old-tests": { ...rows(1), "t 2": fails({}, {}, { of: 0 }) }, change: rows(1, 2) },
      },
    ],
    [
      ["t 2"],
      {
        before: table("1, 2"),
        after: table("1, ...more"),
        runs: { "old-tests": rows(1, 2), change: rows(1, 3, 4) },
      },
    ],
  ])("is compared on mutants if it may be weaker: %j, case %#", async (names, scenario) => {
    expect(await comparedOf(scenario)).toEqual(names);
  });

  it("shares its mutants with the tests that the same edit touched", async () => {
    const editsOf = async (scenario) => (await judged(scenario)).asked.flatMap(({ edit }) => edit ?? []);
    const hooked = (hook, more = "") =>
      `beforeEach(${hook});\n${test("a")}${test("b")}${test("c", `expect(${more}c).toBe(1);`)}${test("d", `${more}d();`)}`;
    const inSuites = (hook) =>
      ["x", "y"].map((name) => `describe("${name}", () => { beforeEach(${name}); ${test(name)} });`).join("") +
      `afterEach(${hook});`;
    expect(new Set(await editsOf({ before: inSuites("f"), after: inSuites("g") })).size).toBe(1);
    const [a, b, c, d] = await editsOf({ before: hooked("f"), after: hooked("g", "!") });
    expect([a === b, new Set([a, c, d]).size]).toEqual([true, 3]);
    const suites = (x, y) =>
      `describe("x", () => { beforeEach(${x}); ${test("a")} }); describe("y", () => { beforeEach(${y}); ${test("b")} });`;
    expect(new Set(await editsOf({ before: suites("f", "g"), after: suites("h", "i") })).size).toBe(2);
    expect(await editsOf(resting(false))).toEqual(["setup.js"]);
    const unwritten = { ...resting(false, "").files[0], before: "" };
    const runs = { "old-tests": { t: passes(), u: passes() }, change: { t: passes() } };
    expect(await editsOf({ files: [unwritten], runs })).toEqual(["setup.js", `${FILE} 0 u`]);
    const snapshotted = { before: "", after: "", snapshots: ["t"] };
    expect(await editsOf({ files: [snapshotted], runs })).toEqual([FILE, `${FILE} 0 u`]);
  });

  it.each([
    [true, edited("const n = 8; expect(f(n)).toBe(5);")],
    [true, { before: test("t", "f(1);"), after: test("t", "f(2);") }],
    [false, LOOSENED],
    [false, NEW_VALUE],
    [false, resting(false)],
    [
      true,
      {
        before: "",
        after: "",
        files: [{ before: "", after: "", snapshots: ["t"] }],
        runs: { "old-tests": { t: passes() }, change: { t: passes() } },
      },
    ],
  ])("keeps its assertions (%s), and names its successor, case %#", async (keepsAssertions, scenario) => {
    const id = { file: FILE, key: "0 t" };
    const { asked } = await judged(scenario);
    expect(asked.find(({ kind }) => kind === "lostFault")).toMatchObject({ test: id, successor: id, keepsAssertions });
  });

  it("keeps nothing when it is gone, though it had no assertion", async () => {
    const { asked } = await judged({ before: KEPT + test("t", "f();"), after: KEPT });
    expect(asked.find(({ kind }) => kind === "lostFault")).toMatchObject({ keepsAssertions: false });
  });

  it("is asked about as it runs on the new code, and quotes what it no longer asserts", async () => {
    const [one, two] = ["expect(f(1)).toBe(1);", "expect(f(2)).toBe(2);"];
    const files = [{ before: test("t", one + two), after: test("t", two), isEdited: false }];
    const { asked, findings } = await judged({ files, answers: { lostFault: FAULT } });
    expect(asked.find(({ kind }) => kind === "lostFault").world).toBe("old-tests");
    expect(findings[0].message).toMatch(/^This test was changed.*\nIt asserted: expect\(f\(1\)\).toBe\(1\);?$/);
    const last = await judged({ before: test("t", one + two), after: test("t", one), answers: { lostFault: FAULT } });
    expect(last.findings[0].message).toContain("It asserted: expect(f(2))");
  });

  it("is reported though it has moved where its text is not known", async () => {
    const scenario = { before: test("t"), after: "", runs: { change: { t: passes() } }, answers: { lostFault: FAULT } };
    expect((await judged(scenario)).blocks).toEqual(["weakened-test"]);
  });

  it("is one finding for all its rows", async () => {
    const answers = { lostFault: FAULT };
    expect((await judged({ before: table("1, 2"), runs: { "old-tests": rows(1, 2) }, answers })).blocks).toEqual([
      "weakened-test",
    ]);
    expect(
      (
        await judged({
          before: "",
          files: [{ before: "", losesInherited: true }],
          runs: { "old-tests": { t: passes(), u: passes() } },
          answers,
        })
      ).blocks,
    ).toHaveLength(2);
    const broken = { "t 1": fails({}, {}, { of: 0 }), "t 2": fails({}, {}, { of: 0 }) };
    expect(
      (await judged({ before: table("1, 2"), runs: { "old-tests": broken, original: rows(1, 2) } })).blocks,
    ).toHaveLength(2);
  });
});

describe("an old test that fails on the new code", () => {
  const [DROPPED, COMPARED] = ["dropped-test", "lostFault original"];
  const removed = { code: { removedNames: ["old"] } };
  const ranRemoved = { original: { t: passes({ ranRemoved: true }) } };
  const withSetUp = edited("mock(); const n = 9; expect(f(n)).toBe(5);");
  const UNLOADED = { "old-tests": { file: { kind: "unloaded", message: "no\nmore" } } };

  it.each([
    [DROPPED, failing(GONE)],
    [DROPPED, failing(LOOSENED)],
    ["", failing(GONE, fails(), { original: { t: fails() } })],
    ["", failing(GONE, fails(), { original: { t: SKIPPED } })],
    [DROPPED, failing(GONE, fails(), { original: { t: fails({ cause: "hang" }) } })],
    [DROPPED, failing(GONE, fails(), { original: { t: null } })],
    ["", failing(GONE, fails(), { "old-tests plain": {} })],
    [DROPPED, failing(GONE, fails(), { "old-tests plain": { t: null } })],
    [DROPPED, failing(GONE, fails({ isEndless: true }), { "old-tests plain": {} })],
    [DROPPED, { ...GONE, runs: UNLOADED }],
    ["", { ...GONE, ...removed, runs: { "old-tests": { file: { kind: "unloaded", message: "no export old" } } } }],
    ["", { ...NEW_VALUE, after: NEW_VALUE.after + test("proof"), runs: { ...UNLOADED, base: { proof: fails() } } }],
    ["", { ...resting(false), runs: { ...UNLOADED, original: { t: SKIPPED }, change: { t: SKIPPED } } }],
    ["", { ...GONE, runs: { ...UNLOADED, original: { t: SKIPPED } } }],
    ["", { ...GONE, runs: { ...UNLOADED, original: { file: { kind: "unloaded" } } } }],
    ["", failing(GONE, fails({ usedPlaceholder: true }))],
    ["", failing(GONE, fails({ showedPlaceholder: true }), {}, { code: { removedNames: ["f"] } })],
    [DROPPED, failing(GONE, fails(), {}, { code: { removedNames: ["f"] } })],
    [DROPPED, failing(GONE, fails({ showedPlaceholder: true }), {}, removed)],
    [DROPPED, failing(GONE, fails({ showedPlaceholder: true }, {}, { of: -1 }), {}, removed)],
    ["", failing(GONE, crashes({ message: "a.old is not a function" }), {}, removed)],
    [DROPPED, failing(GONE, crashes({ message: "a.older is not a function" }), {}, removed)],
    [DROPPED, failing(GONE, fails({ message: "expected old" }), {}, removed)],
    ["", failing(GONE, fails(), ranRemoved)],
    [DROPPED, failing(GONE, fails({}, { units: [0] }), ranRemoved)],
    [DROPPED, failing(LOOSENED, fails(), ranRemoved)],
    ["", failing(withSetUp, crashes())],
    ["", failing(withSetUp, fails({ isInHook: true }))],
    [DROPPED, failing(withSetUp)],
    [DROPPED, failing(edited("const n = 2; expect(f(n)).toBe(5);"), crashes())],
    [COMPARED, failing(withSetUp, crashes({}, { functions: ["clamp"] }))],
    ["", failing(resting(false), crashes())],
    [COMPARED, failing(resting(false), crashes({ isInHook: true }))],
    [COMPARED, { ...resting(false), runs: UNLOADED }],
    [DROPPED, failing(resting(true), crashes())],
    ["", failing({ files: [{ ...resting(false, "").files[0], before: "" }] }, crashes(), { change: { t: passes() } })],
    ["", failing(NEW_VALUE, fails(), { base: { t: fails() } })],
    ["", failing(NEW_VALUE, fails(), { base: { t: null } })],
    ["", failing(resting(true), fails(), { base: { t: fails() } })],
    [COMPARED, failing(LOOSENED, fails(), { base: { t: fails() } })],
    [`vacuous,${DROPPED}`, failing(NEW_VALUE, fails(), { base: { t: null } }, { settings: { gateEdited: true } })],
    [
      "",
      failing(NEW_VALUE, fails({}, { units: [0, 1] }), {
        base: { t: null },
        change: { file: { shared: { units: [0] } } },
      }),
    ],
    [DROPPED, failing(NEW_VALUE, fails({}, { units: [0] }), { base: { t: null } })],
  ])("comes to %j, case %#", async (expected, scenario) => {
    expect(await lossOf(scenario)).toBe(expected);
  });

  const reach = (branches, sites = []) => ({ units: [0], branches, sites });
  const [NONE, LEFT, TAKEN] = [reach([]), reach(["both", "left"]), reach(["both", "taken"])];

  it.each([
    [true, NONE, NONE, NONE, NONE],
    [false, NONE, NONE, NONE, {}],
    [true, {}, {}, {}, {}],
    [true, LEFT, TAKEN, LEFT, TAKEN],
    [false, LEFT, TAKEN, LEFT, reach(["both"])],
    [false, LEFT, TAKEN, reach(["both"]), TAKEN],
    [true, LEFT, TAKEN, undefined, TAKEN],
    [false, LEFT, reach(["both"]), undefined, TAKEN],
    [true, LEFT, reach(["both"]), LEFT, NONE],
    [true, reach([], ["a"]), reach([], ["a", "b"]), NONE, reach([], ["b"])],
    [false, reach([], ["a"]), reach([], ["a", "b"]), NONE, reach([], ["a"])],
    [true, reach([], ["a"]), reach([], ["a"]), NONE, NONE],
    [false, null, reach(["taken"]), NONE, NONE],
    [false, null, reach([], ["a"]), NONE, NONE],
  ])(
    "is meant (%s) if a good test takes the same turn, case %#",
    async (isMeant, oldBefore, oldAfter, goodBefore, goodAfter) => {
      const runs = {
        original: { t: oldBefore && passes(oldBefore) },
        base: { proof: goodBefore ? fails({}, goodBefore) : null },
        change: { proof: passes(goodAfter) },
      };
      const scenario = failing({ ...GONE, after: KEPT + test("proof") }, fails({}, oldAfter), runs, {
        answers: { search: WITNESS },
      });
      expect(await lossOf(scenario)).toBe(isMeant ? COMPARED : DROPPED);
    },
  );
});

describe("a finding about a lost test", () => {
  const [TRAILER, COMMENT] = [
    "or say why in a commit trailer, Redproof-Ignore: <reason>",
    "or explain with // redproof-ignore: <reason>",
  ];
  const MEND = "Put it back and mend the code, or replace it with a test of the new behaviour";
  const FAILS = "as it was it fails on the new code: no";
  const MISSED = "no test notices this fault at src/math.js:2 any more.";
  const three = "expect(a).toBe(1); expect(b).toBe(2); expect(c).toBe(3);";
  const answers = { lostFault: FAULT };

  it.each([
    [
      failing(GONE),
      "dropped-test",
      `This test is gone, and ${FAILS}\nIt asserted: expect(f("t")).toBe(1)`,
      `${MEND}, ${TRAILER}`,
    ],
    [
      failing(GONE, fails(), {}, { settings: { wayOut: "go on" } }),
      "dropped-test",
      expect.any(String),
      `${MEND}, or go on`,
    ],
    [
      failing(resting(true)),
      "dropped-test",
      `setup.js changed what this test does, and ${FAILS}`,
      `${MEND}, ${COMMENT}`,
    ],
    [
      { before: test("t"), runs: { "old-tests": { file: { kind: "unloaded", message: "no" } } } },
      "dropped-test",
      expect.stringContaining(FAILS),
      expect.any(String),
    ],
    [
      {
        files: [{ before: test("t", three), after: test("t", "expect(a).toBe(1);"), restsOn: { path: "setup.js" } }],
        answers,
      },
      "weakened-test",
      `This test was changed, and ${MISSED}\nIt asserted: expect(b).toBe(2) (and 1 more)`,
      `Put it back, ${COMMENT}`,
    ],
    [
      { ...resting(false), runs: { change: { t: null } }, answers },
      "weakened-test",
      `setup.js changed what this test does, and ${MISSED}\nIt asserted: expect(f("t")).toBe(1)`,
      `Put it back, ${COMMENT}`,
    ],
    [
      failing(LOOSENED, fails(), { base: { t: fails() } }, { answers }),
      "dropped-test",
      expect.stringContaining(MISSED),
      expect.any(String),
    ],
  ])("quotes what it asserted, case %#", async (scenario, rule, message, advice) => {
    const fault = scenario.answers && { id: "m", diff: FAULT.diff };
    expect((await judged(scenario)).findings).toEqual([
      { rule, file: FILE, line: 1, subject: "t", message, advice, blocking: true, ...fault },
    ]);
  });

  it("stands where the test is now", async () => {
    const files = [{ before: LOOSENED.before }, { path: "b.test.js", after: `\n${LOOSENED.after}` }];
    expect((await judged({ files, answers })).findings).toMatchObject([{ file: "b.test.js", line: 2 }]);
  });
});

describe("old tests with an unknown outcome", () => {
  const before =
    test("kept") +
    test("gone") +
    test("less", "expect(a).toBe(1); expect(b).toBe(2);") +
    test("retired", "old(); other();");
  const after = test("kept", "expect(g()).toBe(2);") + test("less", "expect(a).toBe(1);");
  const summaryIn = async (runs) =>
    (await judged({ before, after, runs, code: { removedNames: ["old"] } })).findings.map(
      ({ rule, subject, blocking, message }) => `${rule} ${subject} ${blocking}: ${message.split("\n")[0]}`,
    );
  const [UNRUN, UNKNOWN] = ["and as it was it could not be run: why.", { file: { kind: "unknown", reason: "why" } }];
  const ALL = [
    `dropped-test gone true: This test is gone, ${UNRUN}`,
    `dropped-test less true: This test was changed, ${UNRUN}`,
    `dropped-test retired false: This test is gone, ${UNRUN}`,
  ];

  it("block if they are gone or assert less", async () => {
    expect(await summaryIn({ "old-tests": UNKNOWN })).toEqual(ALL);
    expect(await summaryIn({ "old-tests": { file: { kind: "unloaded" } }, original: UNKNOWN })).toEqual(ALL);
    expect(await summaryIn({ "old-tests": { gone: null, file: { incomplete: "why" } } })).toEqual(ALL.slice(0, 1));
    expect(await summaryIn({ "old-tests": { file: { kind: "unlisted" } } })).toEqual([]);
  });
});

describe("a loss is waived", () => {
  const commit = (message, paths = ["other.js", FILE]) => ({ message, paths });
  const REVERT = commit("Revert it\n\nThis reverts commit abc.\nMore");

  it.each([
    ["it is meant", { commits: [commit("x\n\nRedproof-Ignore: it is meant")] }],
    [undefined, { commits: [commit("x\n\nRedproof-Ignore: it is meant")], settings: { mayWaive: false } }],
    ["This reverts commit abc.", { commits: [commit("fix", ["other.js"]), REVERT] }],
    [undefined, { commits: [REVERT, commit("fix")] }],
    [undefined, { commits: [commit('Revert "fix" (#2)')] }],
    [undefined, { commits: [commit("Not that This reverts commit abc.")] }],
    [undefined, { commits: [REVERT], uncommitted: [FILE] }],
  ])("with %j, case %#", async (waived, more) => {
    expect(
      (await judged(failing(GONE, fails(), {}, more))).findings.map((each) => [each.blocking, each.waived]),
    ).toEqual([[!waived, waived]]);
  });
});
