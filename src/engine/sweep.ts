// The quick first pass over mutants: each test file is loaded once for many of them. What it cannot settle, it hands on.
import type { TrialResult } from "../runners/protocol.ts";
import { chunks } from "../support/collections.ts";
import { Clean } from "./cleanliness.ts";
import { type Coverage, type PlainRun, type Reach, usualFor } from "./coverage.ts";
import { testsToTry } from "./differences.ts";
import type { Mutant } from "./instrument.ts";
import { killsIn, mayBeOfBusyMachine, sitesIn } from "./kills.ts";
import { LoadedFile, Reruns } from "./loaded-file.ts";
import {
  type MutantTester,
  meetsGoal,
  type TestedMutant,
  type TestingOptions,
  type Unfinished,
} from "./mutant-tester.ts";
import type { Settle } from "./survivors.ts";
import type { Workspace } from "./workspace.ts";

/** One mutant on its way through the files that reach it. */
interface Progress extends Unfinished {
  readonly mutant: Mutant;
  /** Likeliest first. */
  readonly files: readonly Reach[];
  readonly untried: Reach[];
  readonly sites: Set<number>;
  killed?: TestedMutant;
  /** Where the file that killed it stood in its round. Files run side by side, and the kill of the earliest counts. */
  killedAt: number;
}

/** The tests of one file that a mutant is to meet. */
interface Visit extends Reach {
  readonly progress: Progress;
}

/** Loading a file takes at least this long. */
const LOAD_MS = 20;

export class Sweep {
  readonly #coverage: Coverage;
  readonly #options: TestingOptions;
  readonly #tester: MutantTester;
  readonly #reruns = new Map<PlainRun, Reruns>();
  readonly #shared = new Map<PlainRun, Set<number>>();

  constructor(coverage: Coverage, options: TestingOptions, tester: MutantTester) {
    this.#tester = tester;
    this.#coverage = coverage;
    this.#options = options;
  }

