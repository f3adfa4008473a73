// The old tests that the change removed, or altered in a way that could cost something.
import type { WrittenTest } from "../../languages/language.ts";
import { without } from "../../support/collections.ts";
import type { Finding } from "../result.ts";
import { waiverAdvice } from "../waivers.ts";
import type { Facts } from "./first-runs.ts";
import { type FiledTest, mayBeWeaker } from "./lineage.ts";
import type { Test } from "./tests.ts";

export const TRAILER = "say why in a commit trailer, Redproof-Ignore: <reason>";

export interface Loss {
  /** As it runs on the new code. */
  readonly old: Test;
  /** What it has become, if it still runs. */
  readonly successor: Test | undefined;
  /** Where it is written now, if anywhere. */
  readonly rewritten: FiledTest | undefined;
}

export function lossesOf({ oldTests, successors, lineage, ages }: Facts): Loss[] {
  const runsOf = Map.groupBy(oldTests, ({ written }) => written);
  const keptItsRow = (old: Test, now: Test, rowsTakenOut: number): boolean => {
    if (old.row && now.row) return old.row === now.row;
    if (now.run.values !== undefined) return now.run.values === old.run.values;
    // Rows cannot be told apart, so each that was taken out must be accounted for by a run that is gone or fails.
    const known = (runsOf.get(old.written) as Test[]).filter((each) => each.run.failure || !successors.has(each));
    return known.length >= rowsTakenOut;
  };
  const isAltered = (old: Test, now: Test): boolean => {
    const { written, file } = old;
    if (file.restsOn || (file.snapshots && ages.get(now) === "edited")) return true;
    const rewritten = lineage.successorOf.get(written)?.written;
    if (!written || !rewritten) return Boolean(written);
    const isRowKept = keptItsRow(old, now, without(written.rows, rewritten.rows).length);
    return mayBeWeaker(rewritten, isRowKept ? { ...written, rows: [] } : written);
  };
  return oldTests.flatMap((old) => {
    const successor = successors.get(old);
    // A test that is skipped or fails now has a finding of its own.
    const isLoss =
      old.run.status !== "skip" && (!successor || (successor.run.status === "pass" && isAltered(old, successor)));
    return isLoss ? [{ old, successor, rewritten: lineage.successorOf.get(old.written) }] : [];
  });
}

/** The same for all the tests that only a change to the same helpers and hooks has touched. */
export function editBehind({ old: { id, written, file }, successor, rewritten }: Loss): string {
  if (!written) return successor ? (file.restsOn?.path ?? id.file) : `${id.file} ${id.key}`;
  const now = successor && rewritten?.written;
  if (!now || String([written.statements, written.rows]) !== String([now.statements, now.rows]))
    return `${id.file} ${written.line}`;
  return file.restsOn?.path ?? String(without(written.setup, now.setup));
}

function lostAssertions(old: WrittenTest | undefined, now: WrittenTest | undefined): WrittenTest["assertions"] {
  return without(old?.assertions, now?.assertions, ({ fingerprint }) => fingerprint);
}

/** Whether only inputs or set-up have changed. A support file may hold assertions that are not in sight here. */
export function keepsAssertions({ old: { written, file }, successor }: Loss): boolean {
  return Boolean(successor && !file.restsOn && lostAssertions(written, successor.written).length === 0);
}

export interface LostTest {
  readonly file: string;
  readonly name: string;
  readonly written: WrittenTest | undefined;
  readonly rewritten: FiledTest | undefined;
  readonly isGone: boolean;
  /** The support file that changed, where the test's own text did not. */
  readonly restsOn?: string | undefined;
}

export function lostTestOf({ old, successor, rewritten }: Loss): LostTest {
  const { id, run, written, file } = old;
  const restsOn = file.isEdited ? undefined : file.restsOn?.path;
  return { file: id.file, name: run.name, written, rewritten, isGone: !successor, restsOn };
}

/** All of a finding about a lost test but its rule. `consequence` completes "this test is gone, and …". */
export function describeLoss(
  { evidence }: Facts,
  { file, name, written, rewritten, isGone, restsOn }: LostTest,
  consequence: string,
  remedy = "Put it back",
): Omit<Finding, "rule" | "blocking"> {
  const [lost, ...more] = lostAssertions(written, isGone ? undefined : rewritten?.written);
  const quoted = lost ? `\nIt asserted: ${lost.text}${more.length > 0 ? ` (and ${more.length} more)` : ""}` : "";
  const what = restsOn
    ? `${restsOn} changed what this test does`
    : isGone
      ? "This test is gone"
      : "This test was changed";
  return {
    file: rewritten?.file ?? file,
    // The line where it was holds something else by now, which may have a waiver of its own.
    line: rewritten?.written.line ?? 1,
    subject: name,
    message: `${what}, and ${consequence}${quoted}`,
    advice: `${remedy}, ${rewritten ? waiverAdvice(file) : `or ${evidence.settings.wayOut ?? TRAILER}`}`,
  };
}
