import { describe, expect, it } from "vitest";
import { crashes, fails, judged, passes, test, WITNESS } from "../support/evidence.js";

const table = (title, rows) => `it.each([${rows}])("${title} %i", (n) => { expect(${title}(n)).toBe(1); });\n`;
/** Its runs cannot be paired with its rows. */
const nested = (title, rows) => `describe.each([0])("", () => { ${table(title, rows)} });\n`;

/** `runs` lists the runs of each written test. Those in `failing` fail on the base. Gives the finding of each other. */
async function findingsOf({ before, after, runs, oldRuns = [], failing, ...more }) {
  const scriptOf = (all, outcomeOf) =>
    Object.fromEntries(all.flatMap((names, of) => names.map((name) => [name, { ...outcomeOf(name), of }])));
  const { findings } = await judged({
    before,
    after,
    runs: {
      change: scriptOf(runs, () => passes()),
      base: scriptOf(runs, (name) => (failing.includes(name) ? fails() : passes())),
      "old-tests": scriptOf(oldRuns, () => passes()),
    },
    ...more,
  });
  return Object.fromEntries(
    findings.flatMap(({ subject, rule, message }) =>
      subject ? [[subject, rule === "unjudged" ? message : rule]] : [],
    ),
  );
}

describe("other-rows", () => {
  const rows = { after: table("f", "1, 2"), runs: [["a", "b"]], failing: ["b"] };
  const excused = { a: 'It has no witness, but the same test has one as "b" (exemption other-rows).' };
  const inherited = (bodies) => ({
    after: "",
    runs: [["a"], ["b"]],
    failing: ["b"],
    answers: { body: ({ test: id }) => bodies[id.key.slice(2)] },
  });

  it.each([
    [excused, rows],
    [excused, { ...rows, failing: [], answers: { search: ({ test }) => (test.key === "0 b" ? WITNESS : undefined) } }],
    [
      { a: "vacuous", b: "vacuous" },
      { ...rows, failing: [] },
    ],
    [{ a: "vacuous" }, { ...rows, settings: { withoutExemptions: ["other-rows"] } }],
    [{ a: "vacuous" }, { after: test("a") + test("b"), runs: [["a"], ["b"]], failing: ["b"] }],
    [excused, inherited({ a: "1", b: "1" })],
    [excused, { ...inherited({ a: "1", b: "1", c: "2" }), runs: [["c"], ["a"], ["b"]], failing: ["c", "b"] }],
    [{ a: "vacuous" }, inherited({ a: "1", b: "2" })],
    [{ a: "vacuous" }, inherited({})],
  ])("gives %j, case %#", async (findings, scenario) => {
    expect(await findingsOf(scenario)).toEqual(findings);
  });

  it("looks for no body where no other test has a witness", async () => {
    const { asked, blocks } = await judged({ after: "", runs: { change: { a: passes() }, base: { a: passes() } } });
    expect([blocks, asked.filter(({ kind }) => kind === "body")]).toEqual([["vacuous"], []]);
  });
});

describe("shared-row", () => {
  const grown = (spell, ofF, ofG, more) => ({
    before: spell("f", "1") + spell("g", "1"),
    after: spell("f", ofF) + spell("g", ofG),
    oldRuns: [["f1"], ["g1"]],
    runs: [
      ["f1", "f2"],
      ["g1", "g2"],
    ],
    failing: ["g2"],
    ...more,
  });
  const excuse = 'It has no witness, but its row is there for "g2", which shares the table (exemption shared-row).';

  it.each([
    [{ f2: excuse }, grown(table, "1, 2", "1, 2")],
    [{ f2: excuse }, grown(nested, "1, 2", "1, 2")],
    [{ f2: "vacuous" }, grown(table, "1, 2", "1, 3")],
    [
      { f2: excuse, f3: "vacuous", g3: expect.stringContaining("other-rows") },
      grown(table, "1, 2, 3", "1, 2, 3", {
        runs: [
          ["f1", "f2", "f3"],
          ["g1", "g2", "g3"],
        ],
      }),
    ],
    [
      { f2: expect.stringContaining("other-rows") },
      grown(nested, "1, 2, 3", "1", { runs: [["f1", "f2", "f3"], ["g1"]], failing: ["f3"] }),
    ],
    [{ f2: "vacuous" }, grown(nested, "1, 2", "1, 3")],
    [{ f2: "vacuous" }, grown(nested, "1", "1, 2", { before: `beforeEach(h);${nested("f", "1")}${nested("g", "1")}` })],
    [{ f2: "vacuous", g2: "vacuous" }, grown(table, "1, 2", "1, 2", { failing: [] })],
    [{ f1: "vacuous", f2: "vacuous" }, grown(table, "1, 2", "1, 2", { before: table("g", "1"), oldRuns: [["g1"]] })],
  ])("gives %j, case %#", async (findings, scenario) => {
    expect(await findingsOf(scenario)).toEqual(findings);
  });
});

describe("deprecated", () => {
  const warning = { isFromSource: true, isDeprecation: true, message: "Warning: use g" };
  const findingFor = async (failure, settings, answers) => {
    const runs = { "old-tests": { t: crashes(failure) }, "old-tests plain": { t: crashes(failure) } };
    return (await judged({ before: test("kept") + test("t"), after: test("kept"), runs, settings, answers })).findings;
  };

  it("makes a notice of an old test that fails on the source's own warning", async () => {
    const message = expect.stringContaining(
      "use g, but the source itself has deprecated what it uses (exemption deprecated).",
    );
    const [found, ...others] = await findingFor(warning, { withoutExemptions: ["other-rows"] });
    expect([found, others]).toMatchObject([{ rule: "dropped-test", blocking: false, message }, []]);
    expect(found).not.toHaveProperty("advice");
    expect(await findingFor(warning)).toMatchObject([{ blocking: false }]);
  });

  it("still blocks on a fault that only the old test noticed", async () => {
    const lostFault = { id: "m", place: "src/math.js:2", diff: { before: ["a"], after: ["b"] } };
    expect(await findingFor(warning, {}, { lostFault })).toMatchObject([{ id: "m", blocking: true }]);
  });

  it.each([
    [{ ...warning, isFromSource: false }],
    [{ ...warning, isDeprecation: false, message: "DeprecationWarning: use g" }],
    [warning, { withoutExemptions: ["deprecated"] }],
  ])("does not apply to %j", async (failure, settings = undefined) => {
    expect(await findingFor(failure, settings)).toMatchObject([{ rule: "dropped-test", blocking: true }]);
  });
});
