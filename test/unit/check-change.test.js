import { describe, expect, it } from "vitest";
import { CLAMP, crashes, FILE, fails, judged, NEW_UNIT, passes, SKIPPED, test, WITNESS } from "../support/evidence.js";

const saying = (pattern) => expect.stringMatching(pattern);
const running = (...units) => passes({ units });
/** One new test that runs the changed function, and guards it, but passes on the base. */
const MISSES = { after: test("t"), runs: { change: { t: running(0) } }, answers: { search: WITNESS } };
const commit = (message, paths = ["README.md", CLAMP.file]) => ({ message, paths });

describe("a change that no test tells from the base", () => {
  const edited = (body) => ({ ...MISSES, before: test("t", "expect(a).toBe(1);"), after: test("t", body) });
  const aside = (loads) => ({
    ...MISSES,
    files: [{ after: test("t") }, { path: "b.test.js", before: test("u"), after: test("u") }],
    code: { units: [{ ...CLAMP, isAside: true }] },
    runs: { change: { t: running(0), file: { loads } } },
  });
  const lacking = { base: { t: crashes({ usedPlaceholder: true }) } };
  const among = (pool) => ({ search: (question) => (question.among === pool ? WITNESS : undefined) });

  it.each([
    ["unproven-change", MISSES],
    ["unproven-change", { ...MISSES, runs: {} }],
    ["vacuous,unproven-change", { ...MISSES, answers: {} }],
    ["vacuous", { after: test("t") }],
    ["broken", { ...MISSES, runs: { change: { t: fails({}, { units: [0] }) } } }],
    ["unproven-change", { ...MISSES, runs: { ...MISSES.runs, ...lacking }, answers: among("changed") }],
    ["vacuous", { ...MISSES, runs: { ...MISSES.runs, ...lacking }, answers: {} }],
    ["unproven-change", edited("expect(a).toBe(1); expect(b).toBe(2);")],
    ["unproven-change", { ...edited(""), after: 'it.each([1, 2])("t", (n) => { expect(n).toBe(a); });' }],
    ["", edited("expect(a).toBe(2);")],
    ["", { ...MISSES, before: test("t") }],
    ["", { ...MISSES, before: test("t"), after: "" }],
    [
      "",
      {
        ...MISSES,
        before: `const f = () => 1; ${test("t")}`,
        after: `const f = () => expect(1).toBe(1); ${test("t")}`,
      },
    ],
    ["", { ...MISSES, code: { units: [] } }],
    ["unproven-change", aside([CLAMP.file])],
    ["", aside([])],
    ["", { ...MISSES, settings: { refactor: true } }],
    ["unproven-change", { ...MISSES, settings: { refactor: true, mayWaive: false } }],
    [
      "",
      {
        ...MISSES,
        commits: [commit("refactor: x"), commit("fix: y", ["README.md"])],
        code: { units: [CLAMP, { ...CLAMP, file: "b.js" }] },
      },
    ],
    ["unproven-change", { ...MISSES, commits: [commit("refactor: x"), commit("fix: y")] }],
    ["unproven-change", { ...MISSES, commits: [commit("refactor: x")], uncommitted: [CLAMP.file] }],
    ["", { ...MISSES, commits: [commit("fix: x\n\nRedproof-Ignore: why")] }],
  ])("is blocked by %j, case %#", async (rules, scenario) => {
    expect((await judged(scenario)).blocks.join()).toBe(rules);
  });

  it.each([
    [undefined, /same, say so with --refactor/],
    ["go on.", /same, go on.$/],
  ])("names the tests, and the way out (%s)", async (wayOut, advice) => {
    const after = `\n${test("a")}${test("b")}${test("c")}`;
    expect((await judged({ ...MISSES, after, runs: {}, settings: { wayOut } })).findings).toEqual([
      {
        rule: "unproven-change",
        file: FILE,
        line: 2,
        message: saying(/: "a", "b" and 1 more would have passed on main/),
        advice: saying(advice),
        blocking: true,
      },
    ]);
    expect(
      (await judged({ ...MISSES, after: "", runs: { ...MISSES.runs, base: { t: passes() } } })).findings,
    ).toMatchObject([{ line: 1 }]);
  });

  it("is a notice for each function that no good test runs", async () => {
    const units = [CLAMP, NEW_UNIT, { ...CLAMP, name: undefined }, { ...CLAMP, name: "unrun" }];
    const runs = { change: { t: running(0, 1, 2), proof: running(1) }, base: { proof: fails() } };
    expect((await judged({ ...MISSES, after: test("t") + test("proof"), code: { units }, runs })).findings).toEqual([
      {
        rule: "unproven-change",
        file: CLAMP.file,
        line: 4,
        subject: "clamp()",
        message: saying(/"t" would have passed without/),
        blocking: false,
      },
    ]);
  });
});

