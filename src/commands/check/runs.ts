import { BuildFailure } from "../../engine/copy.ts";
import { type Engine, OutOfTime } from "../../engine/engine.ts";
import { UserError } from "../../support/errors.ts";
import { firstLine } from "../../support/words.ts";
import { newMarks } from "../../verdicts/diff-audit.ts";
import { mayBeWeaker } from "../../verdicts/lineage.ts";
import { runFiles } from "./base-runs.ts";
import { filedTests, parseTests } from "./changed-tests.ts";
import type { Comparison } from "./comparison.ts";
import { needsOldRun } from "./history.ts";
import type { Inquiry } from "./new-tests.ts";
import { type RanTest, ranTests } from "./ran.ts";
import { type Stage, Worlds } from "./worlds.ts";

/** The first run of each world that a change needs. */
export interface Runs {
  readonly worlds: Worlds;
  readonly head: Stage;
  /** The changed test files that the runner runs. */
  readonly files: readonly string[];
  readonly tests: readonly RanTest[];
  readonly base: Inquiry["base"];
  readonly old: { readonly stage: Stage; readonly tests: readonly RanTest[] } | undefined;
}

/** The files of the base with a test that is gone, might be weaker, or might be switched off. */
function filesAtRisk({ oldTests, newTests, ancestors, helperUsers, snapshotKeys }: Comparison): string[] {
  const heirs = new Map(filedTests(newTests).map(({ written }) => [ancestors.get(written)?.written, written]));
  const atRisk = filedTests(oldTests).filter(({ file, written }) => {
    const heir = heirs.get(written);
    return (
      !heir ||
      mayBeWeaker(heir, written) ||
      newMarks(heir, ancestors).length > 0 ||
      helperUsers.has(file) ||
      snapshotKeys.has(file)
    );
  });
  return [...new Set(atRisk.map(({ file }) => file))];
}

/** The old tests may need a runner or a setting that is gone. That is no fault of the change. */
async function unlessUnrunnable<T>(engine: Engine, work: () => Promise<T>): Promise<T | undefined> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof UserError) || error instanceof OutOfTime || error instanceof BuildFailure) throw error;
    engine.notices.add(
      `The old tests no longer run here, so they were not compared with the new: ${firstLine(error.message)}`,
    );
    return undefined;
  }
}

export async function runWorlds(engine: Engine, comparison: Comparison, hasChangedCode: boolean): Promise<Runs> {
  const { before, after, testFiles, sourceSide, oldTests, newTests, ancestors, hasNewSettings } = comparison;
  const worlds = new Worlds(engine, comparison);
  const atRisk = filesAtRisk(comparison);
  let head = await (atRisk.length === 0 && (hasChangedCode || testFiles.length === 0)
    ? worlds.narrow()
    : worlds.wide());
  const present = testFiles.filter((file) => after.files.has(file));
  const ownersIn = (project: typeof after, files: readonly string[]) =>
    hasNewSettings ? project.packages() : Worlds.ownersOf(project, files);

  const runHead = async (): Promise<Set<string>> => {
    const listed = new Set(await head.survey.world.testFiles(ownersIn(after, present)));
    await head.survey.cover(
      present.filter((file) => listed.has(file)),
      sourceSide.length > 0 ? Math.ceil(engine.throttle.limit / 2) : undefined,
    );
    return listed;
  };
  const runBase = async (): Promise<Inquiry["base"]> => {
    if (sourceSide.length === 0 || present.length === 0) return undefined;
    const world = await worlds.base();
    return { world, results: await runFiles(world, present) };
  };
  const runOld = async (stage: Stage, wanted: readonly string[]): Promise<{ stage: Stage; listed: string[] }> => {
    const listed = await stage.survey.world.testFiles(ownersIn(stage.survey.world.blueprint.project, wanted));
    await stage.survey.cover(
      listed.filter((file) => wanted.includes(file)),
      1,
    );
    return { stage, listed };
  };
  const startOld = (wanted: readonly string[], tests = oldTests) =>
    unlessUnrunnable(engine, async () => runOld(await worlds.oldTests(head, tests), wanted));

  const [listed, base, early] = await Promise.all([
    runHead(),
    runBase(),
    atRisk.length > 0 || hasNewSettings ? startOld(atRisk) : undefined,
  ]);
  const files = present.filter((file) => listed.has(file));
  const testsOf = (): RanTest[] => files.flatMap((file) => ranTests(head, file, newTests.get(file)?.facts.tests ?? []));

  let old = early;
  let parsed = oldTests;
  const excluded =
    early?.listed.filter((file) => !listed.has(file) && !atRisk.includes(file) && after.files.has(file)) ?? [];
  if (excluded.length > 0) {
    // Only now is it known that whole files no longer run, and that all the source needs mutants.
    parsed = new Map([...(await parseTests(before, excluded)), ...oldTests]);
    for (const stage of [head, early?.stage]) stage?.survey.world.rest();
    head = await worlds.wide();
    [, old] = await Promise.all([runHead(), startOld([...atRisk, ...excluded], parsed)]);
  }
  const tests = testsOf();
  const isSkippedAnew = ({ outcome, written }: RanTest): boolean =>
    outcome.status === "skip" && hasNewSettings && Boolean(written && ancestors.has(written));
  const wanted = tests
    .filter((test) => needsOldRun(test, comparison) || isSkippedAnew(test))
    .map(({ file, written }) => (written && ancestors.get(written)?.file) ?? file);
  if (wanted.some((file) => !old?.stage.survey.baselines.has(file))) {
    const { stage } = old ?? {};
    old = await (stage
      ? unlessUnrunnable(engine, () => runOld(stage, wanted))
      : atRisk.length > 0
        ? undefined
        : startOld(wanted));
  }
  const oldRuns =
    old &&
    [...old.stage.survey.baselines.keys()].flatMap((file) =>
      ranTests(old.stage, file, parsed.get(file)?.facts.tests ?? []),
    );
  return { worlds, head, files, tests, base, old: old && { stage: old.stage, tests: oldRuns ?? [] } };
}
