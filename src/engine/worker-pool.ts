import { placeOf, type Suite } from "../project/suite.ts";
import type { Ready, Trial } from "../runners/protocol.ts";
import { UserError } from "../support/errors.ts";
import type { Copy } from "./copy.ts";
import type { Engine } from "./engine.ts";
import type { WorkerSlot } from "./listings.ts";
import { type Attempt, Worker } from "./worker.ts";

export class StartFailure extends UserError {}

export function startFailure(label: string, suite: Suite, how: string, output: string): StartFailure {
  return new StartFailure(
    `${label} did not start in ${placeOf(suite)}. ${how}\n${output.slice(-2000).replace(/^.{500,}\n/, "")}`.trim(),
    {
      remedy: `redproof took the runner from ${suite.evidence}. Check that the project's own test command works, or give it as "command" in .redproof/config.json.`,
    },
  );
}

const MAX_IDLE_WORKERS = 2;

interface PooledWorker extends WorkerSlot {
  readonly worker: Worker;
  readonly ready: Ready;
  /** The mutant that was on when it started. */
  readonly startedWith: string | undefined;
  trials: number;
  needsRestart: boolean;
}

/** The workers of one copy of a world. They start when a trial needs them. */
export class WorkerPool {
  readonly #engine: Engine;
  readonly #copy: () => Copy;
  /** Oldest first. */
  #workers: PooledWorker[] = [];

  constructor(engine: Engine, copy: () => Copy) {
    this.#engine = engine;
    this.#copy = copy;
  }

  #at({ suite, variant }: WorkerSlot): PooledWorker | undefined {
    return this.#workers.find((pooled) => pooled.suite === suite && pooled.variant === variant);
  }

  /** Whether a suite's next trial will have a process that no other trial has touched. */
  isUnused(suite: Suite): boolean {
    const isUsed = this.#workers.some((pooled) => pooled.suite === suite && pooled.trials > 0);
    return !isUsed || suite.runner.forks || this.#engine.isIsolated(suite);
  }

  get needsRestart(): boolean {
    return this.#workers.some(({ needsRestart }) => needsRestart);
  }

  /** What a suite's runner said when it started. */
  async readyMessage(suite: Suite): Promise<Ready> {
    const known = this.#workers.find((pooled) => pooled.suite === suite);
    if (known) return known.ready;
    return (await this.#start({ suite, variant: 0 }, undefined, false)).ready;
  }

  async shutDownAll(): Promise<void> {
    await Promise.all(this.#workers.splice(0).map(({ worker }) => worker.shutDown()));
  }

  takeOutput(): string {
    return this.#workers
      .map(({ worker }) => worker.takeOutput())
      .join("\n")
      .trim();
  }

  /** Gives a trial to a worker that meets its demands. */
  async attempt(suite: Suite, trial: Trial, silenceLimitMs: number): Promise<Attempt> {
    const engine = this.#engine;
    const slot = { suite, variant: trial.variant ?? 0 };
    const fresh = trial.fresh || engine.isIsolated(suite);
    let pooled = this.#at(slot);
    try {
      pooled ??= await this.#start(slot, undefined);
      const { ready, worker, trials, startedWith } = pooled;
      const wantedAtStart = trial.early && !ready.restartsFor?.includes("early") ? trial.mutant : undefined;
      const isSpent = worker.hasEnded || (fresh && trials > 0 && !ready.restartsFor?.includes("fresh"));
      if (isSpent || startedWith !== JSON.stringify(wantedAtStart)) pooled = await this.#start(slot, wantedAtStart);
    } catch (error) {
      if (!(error instanceof StartFailure && trial.early && trial.mutant)) throw error;
      return { interruption: { cause: "exit", message: "The runner did not start." }, progress: [] };
    }

    pooled.trials++;
    const attempt = await pooled.worker.attempt({ ...trial, fresh }, silenceLimitMs);
    engine.scratch.throwIfFull();
    const result = "result" in attempt ? attempt.result : undefined;
    pooled.needsRestart = Boolean(result?.needsRestart);
    engine.isolate(suite, result?.isolatedBecause);
    if (!result?.escaped) return attempt;
    throw new UserError(`${trial.file} loaded ${result.escaped} from your checkout instead of the snapshot.`, {
      remedy: "Look for an absolute path in an alias, a setting or an import, and make it relative.",
    });
  }

  /** `inTurn` tells that the caller holds one of the throttle's places. */
  async #start(slot: WorkerSlot, mutant: Trial["mutant"], inTurn = true, triesLeft = 2): Promise<PooledWorker> {
    const engine = this.#engine;
    const { suite } = slot;
    if (engine.allowsOneWorker && !inTurn) return engine.throttle.run(() => this.#start(slot, mutant, true, triesLeft));
    const installation = engine.installationOf(suite);
    engine.isolate(suite, installation.isolatedBecause);
    const copy = this.#copy();
    const kept = this.#workers.filter((pooled) => pooled !== this.#at(slot)).slice(-MAX_IDLE_WORKERS);
    for (const pooled of this.#workers) if (!kept.includes(pooled)) pooled.worker.shutDown();
    this.#workers = kept;
    await engine.makeRoom();
    await engine.preparations.prepare(copy, suite);

    copy.setSwitch({ mutant });
    const worker = new Worker(engine, copy, suite);
    const ready = await worker.ready(mutant ? 60_000 : engine.runTimeoutMs);
    engine.throwIfStopped();
    if (!("cause" in ready)) {
      copy.cleaner.ignorePresent();
      copy.notePrepared();
      const pooled = { ...slot, worker, ready, startedWith: JSON.stringify(mutant), trials: 0, needsRestart: false };
      this.#workers.push(pooled);
      return pooled;
    }

    // Something outside may have ended it.
    if (triesLeft > 0 && /SIG|code 1(37|43)/.test(ready.message))
      return this.#start(slot, mutant, inTurn, triesLeft - 1);
    throw startFailure(installation.label, suite, ready.message, copy.readable(worker.takeOutput()));
  }
}
