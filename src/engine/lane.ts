import { setTimeout as sleep } from "node:timers/promises";
import type { TextFile } from "../languages/language.ts";
import type { Package } from "../project/packages.ts";
import type { Effort, Failure, Outcome, Trial, TrialResult } from "../runners/protocol.ts";
import { entryOf, groupBy } from "../support/collections.ts";
import { UserError } from "../support/errors.ts";
import { type Blueprint, BuildFailure, Copy } from "./copy.ts";
import { Crew, PORT_IN_USE } from "./crew.ts";
import type { Engine } from "./engine.ts";
import { limitsFor, patienceFor, shortened, type Usual } from "./limits.ts";
import type { Leavings } from "./litter.ts";
import { Variants } from "./variants.ts";
import type { Attempt } from "./worker.ts";

/** A trial as the engine asks for it. Without `usual` it is a plain run, and only `runTimeoutMs` bounds it. */
export interface Request extends Omit<Trial, "limits" | "limitsAfterHang" | "stream"> {
  readonly usual?: Usual | undefined;
  /** Start without the files that earlier runs left behind. */
  readonly tidy?: boolean | undefined;
  /** The mutant is known to hang some test. */
  readonly hasHung?: boolean | undefined;
  /** After one test has hung, the others get a short leash. */
  readonly isImpatient?: boolean | undefined;
}

/** What the lanes of one world have found out about it. */
export interface Lore {
  readonly leavings: Leavings;
  /** For each test file that a runner has listed: its variants, if more than one of the runner's projects runs it. */
  readonly variants: Map<string, Variants | undefined>;
}

const NOTHING: Effort = { hits: [], fuel: 0, ms: 0 };

export function failuresOf({ outcomes, loadFailure, strayFailure }: TrialResult): Failure[] {
  return [loadFailure, ...outcomes.map(({ failure }) => failure), strayFailure].filter(
    (failure) => failure !== undefined,
  );
}

/** One copy of a world and its workers. It runs one trial at a time, so tests that write files never meet. */
export class Lane {
  readonly #engine: Engine;
  readonly #blueprint: Blueprint;
  readonly #lore: Lore;
  readonly #crew: Crew;
  #copy: Promise<Copy> | undefined;
  #renewing = false;

  constructor(engine: Engine, blueprint: Blueprint, lore: Lore) {
    this.#engine = engine;
    this.#blueprint = blueprint;
    this.#lore = lore;
    this.#crew = new Crew(engine, () => this.copy());
  }

