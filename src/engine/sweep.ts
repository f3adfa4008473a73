// The quick first pass over mutants: each test file is loaded once for many of them. What it cannot settle, it hands on.
import type { TrialResult } from "../runners/protocol.ts";
import { Clean } from "./cleanliness.ts";
import type { Coverage, PlainRun, Reach } from "./coverage.ts";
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
import type { Killer } from "./trial-order.ts";
import type { Workspace } from "./workspace.ts";

/** One mutant on its way through the files that reach it. */
interface Progress extends Unfinished {
  readonly mutant: Mutant;
  /** Those of its batch so far. */
  readonly killers: Killer[];
  /** Likeliest first. */
  readonly ahead: Reach[];
  readonly untried: Reach[];
  readonly sites: Set<number>;
  killed?: TestedMutant | undefined;
}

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
    const { goal } = this.#options;
    const found = killsIn(first, plainRun).find((kill) => meetsGoal(goal, [kill]));
    // One repeat is too few for a test that has failed by chance before.
    if (found?.index === undefined || this.#tester.isUnsteady(found.test)) return undefined;
    const { index, failure } = found;
    if (!(await loaded.control(index))) return undefined;
    const repeats = failure.cause === "hang" && !mayBeOfBusyMachine(found, plainRun) ? 0 : 1;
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

  /** Runs the mutant's tests in one file, the likeliest killer first. Gives those that it did not pass. */
  async #try(loaded: LoadedFile, progress: Progress, tests: readonly number[]): Promise<number[]> {
    const { plainRun } = loaded;
    const { mutant, killers } = progress;
    const untried = new Set(tests);
    const usable = tests.filter((index) => !this.#rerunsOf(plainRun).inexact.has(index));
    const guess = [...killers, this.#options.likelyKiller?.(mutant)].findLast(
      (killer) => killer?.plainRun === plainRun && usable.includes(killer.index),
    );
    const others = usable.filter((index) => index !== guess?.index);
    for (const selection of [guess ? [guess.index] : [], others].filter(({ length }) => length > 0)) {
      const result = await loaded.runWith(mutant, selection, this.#options);
      for (const site of sitesIn(result)) progress.sites.add(site);
      if (result.stoppedFrom) break;
      // What earlier trials left in a module can hide a mutant, so a pass counts only where survivors are confirmed.
      for (const { index, status, hits } of result.outsideFailure || this.#options.reachingTestsOnly
        ? []
        : result.outcomes)
        if (status === "pass" && hits.includes(mutant.site)) untried.delete(index);
      progress.killed = await this.#confirm(loaded, progress, result);
      if (progress.killed?.killer) killers.push(progress.killed.killer);
      if (progress.killed) break;
    }
    return [...untried];
  }

  #start(mutant: Mutant, killers: Killer[]): Progress {
    const tests = testsToTry(this.#coverage, mutant);
    // With no test to try, the recording has to vouch that its site runs.
    const sites = new Set(tests.length === 0 && mutant.watchSite !== undefined ? [mutant.site] : []);
    const ahead = tests.filter(({ plainRun }) => this.#options.admits?.(mutant, plainRun.file) ?? true);
    return { mutant, killers, ahead, untried: [], sites };
  }

  /** Each mutant meets its files in its own order, and the file that most of them are waiting for is loaded next. */
  async run(
    workspace: Workspace,
    batches: readonly (readonly Mutant[])[],
  ): Promise<Map<Mutant, TestedMutant | Unfinished>> {
    const all = batches.flatMap((batch) => {
      const killers: Killer[] = [];
      return batch.map((mutant) => this.#start(mutant, killers));
    });
    for (;;) {
      const open = all.filter(({ ahead, killed }) => ahead.length > 0 && !killed);
      const queues = Map.groupBy(open, ({ ahead }) => (ahead[0] as Reach).plainRun);
      const [next] = [...queues].sort(([, a], [, b]) => b.length - a.length);
      if (!next) return new Map(all.map((each) => [each.mutant, each.killed ?? each]));
      const [plainRun, waiting] = next;
      const loaded = new LoadedFile(workspace, plainRun, this.#rerunsOf(plainRun));
      for (const progress of waiting) {
        const { tests } = progress.ahead.shift() as Reach;
        const isServed = this.#serves(workspace, plainRun, progress.mutant);
        const untried = isServed ? await this.#try(loaded, progress, tests) : tests;
        if (untried.length > 0) progress.untried.push({ plainRun, tests: untried });
      }
    }
  }
}
