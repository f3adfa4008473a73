import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { TextFile } from "../languages/language.ts";
import type { Package } from "../project/packages.ts";
import {
  type Effort,
  type Failure,
  type Outcome,
  type Ready,
  SETTINGS_VARIABLE,
  type Settings,
  type Trial,
  type TrialResult,
} from "../runners/protocol.ts";
import type { Launch } from "../runners/runner.ts";
import { UserError } from "../support/errors.ts";
import { type Blueprint, Copy } from "./copy.ts";
import type { Engine } from "./engine.ts";
import { pathWithBinaries } from "./environment.ts";
import { limitsFor, patienceFor, type Usual } from "./limits.ts";
import { type Attempt, Worker } from "./worker.ts";

/** A trial as the engine asks for it. Without `usual` it is a plain run, and only `runTimeoutMs` bounds it. */
export interface Request extends Omit<Trial, "limits" | "stream"> {
  readonly usual?: Usual | undefined;
}

export class StartFailure extends UserError {}

interface Started {
  readonly worker: Worker;
  readonly ready: Ready;
  /** The mutant that was on when it started. */
  readonly bornWith: string | undefined;
  trials: number;
  isWorn: boolean;
}

const NOTHING: Effort = { hits: [], fuel: 0, ms: 0 };
const PORT_IN_USE = /EADDRINUSE|Address already in use/;
/** Stack frames, and the probe's part in a line of Python with the carets under it. */
const NOISE = /^\s+(at .*|\^+)$\n?|hasattr\(__import__.*?__rp__\(\d+\);? ?/gm;
const MAX_IDLE_PACKAGES = 2;

export function failuresOf({ outcomes, loadFailure, strayFailure }: TrialResult): Failure[] {
  return [loadFailure, ...outcomes.map(({ failure }) => failure), strayFailure].filter(
    (failure) => failure !== undefined,
  );
}

/** One copy of a world and its workers. It runs one trial at a time, so tests that write files never meet. */
export class Lane {
  readonly #engine: Engine;
  readonly #blueprint: Blueprint;
  readonly #workers = new Map<Package, Started>();
  #copy: Promise<Copy> | undefined;
  #renewing = false;

  constructor(engine: Engine, blueprint: Blueprint) {
    this.#engine = engine;
    this.#blueprint = blueprint;
  }

  copy(): Promise<Copy> {
    this.#copy ??= (async () => {
      const copy = new Copy(this.#engine, this.#blueprint);
      await copy.build();
      return copy;
    })();
    return this.#copy;
  }

  /** Whether the next trial of this file will have a process that no other trial has touched. */
  isPristineFor(file: string): boolean {
    const owner = this.#blueprint.project.ownerOf(file) as Package;
    return !this.#workers.get(owner)?.trials || owner.runner.language === "python" || this.#engine.isIsolated(owner);
  }

  async testFilesOf(owner: Package): Promise<readonly string[]> {
    return (this.#workers.get(owner) ?? (await this.#start(owner, undefined, false))).ready.files;
  }

  get isWorn(): boolean {
    return [...this.#workers.values()].some(({ isWorn }) => isWorn);
  }

  /** Gives the next trial a fresh process. */
  renew(): void {
    this.#renewing = true;
  }

  endWorkers(): void {
    for (const { worker } of this.#workers.values()) worker.retire();
    this.#workers.clear();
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
      await copy.build();
      return await work();
    } finally {
      this.endWorkers();
      copy.write(path, text);
    }
  }

  /** What the workers have printed. It comes by another way than their results, and may lag behind. */
  async takeOutput(): Promise<string> {
    await sleep(50);
    return [...this.#workers.values()]
      .map(({ worker }) => worker.takeOutput())
      .join("\n")
      .trim();
  }

  async run(request: Request): Promise<TrialResult> {
    const wasParallel = this.#engine.throttle.limit > 1;
    const result = await this.#engine.throttle.run(() => this.#settle(request));
    const clash = wasParallel && failuresOf(result).some(({ message }) => PORT_IN_USE.test(message));
    if (!clash) return result;
    this.#engine.serialize("they listen on a fixed port", { oneWorker: true });
    this.endWorkers();
    return this.run({ ...request, fresh: true });
  }

  /** A test that hangs or ends its process fails by itself; the tests after it are then run without it. */
  async #settle(request: Request): Promise<TrialResult> {
    const patience = request.usual && patienceFor(request.usual);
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

  async #attempt({ usual, ...request }: Request, stream: boolean, patienceMs: number): Promise<Attempt> {
    const engine = this.#engine;
    const owner = this.#blueprint.project.ownerOf(request.file) as Package;
    let started = this.#workers.get(owner);
    const fresh = request.fresh || this.#renewing || engine.isIsolated(owner);
    this.#renewing = false;
    try {
      started ??= await this.#start(owner, undefined);
      const { ready, worker, trials, bornWith } = started;
      const wantedAtBirth = request.early && !ready.renews?.includes("early") ? request.mutant : undefined;
      const isSpent = worker.hasEnded || (fresh && trials > 0 && !ready.renews?.includes("fresh"));
      if (isSpent || bornWith !== JSON.stringify(wantedAtBirth)) started = await this.#start(owner, wantedAtBirth);
    } catch (error) {
      if (!(error instanceof StartFailure && request.early && request.mutant)) throw error;
      return { interruption: { cause: "exit", message: "The runner did not start." }, progress: [] };
    }

    started.trials++;
    const limits = usual && limitsFor(usual, owner.runner.language);
    const attempt = await started.worker.attempt({ ...request, fresh, stream, limits }, patienceMs);
    engine.scratch.throwIfFull();
    started.isWorn = "result" in attempt && Boolean(attempt.result.worn);
    if ("result" in attempt) engine.isolate(owner, attempt.result.isolatedBecause);
    if ("result" in attempt && attempt.result.escaped) {
      throw new UserError(
        `${request.file} loaded ${attempt.result.escaped} from your checkout instead of the snapshot.`,
        {
          remedy: "Look for an absolute path in an alias, a setting or an import, and make it relative.",
        },
      );
    }
    return attempt;
  }

  async #start(owner: Package, mutant: Trial["mutant"], inTurn = true, triesLeft = 2): Promise<Started> {
    const engine = this.#engine;
    const installation = engine.installationOf(owner);
    if (engine.allowsOneWorker && !inTurn) return engine.throttle.run(() => this.#start(owner, mutant));
    engine.isolate(owner, installation.isolatedBecause);
    const copy = await this.copy();
    for (const [i, [each, { worker }]] of [...this.#workers].reverse().entries()) {
      if (each !== owner && i < MAX_IDLE_PACKAGES) continue;
      worker.retire();
      this.#workers.delete(each);
    }
    await engine.makeRoom();

    copy.setSwitch(mutant);
    const dir = join(copy.root, owner.dir);
    const launchFor = (socket: string): Launch => {
      const { home, root } = copy;
      const original = engine.project.files.repository.root;
      const settings: Settings = {
        socket,
        home,
        root,
        original,
        args: owner.invocation.args,
        isolate: engine.isIsolated(owner),
      };
      const inherited = { ...copy.env, PWD: dir, PATH: pathWithBinaries(root, dir), ...owner.invocation.env };
      const launch = installation.worker({ root, dir, home, env: inherited });
      return { ...launch, env: { ...inherited, ...launch.env, [SETTINGS_VARIABLE]: JSON.stringify(settings) } };
    };
    const worker = new Worker(engine, copy.root, dir, launchFor);
    const ready = await worker.ready(mutant ? 60_000 : engine.runTimeoutMs);
    engine.throwIfStopped();
    if ("cause" in ready) {
      const output = worker.takeOutput().replaceAll(`${copy.root}/`, "").replace(NOISE, "").slice(-2000);
      if (triesLeft > 0 && PORT_IN_USE.test(output)) {
        engine.serialize("their global set-up listens on a fixed port", { oneWorker: true });
        // A trial holds its turn already.
        return inTurn
          ? this.#start(owner, mutant, true, triesLeft - 1)
          : engine.throttle.run(() => this.#start(owner, mutant, true, triesLeft - 1));
      }
      if (triesLeft > 0 && /SIG/.test(ready.message)) return this.#start(owner, mutant, inTurn, triesLeft - 1);
      throw new StartFailure(
        `${installation.label} did not start in ${owner.dir || "the repository root"}. ${ready.message}\n${output}`.trim(),
        {
          remedy: "Check that the project's own test command works, or name the runner with --runner.",
        },
      );
    }
    const started = { worker, ready, bornWith: JSON.stringify(mutant), trials: 0, isWorn: false };
    this.#workers.set(owner, started);
    return started;
  }
}
