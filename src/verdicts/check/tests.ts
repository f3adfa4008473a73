// The tests of one run, tied to what is written.
import type { WrittenTest } from "../../languages/language.ts";
import type { TestId } from "../../runners/identity.ts";
import type { Evidence, Ran, TestFile, TestRun, WorldName } from "./evidence.ts";
import { ask } from "./questions.ts";

export interface Test {
  readonly id: TestId;
  readonly run: TestRun;
  readonly file: TestFile;
  readonly fileRun: Ran;
  readonly written: WrittenTest | undefined;
  /** The fingerprint of its table row, where rows and runs pair up one to one. */
  readonly row: string | undefined;
}

export function testsOf(file: TestFile, fileRun: Ran, side: "before" | "after"): Test[] {
  const written = file[side] as WrittenTest[];
  const rowsOf = Map.groupBy(fileRun.tests, (run) => run.written);
  return fileRun.tests.map((run) => {
    const [own, siblings] = [written[run.written as number], rowsOf.get(run.written) as TestRun[]];
    const pairsUp = own?.tables === 1 && own.rows.length === siblings.length;
    const row = pairsUp ? own.rows[siblings.indexOf(run)] : undefined;
    return { id: { file: run.file, key: run.key }, run, file, fileRun, written: own, row };
  });
}

/** What became of a test in some world. It has neither part if its file did not load there, or did not define it. */
export interface Outcome {
  readonly run?: TestRun;
  readonly unknownBecause?: string | undefined;
}

export function outcomeIn(evidence: Evidence, world: WorldName, { file, key }: TestId, isPlain?: boolean): Outcome {
  const fileRun = ask(evidence, "run", { world, file, ...(isPlain && { isPlain }) });
  if (fileRun.kind === "unknown") return { unknownBecause: fileRun.reason };
  if (fileRun.kind !== "ran") return {};
  const run = fileRun.tests.find((each) => each.key === key);
  return run ? { run } : { unknownBecause: fileRun.incomplete };
}

/** Whether an old test did not pass on the base either. It may only have been slow there, or not reached, which excuses nothing. */
export function failedAlready(evidence: Evidence, id: TestId): boolean {
  const { run } = outcomeIn(evidence, "original", id);
  return run !== undefined && run.status !== "pass" && run.failure?.cause !== "hang";
}

/** The changed units that ran for the test, also while its file loaded. */
export function unitsRunBy({ run, fileRun }: Test): number[] {
  return [...run.reach.units, ...fileRun.shared.units];
}

/** Whether a text has one of these names as a whole word. */
export function namesOneOf(text: string, names: readonly string[]): boolean {
  return text.split(/[^\p{ID_Continue}$]/u).some((word) => names.includes(word));
}
