import type { Mutant } from "../engine/instrument.ts";
import type { MutantResult } from "../engine/mutant-tester.ts";
import { splitLines } from "../languages/text.ts";
import { count, firstLine, someOf } from "../support/words.ts";
import type { Diff, Finding, FunctionRow, MutantRow } from "./result.ts";
import { finding } from "./rules.ts";
import { waiverAdvice } from "./waivers.ts";

type Judgement<Row extends FunctionRow | MutantRow> = Pick<Row, "verdict" | "by" | "error" | "reachedBy" | "reason">;

const MAX_DIFF_LINES = 6;

const ADVICE_FOR_LACK = {
  input: "Add an input: in no test do the two give different values.",
  assertion: "Add an assertion: the two differ in a test, which checks nothing that depends on it.",
};

export const WITHHELD: Judgement<MutantRow> = {
  verdict: "ignored",
  reason: "It was not run, since it could make the tests use another database or service.",
};

function stopped(from: string): { verdict: "ignored"; reason: string } {
  return { verdict: "ignored", reason: `It was stopped, since it would have ${from}.` };
}

export function judgeFunction({ kills, reachedBy, stoppedFrom }: MutantResult): Judgement<FunctionRow> {
  if (stoppedFrom) return stopped(stoppedFrom);
  const assertion = kills.find(({ failure }) => failure.cause === "assertion");
  if (assertion) return { verdict: "guarded", by: assertion.test };
  const [crash] = kills;
  if (crash) return { verdict: "crashed", by: crash.test, error: firstLine(crash.failure.message) };
  return reachedBy.length > 0 ? { verdict: "unguarded", reachedBy: reachedBy.length } : { verdict: "unreached" };
}

export function judgeMutant({ kills, reachedBy, stoppedFrom }: MutantResult): Judgement<MutantRow> {
  if (stoppedFrom) return stopped(stoppedFrom);
  const [first] = kills;
  if (first) return { verdict: first.failure.cause === "hang" ? "timeout" : "killed", by: first.test };
  return reachedBy.length > 0 ? { verdict: "survived", reachedBy: reachedBy.length } : { verdict: "unreached" };
}

/** What the tests of a survivor lack. Only a condition is sure to have gone another way where its watch says so. */
export function lackOf({ verdict, operator }: MutantRow, isEverDifferent: boolean | undefined): MutantRow["lacks"] {
  if (verdict !== "survived" || isEverDifferent === undefined) return undefined;
  if (!isEverDifferent) return "input";
  return operator === "condition" ? "assertion" : undefined;
}

/** The share of mutants that tests notice, in percent. Ignored ones do not count. */
export function scoreOf(mutants: readonly MutantRow[]): { killed: number; total: number; percent: number } {
  const killed = mutants.filter(({ verdict }) => verdict === "killed" || verdict === "timeout").length;
  const total = mutants.filter(({ verdict }) => verdict !== "ignored").length;
  return { killed, total, percent: total === 0 ? 100 : (100 * killed) / total };
}

/** The lines that a mutant touches, before and after. */
export function diffOf({ source: { text, lines }, mutation: { start, end, replacement } }: Mutant): Diff {
  const head = text.slice(lines.startOfLineAt(start), start);
  const [tail] = splitLines(text.slice(end, end + 200));
  const shown = (middle: string): string[] => {
    const all = splitLines(head.slice(-200) + middle + tail);
    return all.length > MAX_DIFF_LINES ? [...all.slice(0, MAX_DIFF_LINES - 2), "…", ...all.slice(-1)] : all;
  };
  return { before: shown(text.slice(start, end)), after: shown(replacement) };
}

export function functionFinding(
  row: FunctionRow,
  { reachedBy }: MutantResult,
  failOn: readonly string[],
): Finding | undefined {
  const { id, file, line, name, verdict } = row;
  if (verdict !== "unguarded" && !failOn.includes(verdict)) return undefined;
  const advice = `Assert on what it returns or does, ${waiverAdvice(file)}`;
  const about = { id, file, line, subject: `${name}()`, advice };
  if (verdict === "unreached") return finding(verdict, { ...about, message: "No passing test runs it." });
  if (verdict === "crashed")
    return finding(verdict, { ...about, message: `Without its body, tests only crash: ${row.error}` });
  const names = someOf(
    reachedBy.map((test) => `"${test.name}"`),
    2,
  );
  return finding("unguarded", {
    ...about,
    message: `Without its body, every test still passes. It is run by ${names}.`,
  });
}

export function mutantFinding(row: MutantRow, mutant: Mutant): Finding | undefined {
  const { id, file, line, verdict, reachedBy, lacks } = row;
  if (verdict !== "survived" && verdict !== "unreached") return undefined;
  const subject = `${row.function ? `in ${row.function}(), ` : ""}run by ${reachedBy ? count(reachedBy, "test") : "no test"}`;
  const message = reachedBy ? "No test fails with this change." : "No passing test runs this code.";
  return finding(verdict, {
    id,
    file,
    line,
    subject,
    message,
    advice: lacks && ADVICE_FOR_LACK[lacks],
    diff: diffOf(mutant),
  });
}

/** With a least score, only missing it blocks. */
export function applyMinScore(
  findings: readonly Finding[],
  mutants: readonly MutantRow[],
  minScore: number,
): Finding[] {
  const { percent, total } = scoreOf(mutants);
  const rest = findings.filter(({ rule }) => rule !== "low-score").map((each) => ({ ...each, blocking: false }));
  const isUnknown = total === 0 && mutants.some(({ reason }) => reason && reason !== WITHHELD.reason);
  if (percent >= minScore && !isUnknown) return rest;
  const message = isUnknown
    ? "Every mutant was stopped for safety, so there is no score for --min-score."
    : `The tests notice ${Math.floor(percent * 10) / 10}% of the mutants, and --min-score asks for ${minScore}%.`;
  return [...rest, finding("low-score", { file: "", line: 0, message })];
}