  copy(): Promise<Copy> {
    this.#copy ??= (async () => {
      const copy = new Copy(this.#engine, this.#blueprint, this.#lore.leavings);
      await copy.build();
      return copy;
    })();
    return this.#copy;
  }

  #ownerOf(file: string): Package {
    return this.#blueprint.project.ownerOf(file) as Package;
  }

  /** Whether the next trial of this file will have a process that no other trial has touched. */
  isPristineFor(file: string): boolean {
    return this.#crew.isPristine(this.#ownerOf(file));
  }

  async testFilesOf(owner: Package): Promise<readonly string[]> {
    const { files } = await this.#crew.greeting(owner);
    for (const [file, { length }] of groupBy(files, String))
      entryOf(this.#lore.variants, file, () => (length > 1 ? new Variants(length) : undefined));
    return files;
  }

  get isWorn(): boolean {
    return this.#crew.isWorn && !this.#renewing;
  }

  /** Gives the next trial a fresh process. */
  renew(): void {
    this.#renewing = true;
  }

  endWorkers(): void {
    this.#crew.dismiss();
  }

  /** Forgets whatever trials have done, to processes and to files. */
  async discard(): Promise<void> {
    this.endWorkers();
    await this.#engine.makeRoom();
    (await this.#copy)?.remove();
    this.#copy = undefined;
  }

  /** Runs `work` while one file has other text. */
  async withEdit<T>({ path, text }: TextFile, edited: string, work: () => Promise<T>): Promise<T> {
    const copy = await this.copy();
    // Runners keep what they have compiled.
    this.endWorkers();
    copy.write(path, edited);
    try {
      // A mutant need not satisfy the type checker, and tsc writes its output all the same.
      await copy.build().catch((error) => (error instanceof BuildFailure ? undefined : Promise.reject(error)));
      return await work();
    } finally {
      this.endWorkers();
      copy.write(path, text);
      await copy.build();
    }
  }

  /** What the workers have printed. It comes by another way than their results, and may lag behind. */
  async takeOutput(): Promise<string> {
    await sleep(50);
    return this.#crew.takeOutput();
  }

  /** Runs the trial in each of the runner's projects that has the file. */
  async run(request: Request): Promise<TrialResult> {
    const { file } = request;
    if (!this.#lore.variants.has(file)) await this.testFilesOf(this.#ownerOf(file));
    const fresh = request.fresh || this.#renewing;
    this.#renewing = false;
    const hurry = Boolean(request.mutant) && !this.#engine.options.isolate;
    const run = (own?: Partial<Request>): Promise<TrialResult> =>
      this.#runVariant({ ...request, fresh, hurry, ...own });
    return this.#lore.variants.get(file)?.run(request, run) ?? run();
  }

  async #runVariant(request: Request): Promise<TrialResult> {
    const wasParallel = this.#engine.throttle.limit > 1;
    const result = await this.#engine.throttle.run(() => this.#settle(request));
    if (result.passedInHaste) return this.#runVariant({ ...request, hurry: false });
    const clash = wasParallel && failuresOf(result).some(({ message }) => PORT_IN_USE.test(message));
    if (!clash) return result;
    this.#engine.serialize("they listen on a fixed port", { oneWorker: true });
    this.endWorkers();
    return this.#runVariant({ ...request, fresh: true });
  }

  /** A test that hangs or ends its process fails by itself; the tests after it are then run without it. */
  async #settle(request: Request): Promise<TrialResult> {
    const patience = request.usual && patienceFor(request.usual, request.hasHung);
    if (patience && !request.record) {
      const attempt = await this.#attempt(request, false, patience.firstMs);
      if ("result" in attempt) return attempt.result;
    }

    const settled = new Map<number, Outcome>();
    const culprits = new Set<number>();
    let tests = request.tests;
    let hasRetried = Boolean(patience && !request.record);
    for (;;) {
      const attempt = await this.#attempt({ ...request, tests }, true, patience?.secondMs ?? this.#engine.runTimeoutMs);
      const finish = (result: Partial<TrialResult>): TrialResult => {
        for (const outcome of result.outcomes ?? [])
          if (!settled.has(outcome.index)) settled.set(outcome.index, outcome);
        const outcomes = [...settled.values()].sort((a, b) => a.index - b.index);
        return { shared: NOTHING, startup: [], cpuMs: 0, ...result, outcomes };
      };
      if ("result" in attempt) return finish(attempt.result);

      const { interruption, progress } = attempt;
      if (!patience && interruption.cause === "hang") throw this.#tooSlow(request.file, interruption);
      // Something outside may have ended the process; only what happens twice is the tests' doing.
      if (!hasRetried && interruption.cause === "exit") {
        hasRetried = true;
        continue;
      }
      hasRetried = false;
      const loaded = progress.find((event) => event.type === "loaded");
      if (!loaded) return finish({ loadFailure: interruption });
      for (const event of progress)
        if (event.type === "end" && !settled.has(event.outcome.index)) settled.set(event.outcome.index, event.outcome);
      const last = progress.at(-1);
      if (last?.type !== "begin") return finish({ shared: loaded.shared, strayFailure: interruption });

      const { index } = last;
      const hits = request.mutant ? [request.mutant.site] : [];
      settled.set(index, {
        ...NOTHING,
        hits,
        index,
        name: loaded.names[index] ?? "",
        status: "fail",
        failure: interruption,
      });
      culprits.add(index);
      // Earlier tests run again, since later ones may need them.
      tests = (tests ?? loaded.names.map((_, i) => i)).filter((each) => !culprits.has(each));
      const isDecided = request.until === "failure" && !request.ignore?.includes(index);
      if (isDecided || tests.every((each) => settled.has(each))) return finish({ shared: loaded.shared });
    }
  }

  #tooSlow(file: string, { message }: Failure): UserError {
    return new UserError(`A plain run of ${file} could not finish. ${message}`, {
      remedy: 'Mend the test that hangs, or raise "runTimeoutMs" in .redproof/config.json.',
    });
  }

  async #attempt(
    { usual, tidy, hasHung, isImpatient, ...request }: Request,
    stream: boolean,
    patienceMs: number,
  ): Promise<Attempt> {
    const owner = this.#ownerOf(request.file);
    const { litter } = await this.copy();
    if (tidy) litter.sweep();
    const limits = usual && limitsFor(usual, owner.runner.language);
    const limitsAfterHang = limits && isImpatient ? shortened(limits) : undefined;
    const trial = { ...request, stream, limits: (hasHung && limitsAfterHang) || limits, limitsAfterHang };
    const attempt = await this.#crew.attempt(owner, trial, patienceMs);
    if (request.record) litter.note();
    return attempt;
  }
}