  #rerunsOf(plainRun: PlainRun): Reruns {
    return this.#reruns.getOrInsertComputed(plainRun, () => new Reruns());
  }

  /** A mutant that runs while the file loads needs a load of its own. */
  #serves(workspace: Workspace, plainRun: PlainRun, { site }: Mutant): boolean {
    const shared = this.#shared.getOrInsertComputed(plainRun, () => new Set(plainRun.shared.hits));
    const canRerun = plainRun.clean < Clean.process && workspace.canKeepLoaded(plainRun.file);
    return canRerun && !shared.has(site) && !this.#coverage.isEarly(site) && !this.#rerunsOf(plainRun).areHopeless;
  }

  /** A failure is a kill if the test then runs as recorded without the mutant, and fails with it once more. */
  async #confirm(
    loaded: LoadedFile,
    { mutant, sites }: Progress,
    first: TrialResult,
  ): Promise<TestedMutant | undefined> {
    const { plainRun } = loaded;
    const { goal, reachingTestsOnly } = this.#options;
    const found = killsIn(first, plainRun).find((kill) => meetsGoal(goal, [kill]));
    // One repeat is too few for a test that has failed by chance before.
    if (found?.index === undefined || this.#tester.isUnsteady(found.test)) return undefined;
    const { index, failure } = found;
    if (!(await loaded.control(index))) return undefined;
    const isBelieved = failure.cause === "hang" ? !mayBeOfBusyMachine(found, plainRun) : reachingTestsOnly;
    const repeats = isBelieved ? 0 : 1;
    const runAgain = (): Promise<TrialResult> => loaded.runWith(mutant, [index], this.#options);
    const last = (await this.#tester.repeat([found], plainRun, repeats, runAgain)) ?? first;
    const kills = killsIn(last, plainRun).map(({ test, failure }) => ({ test, failure }));
    if (last.stoppedFrom || !meetsGoal(goal, kills) || !sitesIn(last).includes(mutant.site)) return undefined;
    return {
      mutantResult: { kills, reachedBy: [] },
      basis: { decisive: { file: plainRun.file, tests: [index] }, sites },
      killer: { plainRun, index },
      isEarly: false,
    };
  }

  /** The likeliest killer first, and then the others. */
  #selectionsFor({ plainRun, tests, progress }: Visit, hints: readonly number[]): number[][] {
    const usable = tests.filter((index) => !this.#rerunsOf(plainRun).inexact.has(index));
    const likely = this.#options.likelyKiller?.(progress.mutant);
    const guess = [...hints, ...(likely?.plainRun === plainRun ? [likely.index] : [])].findLast((index) =>
      usable.includes(index),
    );
    const others = usable.filter((index) => index !== guess);
    // Where a pass does not count, those that pass will run again after a load of their own.
    const loadMs = Math.max(plainRun.shared.ms, LOAD_MS);
    const areTooSlow = this.#options.reachingTestsOnly && usualFor(plainRun, others).totalMs > 2 * loadMs;
    return [guess === undefined ? [] : [guess], areTooSlow ? [] : others].filter(({ length }) => length > 0);
  }

  /** Gives the kill, if there is one. Otherwise it notes the tests that the mutant has yet to pass. */
  async #visit(loaded: LoadedFile, visit: Visit, selections: readonly number[][]): Promise<TestedMutant | undefined> {
    const { progress, plainRun } = visit;
    const { mutant } = progress;
    const untried = new Set(visit.tests);
    for (const selection of selections) {
      const result = await loaded.runWith(mutant, selection, this.#options);
      for (const site of sitesIn(result)) progress.sites.add(site);
      if (result.stoppedFrom) break;
      // What earlier trials left in a module can hide a mutant, so a pass counts only where survivors are confirmed.
      if (!result.outsideFailure && !this.#options.reachingTestsOnly)
        for (const { index, status, hits } of result.outcomes)
          if (status === "pass" && hits.includes(mutant.site)) untried.delete(index);
      const killed = await this.#confirm(loaded, progress, result);
      if (killed) return killed;
    }
    if (untried.size > 0) progress.untried.push({ plainRun, tests: [...untried] });
    return undefined;
  }

  /**
   * Makes the visits of each group in order, and tries the killer of one first on the next. A file is loaded once by one
   * workspace, and by others only when they have nothing else left to do.
   */
  async #round(groups: readonly Visit[][], onKill?: (progress: Progress) => void): Promise<void> {
    const { world } = this.#coverage;
    const queues = [...Map.groupBy(groups, ([first]) => first?.plainRun as PlainRun)]
      .sort(([, a], [, b]) => b.length - a.length)
      .map(([plainRun, own], position) => ({ plainRun, position, size: own.length, queue: own.values() }));
    const helping = queues.flatMap((each) =>
      Array<typeof each>(Math.min(each.size, world.engine.throttle.limit) - 1).fill(each),
    );
    await world.each([...queues, ...helping], async (workspace, { plainRun, position, queue }) => {
      const loaded = new LoadedFile(workspace, plainRun, this.#rerunsOf(plainRun));
      for (const group of queue) {
        const hints: number[] = [];
        for (const visit of group) {
          const { progress } = visit;
          if (progress.killedAt <= position) continue;
          const isServed = this.#serves(workspace, plainRun, progress.mutant);
          const killed = await this.#visit(loaded, visit, isServed ? this.#selectionsFor(visit, hints) : []);
          if (!killed?.killer || progress.killedAt <= position) continue;
          hints.push(killed.killer.index);
          Object.assign(progress, { killed, killedAt: position });
          onKill?.(progress);
        }
      }
    });
  }

  #start(mutant: Mutant): Progress {
    const all = testsToTry(this.#coverage, mutant);
    const files = this.#options.narrow?.(mutant, all) ?? all;
    // With no test to try, the recording has to vouch that its site runs.
    const sites = new Set(files.length === 0 ? [mutant.site] : []);
    return { mutant, files, untried: [], sites, killedAt: Infinity };
  }

  /** Each mutant meets its likeliest file, and then those that are left meet all their others. Gives those not killed. */
  async run(batches: readonly (readonly Mutant[])[], settle: Settle): Promise<Map<Mutant, Unfinished>> {
    const all = batches.map((batch) => batch.map((mutant) => this.#start(mutant)));
    const visitsOf = (progress: Progress): Visit[] => progress.files.map((reach) => ({ ...reach, progress }));
    const report = ({ mutant, killed }: Progress): void => killed && settle(mutant, killed);
    const firsts = all.map((batch) => batch.flatMap((progress) => visitsOf(progress).slice(0, 1)));
    await this.#round(
      firsts.flatMap((visits) => [...Map.groupBy(visits, ({ plainRun }) => plainRun).values()]),
      report,
    );
    // Which neighbours get as far as a later file depends on timing, so they give no hints.
    const left = all.flat().filter(({ killed }) => !killed);
    await this.#round(left.flatMap((progress) => chunks(visitsOf(progress).slice(1), 1)));
    left.forEach(report);
    return new Map(left.filter(({ killed }) => !killed).map((progress) => [progress.mutant, progress]));
  }
}
