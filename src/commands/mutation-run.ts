import { Coverage } from "../engine/coverage.ts";
import { OutOfTime } from "../engine/engine.ts";
import { Instrumenter, type Mutant, type Source } from "../engine/instrument.ts";
import type { Goal, MutantResult } from "../engine/mutant-tester.ts";
import { batchesOf } from "../engine/test-mutants.ts";
import { World } from "../engine/world.ts";
import { findChange } from "../git/change.ts";
import { changedPaths } from "../git/tree.ts";
import type { Suite } from "../project/suite.ts";
import { keyOf } from "../project/suite.ts";
import { without } from "../support/collections.ts";
import { UserError } from "../support/errors.ts";
import { digest } from "../support/hash.ts";
import { count, someOf } from "../support/words.ts";
import type { Answer } from "../verdicts/result.ts";
import { plainFailures } from "./failing-tests.ts";
import { MutantSearch } from "./mutant-search.ts";
import { fuelNearbyLoops } from "./nearby-loops.ts";
import type { Scope } from "./scope.ts";
import type { Session } from "./session.ts";
import { requireUnloaded } from "./unparsed.ts";
import { testFilesIfAny } from "./unrunnable.ts";

export interface Shard {
  /** From 1. */
  readonly index: number;
  readonly count: number;
}

export interface Plan {
  readonly goal: Goal;
  readonly scope: Scope;
  readonly shard?: Shard | undefined;
  /** Picks the mutants to test. */
  select(mutants: readonly Mutant[]): Mutant[];
}

/** What `audit` and `mutate` have in common: a result for each of some mutants. */
export interface MutationRun {
  /** In source order. Where time ran out, some are missing. */
  readonly mutantResults: readonly (readonly [Mutant, MutantResult])[];
  readonly sources: ReadonlyMap<string, Source>;
  readonly coverage: Coverage;
  readonly common: Pick<Answer, "findings" | "sources" | "shard" | "error">;
}

const MUTANTS_WORTH_A_WORKER = 15;

/** Each batch goes to the shard that has the least so far. Only sizes count, so every machine makes the same split. */
function shareOf(batches: readonly Mutant[][], { index, count: shards }: Shard): Mutant[][] {
  const loads = Array<number>(shards).fill(0);
  return batches.filter((batch) => {
    const lightest = loads.indexOf(Math.min(...loads));
    loads[lightest] = (loads[lightest] as number) + batch.length;
    return lightest === index - 1;
  });
}

export function suitesFor({ project }: Session, scope: Scope): Suite[] {
  const packages = project.suitesTouchedBy(scope.files);
  if (packages.length > 0 || scope.files.length === 0) return packages;
  throw new UserError("No tests were found for this source.", {
    remedy: "Add a test, or name the runner with --runner. `redproof doctor` shows what was detected.",
  });
}

/** The files that differ from the default base, where there is one. */
function recentlyChanged({ project }: Session): Set<string> {
  try {
    return new Set(changedPaths(findChange(project.files.repository, {}).base, project.files.tree));
  } catch {
    return new Set();
  }
}

/** Without this notice, the code of a package that is left out would look untested for no reason. */
function noteLeftOutPackages({ project, engine }: Session, scope: Scope): void {
  for (const { by, dir, scriptName } of scope.files.flatMap((file) => project.leftOutAt(file) ?? []))
    if (by === "root")
      engine.notices.add(
        `The root's test command leaves out ${dir}. To run its tests, add "suites": { "${dir}#${scriptName}": true } to .redproof/config.json.`,
      );
}

/** The test files of the suites that may run the scope. Their workers start meanwhile. */
async function listTests({ world }: Coverage, suites: Suite[], scope: Scope, mutantCount: number): Promise<string[]> {
  const { project } = world.content;
  const holders = new Set(scope.files.flatMap((file) => project.suitesOf(file)));
  const own = suites.filter((suite) => holders.size === 0 || holders.has(suite));
  const files = [
    ...(await world.testFiles(own, Math.ceil(mutantCount / MUTANTS_WORTH_A_WORKER))),
    ...(await testFilesIfAny(world, without(suites, own, keyOf))),
  ];
  const [unserved] = own
    .flatMap((suite) => Object.keys(world.listings.of(suite)?.unserved ?? {}))
    .filter((file) => project.admitsTest(file));
  if (unserved) world.listings.requireServed(unserved);
  return files;
}

export async function runMutants(session: Session, { goal, scope, shard, select }: Plan): Promise<MutationRun> {
  const { engine, project } = session;
  const packages = suitesFor(session, scope);
  noteLeftOutPackages(session, scope);
  const isAside = (path: string): boolean => project.roleOf(path) === "aside";
  const instrumenter = await new Instrumenter(project, { hasWatches: goal === "failure" }).addSources(
    scope.files,
    (path) => !scope.named?.includes(path),
  );
  const { sources } = instrumenter;
  const selected = select(instrumenter.mutants);
  let batches = batchesOf(selected, goal);
  if (shard) batches = shareOf(batches, shard);

  if (batches.length > 0) await fuelNearbyLoops(project, instrumenter);
  const coverage = new Coverage(new World(engine, instrumenter.content()));
  const mutantResults = new Map<Mutant, MutantResult>();
  let error: Answer["error"];
  try {
    await requireUnloaded(
      engine,
      [...instrumenter.unparsed].filter(([path]) => !isAside(path)),
    );
    if (engine.options.maxSeconds !== undefined) {
      const changed = recentlyChanged(session);
      const urgency = ([first]: Mutant[]): number => Number(changed.has(first?.source.path ?? ""));
      batches.sort((a, b) => urgency(b) - urgency(a));
    }
    if (batches.length > 0) {
      const files = await listTests(coverage, packages, scope, batches.flat().length);
      await new MutantSearch(session, { coverage, sources, goal, files, suites: packages }, mutantResults).run(batches);
    }
  } catch (cause) {
    if (!(cause instanceof OutOfTime)) throw cause;
    const open = batches.flat().filter((mutant) => !mutantResults.has(mutant)).length;
    error = {
      message: `${cause.message} ${count(open, goal === "assertion" ? "function" : "mutant")} had no verdict yet.`,
      remedy: cause.remedy,
    };
  }

  const stops = [...mutantResults.values()].flatMap(({ stoppedFrom }) => stoppedFrom ?? []);
  if (stops.length > 0)
    engine.notices.add(
      `Stopped for safety, and ignored: ${count(stops.length, goal === "assertion" ? "function" : "mutant")} that would have ${someOf([...new Set(stops)].sort())}.`,
    );
  const findings = plainFailures(coverage);
  session.hasUnsteadyTests ||= findings.length > 0;
  const judged = selected.flatMap((mutant) =>
    mutantResults.has(mutant) ? [[mutant, mutantResults.get(mutant) as MutantResult] as const] : [],
  );
  const texts = Object.fromEntries(judged.map(([{ source }]) => [source.path, source.text]));
  const of =
    shard &&
    digest(
      goal,
      selected.map(({ id }) => id),
      [...sources.values()].map(({ text }) => text.replaceAll("\r", "")),
    );
  return {
    mutantResults: judged,
    sources,
    coverage,
    common: { findings, sources: texts, shard: shard && { ...shard, of: of as string }, error },
  };
}
