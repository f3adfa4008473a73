import { bodyOf, type LedgerRecord } from "../../gates/ledger.ts";
import type { Project } from "../../project/project.ts";
import { parseTests } from "../../project/written-tests.ts";
import type { Answer, Finding, TestRow } from "../../verdicts/result.ts";
import { applyWaivers, waive } from "../../verdicts/waivers.ts";

const ABOUT_REDS = /^(vacuous|guard|unproven-change)$/;

/** `check`'s findings once the ledger is heard: a recorded red excuses a test, and under `strict` nothing else does. */
export async function weighRecordedReds(
  project: Project,
  { tests = [], findings }: Answer,
  records: readonly LedgerRecord[],
  strict: boolean,
): Promise<Finding[]> {
  const reds = new Set(records.flatMap((record) => (record.type === "run" ? record.reds.map(({ body }) => body) : [])));
  const judged = tests.filter(
    ({ age, verdict }) => age !== "unchanged" && verdict !== "skipped" && verdict !== "unjudged",
  );
  if (judged.length === 0 || (reds.size === 0 && !strict)) return findings;
  const parsed = await parseTests(project, [...new Set(judged.map(({ file }) => file))]);
  const wasRed = ({ file, line, name }: TestRow): boolean =>
    parsed.get(file)?.facts.tests.some((written) => written.line === line && reds.has(bodyOf(written, name))) ?? false;

  if (!strict) {
    const red = judged.filter(wasRed);
    const isExcused = ({ rule, id }: Finding): boolean =>
      ABOUT_REDS.test(rule) && (id ? red.some((test) => test.id === id) : red.length === judged.length);
    return findings.map((finding) => waive(finding, isExcused(finding) ? "the ledger has its red" : undefined));
  }
  const advice =
    "Make it fail on an assertion (stub the code, or take the fix out), run `redproof run`, then put the code right and commit.";
  const unproven = judged
    .filter((test) => !wasRed(test))
    .map(({ file, line, name }) => ({
      rule: "no-red",
      file,
      line,
      subject: name,
      message: "No recorded run saw this test, as it is now, fail an assertion.",
      advice,
      blocking: true,
    }));
  const waivers = new Map(
    project.config.waivers === false ? [] : [...parsed].map(([file, { facts }]) => [file, facts.waivers]),
  );
  return [...findings.filter(({ rule }) => !ABOUT_REDS.test(rule)), ...applyWaivers(unproven, waivers, () => false)];
}
