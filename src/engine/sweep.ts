// The quick first pass over mutants: each test file is loaded once for many of them. What it cannot settle, it hands on.
import { chunks, interleave } from "../support/collections.ts";
import { Clean } from "./cleanliness.ts";
import type { Coverage, PlainRun, Reach } from "./coverage.ts";
import { testsToTry } from "./differences.ts";
import type { Mutant } from "./instrument.ts";
import { sitesIn } from "./kills.ts";
import { LoadedFile, Reruns } from "./loaded-file.ts";
import type { MutantTester, TestedMutant, TestingOptions, Unfinished } from "./mutant-tester.ts";
import type { Settle } from "./survivors.ts";
import { type Suspect, Suspects } from "./suspects.ts";
import type { Workspace } from "./workspace.ts";

/** One mutant on its way through the files that reach it. */
interface Progress extends Unfinished {
  readonly mutant: Mutant;
  /** Likeliest first. */
  readonly files: readonly Reach[];
  readonly untried: Reach[];
  readonly sites: Set<number>;
  killed?: TestedMutant;
  /** The position of the first file in which it has failed a test. Files run side by side, and that one's kill counts. */
  failedAt: number;
}

/** The tests of one file that a mutant is to meet. */
interface Visit extends Reach {
  readonly progress: Progress;
}

/** The visits to one file, which several workspaces may take from. */
interface Queue {
  readonly plainRun: PlainRun;
  readonly position: number;
  readonly groups: Iterable<readonly Visit[]>;
}

type OnKill = (progress: Progress) => void;

const SUSPECTS_AT_ONCE = 200;
/** Loading a file takes at least this long. */
const LOAD_MS = 50;

const loadMsOf = ({ shared }: PlainRun): number => Math.max(shared.ms, LOAD_MS);

/** For such a test, a control for each kill costs more than the loads that it saves. It runs last, if a mutant is left. */
function isSlow(plainRun: PlainRun, index: number): boolean {
  return (plainRun.outcomes[index]?.ms ?? 0) > 3 * loadMsOf(plainRun);
}

/** The first of these tests, as many as take the time that loading their file does. */
function worthALoad(plainRun: PlainRun, tests: readonly number[]): number[] {
  let leftMs = loadMsOf(plainRun);
  return tests.filter((index) => {
    const fits = leftMs > 0;
    leftMs -= plainRun.outcomes[index]?.ms ?? 0;
    return fits;
  });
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

  /** The likeliest killer first, and then the others. */
  #selectionsFor({ plainRun, tests, progress }: Visit, hints: readonly number[]): number[][] {
    const usable = tests.filter((index) => !this.#rerunsOf(plainRun).inexact.has(index) && !isSlow(plainRun, index));
    const likely = this.#options.likelyKiller?.(progress.mutant);
    const guess = [...hints, ...(likely?.plainRun === plainRun ? [likely.index] : [])].findLast((index) =>
      usable.includes(index),
    );
    const others = usable.filter((index) => index !== guess);
    // Where a pass does not count, those that pass will run again after a load of their own.
    const rest = this.#options.reachingTestsOnly ? worthALoad(plainRun, others) : others;
    return [guess === undefined ? [] : [guess], rest].filter(({ length }) => length > 0);
  }

  /** Runs the selections until one fails, and notes the tests that the mutant has yet to pass. */
  async #visit(
    loaded: LoadedFile,
    suspects: Suspects,
    visit: Visit,
    selections: readonly number[][],
  ): Promise<Suspect | undefined> {
    const { progress, plainRun } = visit;
    const { mutant } = progress;
    const untried = new Set(visit.tests);
    let suspect: Suspect | undefined;
    for (const selection of selections) {
      const result = await loaded.runWith(mutant, selection, this.#options);
      for (const site of sitesIn(result)) progress.sites.add(site);
      if (result.stoppedFrom) break;
      // What earlier trials left in a module can hide a mutant, so a pass counts only where survivors are confirmed.
      if (!result.outsideFailure && !this.#options.reachingTestsOnly)
        for (const { index, status, hits } of result.outcomes)
          if (status === "pass" && hits.includes(mutant.site)) untried.delete(index);
      suspect = await suspects.in(mutant, result);
      if (suspect) break;
    }
    if (untried.size > 0) progress.untried.push({ plainRun, tests: [...untried] });
    return suspect;
  }

  /** Makes the visits of each group in order, and tries the killer of one first on the next. */
  async #work(workspace: Workspace, { plainRun, position, groups }: Queue, onKill?: OnKill): Promise<void> {
    const loaded = new LoadedFile(workspace, plainRun, this.#rerunsOf(plainRun));
    const suspects = new Suspects(loaded, this.#options, this.#tester);
    const waiting: (Suspect & { readonly progress: Progress })[] = [];
    const confirmAll = async (): Promise<void> => {
      // One load serves a suspect of each test.
      const inOrder = waiting.splice(0).sort((a, b) => a.kill.index - b.kill.index);
      for (const suspect of interleave([...Map.groupBy(inOrder, ({ kill }) => kill.index).values()])) {
        const killed = await suspects.confirm(suspect, suspect.progress.sites);
        if (!killed || suspect.progress.failedAt < position) continue;
        suspect.progress.killed = killed;
        onKill?.(suspect.progress);
      }
    };
    for (const group of groups) {
      const hints: number[] = [];
      for (const visit of group) {
        const { progress } = visit;
        const isServed = progress.failedAt > position && this.#serves(workspace, plainRun, progress.mutant);
        const suspect = await this.#visit(loaded, suspects, visit, isServed ? this.#selectionsFor(visit, hints) : []);
        if (!suspect) continue;
        hints.push(suspect.kill.index);
        waiting.push({ ...suspect, progress });
        progress.failedAt = Math.min(progress.failedAt, position);
      }
      if (waiting.length >= SUSPECTS_AT_ONCE) await confirmAll();
    }
    await confirmAll();
  }

  /** A file is loaded by one workspace, and by others only when they have nothing else left to do. */
  async #round(groups: readonly Visit[][], onKill?: OnKill): Promise<void> {
    const { world } = this.#coverage;
    const byFile = [...Map.groupBy(groups, ([first]) => first?.plainRun as PlainRun)].sort(
      ([, a], [, b]) => b.length - a.length,
    );
    const queues = byFile.map(([plainRun, own], position): Queue => ({ plainRun, position, groups: own.values() }));
    const helping = byFile.flatMap(([, { length }], i) =>
      Array(Math.min(length, world.engine.throttle.limit) - 1).fill(queues[i]),
    );
    await world.each<Queue, void>([...queues, ...helping], (workspace, queue) => this.#work(workspace, queue, onKill));
  }

  #start(mutant: Mutant): Progress {
    const all = testsToTry(this.#coverage, mutant);
    const files = this.#options.narrow?.(mutant, all) ?? all;
    // Where its watch is silent, or no test is wanted, the recording has to vouch that its site runs.
    const sites = new Set(files.length === 0 ? [mutant.site] : []);
    return { mutant, files, untried: [], sites, failedAt: Infinity };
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
    for (const progress of left) progress.failedAt = Infinity;
    await this.#round(left.flatMap((progress) => chunks(visitsOf(progress).slice(1), 1)));
    left.forEach(report);
    return new Map(left.filter(({ killed }) => !killed).map((progress) => [progress.mutant, progress]));
  }
}
