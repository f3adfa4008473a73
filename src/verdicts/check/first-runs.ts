// The runs that every change needs, and what they tell before any test is judged.
import { declaresRefactor } from "../waivers.ts";
import type { ChangedUnit, Evidence, FileRun, Questions, Ran, TestFile, WorldName } from "./evidence.ts";
import { type History, needsOldRun, traceHistory } from "./history.ts";
import { filedTests, type Lineage, mayBeWeaker, traceLineage } from "./lineage.ts";
import { newMarks } from "./marks.ts";
import { ask, forAll } from "./questions.ts";
import { type Test, testsOf } from "./tests.ts";

/** What the rules start from. */
export interface Facts extends History {
  readonly evidence: Evidence;
  readonly lineage: Lineage;
  /** Each test file that the change still has, as it runs there. */
  readonly runs: ReadonlyMap<TestFile, FileRun>;
  readonly tests: readonly Test[];
  /** The old tests as they run on the new code, for the files in which that can matter. */
  readonly oldTests: readonly Test[];
  /** For those of them in which some old tests have an unknown outcome, the reason. */
  readonly unknown: ReadonlyMap<TestFile, string>;
  /** The changed units that are source, or that a test loads. */
  readonly changedCode: readonly ChangedUnit[];
  readonly isRefactor: boolean;
}

/** The files of the base with a test that is gone, might be weaker, or might be switched off. */
export function filesAtRisk({ files }: Pick<Evidence, "files">, lineage = traceLineage(files)): TestFile[] {
  return files.filter((file) => {
    const isAtRisk = filedTests([file], "before").some(({ written }) => {
      const successor = lineage.successorOf.get(written);
      // A test that moved may have gone where the runner does not look.
      if (successor?.file !== file.path) return true;
      return mayBeWeaker(successor.written, written) || newMarks(successor.written, lineage).length > 0;
    });
    return file.before && (isAtRisk || file.restsOn || file.snapshots || file.losesInherited);
  });
}

/** If an old file no longer loads, its tests are those that it had on the base, and each has failed. */
function oldRunOf(evidence: Evidence, { path: file }: TestFile): FileRun {
  const onNewCode = ask(evidence, "run", { world: "old-tests", file });
  if (onNewCode.kind !== "unloaded") return onNewCode;
  const original = ask(evidence, "run", { world: "original", file });
  if (original.kind !== "ran") return original;
  const failure = { cause: "error", message: onNewCode.message, isInHook: true } as const;
  const reach = { units: [], branches: [], sites: [], functions: [] };
  // redproof-ignore: the rules go by `failure`, and `status` is only kept true to it
  return { ...original, tests: original.tests.map((run) => ({ ...run, status: "fail", failure, reach })) };
}

/** Whether every commit that touches changed code says that it keeps behaviour, with nothing left uncommitted. */
function isDeclaredRefactor({ code, commits, uncommitted }: Evidence): boolean {
  const touchesCode = (paths: readonly string[]): boolean => code.units.some(({ file }) => paths.includes(file));
  const messages = commits.filter(({ paths }) => touchesCode(paths)).map(({ message }) => message);
  return !touchesCode(uncommitted) && declaresRefactor(messages);
}

export function factsOf(evidence: Evidence): Facts {
  const { files, code, settings } = evidence;
  const lineage = traceLineage(files);
  const [present, atRisk] = [files.filter(({ after }) => after), filesAtRisk(evidence, lineage)];
  const runsIn = (world: WorldName, wanted: readonly TestFile[]): Questions["run"]["asks"][] =>
    wanted.map(({ path }) => ({ world, file: path }));
  // Asked together, so that the worlds run side by side.
  const first = [
    ...runsIn("change", present),
    ...runsIn("base", code.touchesSource ? present.filter(({ isEdited }) => isEdited) : []),
    ...runsIn("old-tests", atRisk),
  ];
  const answers = forAll(first, (run) => ask(evidence, "run", run));
  const runs = new Map(present.map((file, i) => [file, answers[i] as FileRun]));
  const tests = [...runs].flatMap(([file, run]) => (run.kind === "ran" ? testsOf(file, run, "after") : []));

  const unclear = tests.filter((test) => needsOldRun(test, lineage));
  const origins = unclear.map(({ written, id }) => lineage.ancestors.get(written)?.file ?? id.file);
  const oldFiles = files.filter((file) => atRisk.includes(file) || origins.includes(file.path));
  const oldRuns = forAll(oldFiles, (file) => [file, oldRunOf(evidence, file)] as const);
  const oldTests = oldRuns.flatMap(([file, run]) => (run.kind === "ran" ? testsOf(file, run, "before") : []));
  const unknown = oldRuns.flatMap(([file, run]) => {
    const reason = run.kind === "unknown" ? run.reason : (run as Partial<Ran>).incomplete;
    return reason ? [[file, reason] as const] : [];
  });

  const isLoaded = (file: string): boolean => tests.some(({ fileRun }) => fileRun.loads.includes(file));
  return {
    ...traceHistory(tests, oldTests, lineage),
    evidence,
    lineage,
    runs,
    tests,
    oldTests,
    unknown: new Map(unknown),
    changedCode: code.units.filter(({ isAside, file }) => !isAside || isLoaded(file)),
    isRefactor: settings.mayWaive && (settings.refactor || isDeclaredRefactor(evidence)),
  };
}
