import { describe, expect, it } from "vitest";
import { FILE, fails, judged, passes, SKIPPED, test } from "../support/evidence.js";

const saying = (pattern) => expect.stringMatching(pattern);
const marked = (mark, name = "t") => test(name).replace("it(", `it.${mark}(`);
const finding = (rule, more) => ({ rule, file: FILE, line: 1, subject: "t", blocking: true, ...more });
const findingsOf = async (scenario) => (await judged(scenario)).findings;
const skipping = (...names) => ({ change: Object.fromEntries(names.map((name) => [name, SKIPPED])) });

describe("a test that is switched off", () => {
  const LET_IT_RUN = saying(/^Let it run, or explain/);
  const skipped = (message, more) => finding("skipped-test", { message: saying(message), advice: LET_IT_RUN, ...more });
  const suite = (mark) => `describe${mark}("s", () => {\n${test("a")}${test("b")}});`;
  const BOTH = test("t") + test("u");
  const FAILED_ALREADY = { ...skipping("t"), "old-tests": { t: fails() }, original: { t: fails() } };

  it.each([
    [[skipped(/newly switched off by it.skip/)], test("t"), marked("skip"), skipping("t")],
    [[], marked("skip"), test("t").replace("it(", "xit("), { ...skipping("t"), "old-tests": { t: SKIPPED } }],
    [[skipped(/newly/, { subject: "2 tests" })], suite(""), suite(".skip"), skipping("s > a", "s > b")],
    [[skipped(/newly/), skipped(/newly/, { line: 2, subject: "u" })], BOTH, marked("skip") + marked("skip", "u"), {}],
    [
      [skipped(/may be skipped, by it.skipIf/, { advice: undefined, blocking: false })],
      test("t"),
      marked("skipIf(a)"),
      {},
    ],
    [[skipped(/It ran before, and it.skipIf/)], test("t"), marked("skipIf(a)"), skipping("t")],
    [[skipped(/It ran before/)], test("t"), marked("skipIf(a)"), { ...skipping("t"), "old-tests": { t: fails() } }],
    [[skipped(/It ran before/)], test("t"), marked("skipIf(a)"), { ...skipping("t"), original: { t: fails() } }],
    [[skipped(/may be/, { advice: undefined, blocking: false })], test("t"), marked("skipIf(a)"), FAILED_ALREADY],
    [[], test("t"), `beforeEach(g);\n${test("t")}`, FAILED_ALREADY],
    [[skipped(/It ran before, and/, { subject: "2 tests" })], suite(""), suite(".skipIf(a)"), skipping("s > b")],
    [[], marked('skipIf(a === "b")'), marked("skipIf(a==='b')"), {}],
    [[skipped(/may be/, { advice: undefined, blocking: false })], marked("skipIf(a)"), marked("skipIf(b)"), {}],
    [[skipped(/is skipped now/, { line: 2 })], test("t"), `beforeEach(g);\n${test("t")}`, skipping("t")],
    [[], test("t"), `beforeEach(g);\n${test("t")}`, { ...skipping("t"), "old-tests": { t: SKIPPED } }],
    [[skipped(/is skipped now/)], "", "", { ...skipping("t"), "old-tests": { t: passes() } }],
    [
      [
        finding("focused-test", {
          message: saying(/it.only switches the file's other tests off/),
          advice: "Remove it.",
        }),
      ],
      BOTH,
      marked("only") + test("u"),
      skipping("u"),
    ],
    [
      [skipped(/may be/, { advice: undefined, blocking: false }), skipped(/skipped now/, { line: 2, subject: "u" })],
      BOTH,
      marked("skipIf(a)") + test("u"),
      skipping("u"),
    ],
  ])("is found once, case %#", async (expected, before, after, runs) => {
    expect(await findingsOf({ before, after, runs })).toEqual(expected);
  });

  it("is one finding for all its rows, and one for each test that has no text", async () => {
    const table = 'it.each([1, 2])("t %i", (n) => { f(n); });';
    const all = (status) => ({ "t 1": { status, of: 0 }, "t 2": { status, of: 0 }, u: { status }, v: { status } });
    const runs = { "old-tests": all("pass"), change: all("skip") };
    const findings = await findingsOf({ before: table, after: `beforeEach(g); ${table}`, runs });
    expect(findings.map(({ subject }) => subject)).toEqual(["t %i", "u", "v"]);
  });
});

it.each([
  [1, "expect.assertions(2); a();", "expect.assertions(1); a();"],
  [0, "expect.assertions(2); a();", "a();"],
  [undefined, "expect.assertions(2); a();", "expect.assertions(2); a();"],
  [undefined, "expect.assertions(2); a();", "expect.assertions(1); b();"],
  [undefined, "a();", "expect.assertions(1); a();"],
])("a promise of assertions is lowered to %s from %j to %j", async (count, before, after) => {
  const message = `It promised 2 assertions and now promises ${count}, with nothing else changed.`;
  expect(await findingsOf({ before: test("t", before), after: test("t", after) })).toEqual(
    count === undefined ? [] : [finding("weakened-test", { message, advice: saying(/no longer runs, or explain/) })],
  );
});

describe("strict mode", () => {
  const TWICE = test("t", "expect(a).toBe(1); expect(b).toBe(1);");
  const rows = (list) => `it.each([${list}])("t", (n) => { expect(n).toBe(1); });`;
  const loss = (rule, message, way = /Redproof-Ignore/) =>
    finding(rule, { subject: undefined, message, advice: saying(way) });

  it.each([
    [[loss("dropped-test", "This test file is deleted.")], { before: test("t") }],
    [[loss("dropped-test", saying(/deleted/), /Put it back, or go on/)], { before: test("t") }, "go on"],
    [[loss("weakened-test", "This file had 3 assertions, and has 2 now.")], { before: rows("1, 2, 3"), after: TWICE }],
    [[], { before: TWICE, after: rows("1, 2") }],
    [[], { before: "" }],
    [[], { after: "" }],
  ])("allows no net loss, case %#", async (expected, files, wayOut) => {
    expect(await findingsOf({ ...files, settings: { strict: true, wayOut } })).toEqual(expected);
  });
});

it("only notes a changed snapshot", async () => {
  expect(await findingsOf({ files: [], snapshots: ["a.snap"] })).toEqual([
    { rule: "snapshot-changed", file: "a.snap", line: 1, message: saying(/snapshot changed/), blocking: false },
  ]);
});

describe("a waiver", () => {
  const WAIVER = "// redproof-ignore: why\n";
  const summaryIn = async (scenario) =>
    (await findingsOf(scenario)).map(({ rule, blocking, waived }) => `${rule} ${waived ?? blocking}`);
  const proven = { runs: { base: { t: fails() } } };

  it.each([
    [["vacuous why"], { after: WAIVER + test("t") }],
    [["vacuous true"], { after: WAIVER + test("t"), settings: { mayWaive: false } }],
    [["unused-waiver false"], { after: WAIVER + test("t"), ...proven }],
    [["unused-waiver false"], { before: test("old"), after: test("old") + WAIVER + test("t"), ...proven }],
    [[], { before: test("t"), after: WAIVER + test("t") }],
    [[], { before: test("u"), after: test("t") + WAIVER + test("u"), ...proven }],
    [[], { before: test("u"), after: WAIVER + test("u") + test("t"), ...proven }],
    [
      [],
      {
        files: [{ after: `\n${test("t")}` }, { path: "b.test.js", before: test("u"), after: WAIVER + test("u") }],
        ...proven,
      },
    ],
  ])("comes to %j, and is called unused only on new work, case %#", async (expected, scenario) => {
    expect(await summaryIn(scenario)).toEqual(expected);
  });
});