describe("--require-tests", () => {
  const settings = { requireTests: true };
  const other = { path: "b.test.js", before: test("u"), after: test("u") };

  it("blocks a change with no tests, whatever its trailer", async () => {
    expect(
      (await judged({ files: [other], settings, commits: [commit("x\n\nRedproof-Ignore: why")] })).findings,
    ).toEqual([
      {
        rule: "missing-tests",
        file: CLAMP.file,
        line: 4,
        message: saying(/no test is new or edited/),
        advice: saying(/--refactor/),
        blocking: true,
      },
    ]);
  });

  it.each([
    ["vacuous", { after: test("t") }],
    ["", { before: test("t"), after: test("t", "f();") }],
    ["broken", { after: test("t") }, { change: { file: { kind: "unloaded", message: "" } } }],
  ])("leaves a change with tests to the other rules: %j", async (rules, file, runs) => {
    expect((await judged({ files: [file, other], settings, runs })).blocks.join()).toBe(rules);
  });
});

describe("before a test is blamed, the plain way repeats", () => {
  const claimsOf = async (scenario) =>
    (await judged(scenario)).asked
      .filter(({ kind }) => kind === "refutes")
      .map(({ world, key, mutant }) => [world, key, mutant].filter(Boolean).join(" "));
  const tried = ({ test: { key } }) => ({ tried: [1, 2, 3].map((n) => key.slice(2) + n) });
  const LOST = { before: test("t"), after: "", answers: { lostFault: { id: "m", diff: {} } } };
  const guarding = ({ among }) => (among === "changed" ? { ...WITNESS, tried: ["m"] } : undefined);

  it.each([
    [
      ["base 0 a", "change 0 a a1", "change 0 a a2", "base 0 b", "change 0 b b1", "change 0 b b2"],
      { after: test("a") + test("b"), answers: { search: tried } },
    ],
    [["change 0 t m"], { after: test("t"), code: { touchesSource: false }, answers: { search: { tried: ["m"] } } }],
    [[], { after: test("t"), runs: { base: { t: null } } }],
    [[], { after: `// redproof-ignore: why\n${test("t")}` }],
    [["base 0 b"], { after: `// redproof-ignore: why\n${test("a")}${test("b")}` }],
    [[], { after: test("t"), runs: { change: { t: fails() } } }],
    [["base 0 t"], { ...MISSES, answers: { search: guarding } }],
    [["base 0 t"], { ...MISSES, settings: { strict: true, refactor: true } }],
    [
      ["base 0 t"],
      {
        ...MISSES,
        files: [
          { before: test("t", "f();"), after: test("t") },
          { path: "b.test.js", after: 'it.skip("u", f);' },
        ],
        runs: { ...MISSES.runs, "change b.test.js": { u: SKIPPED } },
      },
    ],
    [
      [],
      {
        ...MISSES,
        files: [{ after: test("t") }, { path: "b.test.js", after: 'it.skip("u", f);' }],
        runs: { "change b.test.js": { u: SKIPPED } },
        settings: { refactor: true },
      },
    ],
    [["change m"], LOST],
  ])("%j", async (claims, scenario) => {
    expect(await claimsOf(scenario)).toEqual(claims);
  });

  it("the likeliest mutants of each file", async () => {
    const files = [{ after: test("a") }, { path: "b.test.js", after: test("b") }];
    expect(await claimsOf({ files, code: { touchesSource: false }, answers: { search: tried } })).toHaveLength(6);
  });

  it("and a file on which it disagrees is named", async () => {
    const files = [{ after: test("a") + test("b") }, { path: "b.test.js", after: test("c") }];
    expect((await judged({ files, answers: { refutes: ({ file }) => file === FILE } })).refuted).toEqual([FILE]);
  });
});
