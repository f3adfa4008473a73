import type { Outcome, TrialResult } from "../runners/protocol.ts";
import { once, sum } from "../support/collections.ts";
import { Signal } from "../support/signals.ts";
import type { Cleanliness } from "./cleanliness.ts";
import { hasMoved } from "./kills.ts";
import { type Usual, usualOf } from "./limits.ts";
import { record } from "./record.ts";
import { Reference } from "./reference.ts";
import { watchForSpareCores } from "./throttle.ts";
import type { Workspace } from "./workspace.ts";
import type { World } from "./world.ts";

/** How a test file runs with no mutant on, and what each of its tests reaches. */
export interface PlainRun extends TrialResult {
  readonly file: string;
  /** What its trials need: some files pass in a process of their own, but not after other trials. */
  readonly clean: Cleanliness;
  /** Tests that pass only on code that is not instrumented, such as those that read it as text. */
  readonly uninstrumentedOnly: readonly Outcome[];
  /** Tests that failed in one run and passed in an identical one. */
  readonly flaky: ReadonlySet<number>;
  /** Tests that decide nothing: they fail with no mutant on, or `Coverage.only` has left them out. */
  readonly unreliable: Set<number>;
}

/** The tests of one file that reach a site. */
export interface Reach {
  readonly plainRun: PlainRun;
  readonly tests: number[];
}

/** Those tests of `reach` that `isKept` accepts. */
export function filterReach(reach: readonly Reach[], isKept: (plainRun: PlainRun, index: number) => boolean): Reach[] {
  return reach
    .map(({ plainRun, tests }) => ({ plainRun, tests: tests.filter((index) => isKept(plainRun, index)) }))
    .filter(({ tests }) => tests.length > 0);
}

export function passingTests(plainRun: PlainRun): number[] {
  return plainRun.outcomes
    .filter(({ index, status }) => status === "pass" && !plainRun.unreliable.has(index))
    .map(({ index }) => index);
}

export function isUninstrumentedOnly({ uninstrumentedOnly }: PlainRun, index: number): boolean {
  return uninstrumentedOnly.some((test) => test.index === index);
}

export function usualFor({ shared, outcomes }: TrialResult, tests?: readonly number[]): Usual {
  const wanted = tests && new Set(tests);
  const usual = usualOf(outcomes.filter(({ index }) => wanted?.has(index) ?? true));
  // The first load of a file includes compiling it, which says nothing of how long its tests wait.
  return { ...usual, fuel: Math.max(usual.fuel, shared.fuel), totalMs: usual.totalMs + shared.ms };
}

/** The reach map of a world: one recorded run of each test file. */
export class Coverage {
  readonly world: World;
  readonly plainRuns = new Map<string, PlainRun>();
  readonly #reach = new Map<number, Map<PlainRun, number[]>>();
  readonly #startup = new Set<number>();

  constructor(world: World) {
    this.world = world;
  }

  readonly reference = once(() => new Reference(this.world));

  /** The same runs, in which no test counts but those that `counts` accepts. */
  only(counts: (plainRun: PlainRun, index: number) => boolean): Coverage {
    const part = new Coverage(this.world);
    for (const plainRun of this.plainRuns.values()) {
      const others = plainRun.outcomes.map(({ index }) => index).filter((index) => !counts(plainRun, index));
      part.#add({ ...plainRun, unreliable: new Set([...plainRun.unreliable, ...others]) });
    }
    return part;
  }

