// Evidence for the rules of `check`, made from the text of test files and a script of what each run shows.
import { expect } from "vitest";
import { languageOf } from "../../src/languages/index.ts";
import { judge } from "../../src/verdicts/check/index.ts";
import { keyOf } from "../../src/verdicts/check/questions.ts";

export const FILE = "a.test.js";
const NO_REACH = { units: [], branches: [], sites: [], functions: [] };

/** The changed function of most scenarios. It is unit 0. */
export const CLAMP = { file: "src/math.js", line: 4, name: "clamp", isNew: false, isAside: false };
export const NEW_UNIT = { file: "src/math.js", line: 9, name: "warm", isNew: true, isAside: false };

export const passes = (reach, more) => ({ status: "pass", reach, ...more });
export const fails = (failure, reach, more) => ({
  status: "fail",
  failure: { cause: "assertion", message: "no\nmore", ...failure },
  reach,
  ...more,
});
export const crashes = (failure, reach) => fails({ cause: "error", ...failure }, reach);
export const SKIPPED = { status: "skip" };
export const WITNESS = { witness: { when: "it is emptied", by: "assertion" }, tried: [] };
export const CRASH = { witness: { when: "it crashes", by: "crash" }, tried: [] };
export const THROW = { witness: { when: "it refuses", by: "throw" }, tried: [] };

/** A test with one assertion, or with these statements. */
export const test = (name, body = `expect(f("${name}")).toBe(1);`) => `it("${name}", () => { ${body} });\n`;

const DEFAULT_ANSWERS = {
  repeats: true,
  flakes: false,
  search: { tried: [] },
  asserts: "none",
  body: null,
  lostFault: null,
  refutes: false,
  unmutable: [],
  dependency: null,
  excuse: { kind: "unknown" },
};

async function fileOf({ path = FILE, before, after, ...more }) {
  const language = await languageOf(path);
  const [old, now] = [before, after].map((text) => (text === undefined ? undefined : language.tests({ path, text })));
  return {
    path,
    before: old?.tests,
    after: now?.tests,
    waivers: now?.waivers ?? [],
    runner: "jest",
    isEdited: true,
    ...more,
  };
}

/**
 * Each written test passes, unless `script` has an outcome under its name. `null` leaves a test out, and `of` ties a run
 * to the written test of that name or position. `file` is merged into the whole run, or replaces it if it has a `kind`.
 */
function runOf(file, written, { file: whole, ...script } = {}) {
  if (whole?.kind) return whole;
  const names = written.map(({ name }) => name);
  const outcomes = {
    ...Object.fromEntries(names.filter((name) => !/[%$]/.test(name)).map((name) => [name, passes()])),
    ...script,
  };
  const tests = Object.entries(outcomes).flatMap(([name, outcome]) => {
    if (!outcome) return [];
    const position = outcome.of ?? names.indexOf(name);
    const reach = { ...NO_REACH, ...outcome.reach };
    return { file, key: `0 ${name}`, name, written: position < 0 ? undefined : position, ...outcome, reach };
  });
  return { kind: "ran", tests, loads: [], begun: [], ...whole, shared: { ...NO_REACH, ...whole?.shared } };
}

/**
 * Judges a change, and answers each question as `runs` and `answers` say. A run is looked up as "world", "world plain"
 * or "world path". An answer may be a function of the question.
 */
export async function judged({
  before,
  after,
  files = [{ before, after }],
  code,
  settings,
  runs = {},
  answers,
  ...more
}) {
  const evidence = {
    settings: { baseName: "main", mayWaive: true, ...settings },
    commits: [],
    uncommitted: [],
    code: { touchesSource: true, touchesData: false, units: [CLAMP], newNames: [], removedNames: [], ...code },
    files: await Promise.all(files.map(fileOf)),
    snapshots: [],
    answers: {},
    ...more,
  };
  const answerTo = (question) => {
    const { kind, world, file, isPlain } = question;
    const answer = { ...DEFAULT_ANSWERS, ...answers }[kind];
    if (kind !== "run") return typeof answer === "function" ? (answer(question) ?? DEFAULT_ANSWERS[kind]) : answer;
    const written = evidence.files.find(({ path }) => path === file)[
      /old-tests|original/.test(world) ? "before" : "after"
    ];
    const script =
      (isPlain && runs[`${world} plain`]) ||
      runs[`${world} ${file}`] ||
      (file === evidence.files[0].path && runs[world]);
    return runOf(file, written, script || undefined);
  };

  const rounds = [];
  for (;;) {
    // Evidence is judged as it would be after being stored.
    const { kind, questions, answer, files: refuted } = judge(JSON.parse(JSON.stringify(evidence)));
    const asked = rounds.flat();
    if (kind === "refuted") return { refuted, asked };
    if (kind === "answer") {
      const rulesOf = (blocks) => answer.findings.filter(({ blocking }) => blocking === blocks).map(({ rule }) => rule);
      const verdicts = Object.fromEntries(answer.tests.map(({ name, verdict }) => [name, verdict]));
      return { ...answer, evidence, verdicts, blocks: rulesOf(true), notices: rulesOf(false), rounds, asked };
    }
    expect(kind).toBe("open");
    rounds.push(questions);
    for (const question of questions) evidence.answers[keyOf(question)] = answerTo(question);
  }
}

/** The questions after the first runs, in a few words each. */
export const summaryOf = (asked) =>
  asked.map(({ kind, world, among, isPlain, atLeast }) =>
    [kind, world, among, isPlain && "plain", atLeast !== "crash" && atLeast].filter(Boolean).join(" "),
  );
