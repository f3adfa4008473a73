import { describe, expect, it } from "vitest";
import { FILE, judged, passes, SKIPPED, test } from "../support/evidence.js";

const saying = (pattern) => expect.stringMatching(pattern);
const findingsOf = async (scenario) => (await judged(scenario)).findings;

describe("a new test with no outcome", () => {
  const script = { kind: "script", name: "e2e", key: "api#e2e" };
  const unlisted = {
    before: test("old"),
    after: test("old") + test("t") + test("u"),
    runs: { change: { file: { kind: "unlisted" } } },
  };

  it.each([
    [{ kind: "exempt", because: "of this" }, /not run as a test file, since of this/, undefined],
    [{ kind: "unknown" }, /jest does not pick the file up/, '"testGlobs": ["!a.test.js"]'],
    [
      script,
      /e2e, which may use live services/,
      '{ "api#e2e": true } to .redproof/config.json to run it, or "suites": { "api#e2e": false }',
    ],
    [{ kind: "package", key: "api#test" }, /does not run its package/, '{ "api#test": true }'],
    [{ ...script, otherRunner: "ava" }, /e2e, which runs ava/, 'add "suites": { "api#e2e": false }'],
  ])("is one finding for a file that no suite lists: %j", async (why, message, advice) => {
    const excuse = ({ file }) => file === FILE && why;
    expect(await findingsOf({ ...unlisted, answers: { excuse } })).toEqual([
      {
        rule: "not-run",
        file: FILE,
        line: 2,
        blocking: Boolean(advice),
        message: saying(message),
        advice: advice && expect.stringContaining(advice),
      },
    ]);
  });

  it("blocks where its file's run left it out", async () => {
    expect(await findingsOf({ after: test("t"), runs: { change: { t: null } } })).toEqual([
      {
        rule: "not-run",
        file: FILE,
        line: 1,
        subject: "t",
        message: saying(/jest ran its file/),
        advice: saying(/a filter.*redproof-ignore/),
        blocking: true,
      },
    ]);
  });

  it("is a notice where a helper of the project skips it", async () => {
    const after = `import { onLinux } from "./helpers.js";\nonLinux("s", () => { ${test("t")} });`;
    expect(await findingsOf({ after, runs: { change: { t: SKIPPED } } })).toEqual([
      {
        rule: "skipped-test",
        file: FILE,
        line: 2,
        subject: "t",
        message: "It is skipped here, by onLinux.",
        blocking: false,
      },
    ]);
  });

  const BODILESS = 'it("t", shared);';
  const made = { t: null, made: passes() };

  it.each([
    [["not-run true"], test("t"), { t: SKIPPED }],
    [[], test("t"), { t: null, file: { begun: [0] } }],
    [["skipped-test true"], test("t").replace("it(", "it.skip("), { t: SKIPPED }],
    [["vacuous true"], BODILESS, made],
    [["vacuous true", "not-run true"], test("t"), made],
    [["not-run true"], BODILESS, { t: null }],
    [["focused-test true"], test("t") + test("u").replace("it(", "it.only("), { t: SKIPPED, u: SKIPPED }],
    [["not-run true", "focused-test true"], test("t").replace("it(", "it.only("), { file: { kind: "unlisted" } }],
    [["not-run false"], test("t") + test("u"), { t: null, u: null }, { kind: "exempt" }],
  ])("comes to %j, case %#", async (expected, after, change, excuse = { kind: "unknown" }) => {
    const findings = await findingsOf({ after, runs: { change }, answers: { excuse } });
    expect(findings.map(({ rule, blocking }) => `${rule} ${blocking}`)).toEqual(expected);
  });
});

describe("a test file", () => {
  const runs = { change: { file: { kind: "unloaded", message: "no\nmore" } } };
  const reason = "The file does not load under jest: no";

  it.each([true, false])(
    "that does not load is broken with all its tests, and blocks if it is edited (%s)",
    async (isEdited) => {
      const { findings, tests } = await judged({
        files: [{ before: test("old"), after: test("old") + test("t"), isEdited }],
        runs,
      });
      const row = { id: saying(/^\w{10}$/), file: FILE, base: "not-run", head: "fail", verdict: "broken", reason };
      expect(findings).toEqual([
        { rule: "broken", file: FILE, line: 1, message: reason, advice: saying(/^Mend/), blocking: isEdited },
      ]);
      expect(tests).toEqual([
        { ...row, name: "old", line: 1, age: "unchanged" },
        { ...row, name: "t", line: 2, age: "new" },
      ]);
      expect(tests[1].id).toBe((await judged({ after: test("t") })).tests[0].id);
    },
  );

  it("that fails outside its tests is a notice", async () => {
    expect(await findingsOf({ after: "", runs: { change: { file: { outsideFailure: "no\nmore" } } } })).toEqual([
      { rule: "broken", file: FILE, line: 1, message: "Something fails outside its tests: no", blocking: false },
    ]);
  });
});