  /** Runs those of `files` that have not been run yet. */
  async cover(files: readonly string[], maxWorkspaces?: number): Promise<void> {
    const { engine } = this.world;
    const pending = files.filter((file) => !this.plainRuns.has(file));
    let done = 0;
    const recordOne = async (workspace: Workspace, file: string): Promise<PlainRun> => {
      const plainRun = await this.#record(workspace, file);
      engine.options.onProgress?.("Running test files", ++done, pending.length);
      return plainRun;
    };
    const wasSpare = watchForSpareCores();
    const plainRuns = await this.world.each(pending, recordOne, maxWorkspaces);
    for (const plainRun of plainRuns) this.#add(plainRun);
    const wallMs = sum(plainRuns, (plainRun) => sum(plainRun.outcomes, ({ ms }) => ms));
    if (wallMs > 1000 && wasSpare()) engine.fitJobsTo(sum(plainRuns, ({ cpuMs }) => cpuMs) / wallMs);
  }

  /**
   * Records just these tests of a file, which has run as `like` in a world with the same tests. If they do not all pass
   * by themselves, it records the whole file.
   */
  async coverSome(like: PlainRun, tests: readonly number[]): Promise<void> {
    const { file, clean } = like;
    const request = { file, tests, clean, record: true, usual: usualFor(like, tests) };
    const result = await this.world.withWorkspace((workspace) => workspace.run(request));
    const passed = new Map(
      result.outcomes
        .filter((each) => each.status === "pass" && !hasMoved(each, like))
        .map((each) => [each.index, each]),
    );
    if (passed.size < tests.length) return this.cover([file]);
    const outcomes = like.outcomes.map((each) => passed.get(each.index) ?? { ...each, hits: [] });
    this.#add({ ...like, ...result, outcomes, unreliable: new Set(like.unreliable) });
  }

  async #record(workspace: Workspace, file: string): Promise<PlainRun> {
    const { result, clean, uninstrumentedOnly, ...recording } = await record(
      this.world,
      this.reference(),
      workspace,
      file,
    );
    const flaky = new Set(
      result.outcomes.filter(({ name }) => recording.flaky.includes(name)).map(({ index }) => index),
    );
    if (result.needsRestart) workspace.restart();

    const records = [result.shared, ...result.outcomes, { hits: result.startup }];
    if (records.some(({ hits }) => hits.includes(Signal.staleBuild))) await this.world.engine.build.refuse(file);
    const unreliable = new Set([
      ...flaky,
      ...result.outcomes.filter(({ failure }) => failure).map(({ index }) => index),
    ]);
    return { ...result, file, clean, uninstrumentedOnly, flaky, unreliable };
  }

  #add(plainRun: PlainRun): void {
    this.plainRuns.set(plainRun.file, plainRun);
    for (const site of plainRun.startup) this.#startup.add(site);
    const passing = passingTests(plainRun);
    const shared = new Set(plainRun.shared.hits);
    const reachOf = (site: number): Map<PlainRun, number[]> => this.#reach.getOrInsertComputed(site, () => new Map());
    if (passing.length > 0) for (const site of shared) reachOf(site).set(plainRun, passing);
    for (const { index, hits, status } of plainRun.outcomes) {
      if (status !== "pass") continue;
      for (const site of hits)
        if (!shared.has(site))
          reachOf(site)
            .getOrInsertComputed(plainRun, () => [])
            .push(index);
    }
  }

  get startup(): ReadonlySet<number> {
    return this.#startup;
  }

  /** Whether the site runs once for all test files, as the runner starts or a Python module is imported. */
  isEarly(site: number): boolean {
    return this.#startup.has(site);
  }

  /** The passing tests that run a site in their bodies, hooks or file's loading. */
  directReach(site: number): Reach[] {
    const all = [...(this.#reach.get(site) ?? [])].map(([plainRun, tests]) => ({ plainRun, tests }));
    return filterReach(all, ({ unreliable }, index) => !unreliable.has(index));
  }

  /** Every passing test that a mutant at the site could affect. */
  reach(site: number): Reach[] {
    if (!this.isEarly(site)) return this.directReach(site);
    const all = [...this.plainRuns.values()].map((plainRun) => ({ plainRun, tests: passingTests(plainRun) }));
    return all.filter(({ tests }) => tests.length > 0);
  }
}
