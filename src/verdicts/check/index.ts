// Judges a change by its evidence. Nothing here runs anything.
import type { Waiver } from "../../languages/language.ts";
import type { TestId } from "../../runners/identity.ts";
import type { Answer, Finding } from "../result.ts";
import { applyWaivers, revertLineIn, trailerIn, waive } from "../waivers.ts";
import { changeFindings } from "./change.ts";
import { refutedFiles } from "./confirm.ts";
import type { Evidence, Question } from "./evidence.ts";
import { factsOf } from "./first-runs.ts";
import { lostTestFindings } from "./lost-test.ts";
import { loweredPromises, markFindings, netLosses, snapshotNotices } from "./marks.ts";
import { judgeTests } from "./new-test.ts";
import { notRunFindings } from "./not-run.ts";
import { Unanswered } from "./questions.ts";
import { brokenFiles, rowOf, testFinding } from "./rows.ts";

export type Judgement =
  | { readonly kind: "answer"; readonly answer: Answer }
  /** More has to be run first. */
  | { readonly kind: "open"; readonly questions: readonly Question[] }
  /** A worker got these test files wrong, so the evidence has to be gathered again. */
  | { readonly kind: "refuted"; readonly files: readonly string[] };

/** The line by which a revert explains a file's loss, if only reverts touched that file. */
export function revertOf(file: string, { commits, uncommitted }: Evidence): string | undefined {
  const lines = commits.filter(({ paths }) => paths.includes(file)).map(({ message }) => revertLineIn(message));
  return lines.every(Boolean) && !uncommitted.includes(file) ? lines[0] : undefined;
}

function conclude(evidence: Evidence): Judgement {
  const { settings, commits, files } = evidence;
  const facts = factsOf(evidence);
  // A file that only rests on a changed one is shown for what is new or wrong in it.
  const shown = facts.tests.filter((test) => test.file.isEdited || test.run.failure || facts.ages.get(test) === "new");
  const judged = judgeTests(facts, shown);
  const broken = brokenFiles(facts);
  const rows = [...judged.map((each) => rowOf(facts, each)), ...broken.rows];

  const trailer = trailerIn(commits.map(({ message }) => message));
  const excused = (found: Finding, reason: string | undefined): Finding =>
    waive(found, settings.mayWaive ? reason : undefined);
  const losses = [...lostTestFindings(facts, judged), ...loweredPromises(facts), ...netLosses(evidence)];
  const ofTests = [
    ...judged.flatMap((each) => testFinding(facts, each) ?? []),
    ...broken.findings,
    ...notRunFindings(facts),
    ...markFindings(facts),
    ...losses.map((each) => excused(each, trailer ?? revertOf(each.file, evidence))),
    ...snapshotNotices(evidence),
  ];
  const waivers = new Map(settings.mayWaive ? files.map(({ path, waivers: own }) => [path, own]) : []);
  const coversNewWork = (file: string, { firstLine, lastLine }: Waiver): boolean =>
    rows.some((row) => row.file === file && row.age === "new" && firstLine <= row.line && row.line <= lastLine);
  const findings = [
    ...applyWaivers(ofTests, waivers, coversNewWork),
    ...changeFindings(facts, judged).map((each) => excused(each, each.rule === "missing-tests" ? undefined : trailer)),
  ];

  const refuted = refutedFiles(facts, judged, findings);
  if (refuted.length > 0) return { kind: "refuted", files: refuted };
  return { kind: "answer", answer: { base: settings.baseName, tests: rows, findings } };
}

export function judge(evidence: Evidence): Judgement {
  try {
    return conclude(evidence);
  } catch (thrown) {
    if (thrown instanceof Unanswered) return { kind: "open", questions: thrown.questions };
    throw thrown;
  }
}

/** The tests that the base did not have, once the first runs are in. */
export function newTestsIn(evidence: Evidence): TestId[] {
  const { tests, ages } = factsOf(evidence);
  return tests.filter((test) => ages.get(test) === "new").map(({ id }) => id);
}
