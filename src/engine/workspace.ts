import { setTimeout as sleep } from "node:timers/promises";
import type { TextFile } from "../languages/language.ts";
import type { Suite } from "../project/suite.ts";
import { byKey } from "../runners/identity.ts";
import type { SwitchFile } from "../runners/inside/probe.ts";
import type { Failure, Observation, Outcome, Trial, TrialResult } from "../runners/protocol.ts";
import type { Runner } from "../runners/runner.ts";
import { Signal, TRAP_CHOICE } from "../support/signals.ts";
import { Clean, type Cleanliness } from "./cleanliness.ts";
import type { Copy, WorldContent } from "./copy.ts";
import type { Engine } from "./engine.ts";
import type { LeftoverFiles } from "./file-cleaner.ts";
import { GuardedCopy, Stopped, type Work } from "./guarded-copy.ts";
import { ASSUMED, limitsFor, plainLimitsFor, shortened, type Usual } from "./limits.ts";
import type { Listing, Listings, WorkerSlot } from "./listings.ts";
import {
  resultOf,
  runPlainly,
  type SuiteRequest,
  type SuiteRun,
  withHookFailures,
  withOwnThrows,
} from "./plain-way.ts";
import { NOTHING, settle, tooSlow } from "./settle.ts";
import { mayNeedSiblings } from "./siblings.ts";
import type { Attempt } from "./worker.ts";
import { StartFailure, startFailure } from "./worker-pool.ts";

/** A trial as the engine asks for it. Without `usual` it is a plain run, and only `runTimeoutMs` bounds it. */
export interface Request extends Omit<Trial, "limits" | "limitsAfterHang" | "stream" | "fresh"> {
  readonly usual?: Usual | undefined;
  /** Default: `Clean.asIs`. */
  readonly clean?: Cleanliness | undefined;
  /** Find out which failures came out of hooks or a `throw` of the source, even if that takes more runs. A recording tells hooks. */
  readonly tellsOrigins?: boolean | undefined;
  /** The mutant is known to hang some test. */
  readonly hasHung?: boolean | undefined;
  /** After one test has hung, the others get shorter limits. */
  readonly shortensLimitsAfterHang?: boolean | undefined;
}

/** What the workspaces of one world have found out about it. */
export interface SharedState {
  readonly leftoverFiles: LeftoverFiles;
  readonly listings: Listings;
  /** For each file that has run the plain way: where each of its tests stood the first time. */
  readonly positions: Map<string, Map<string, number>>;
  takesPlainWay(file: string): boolean;
}

export function failuresOf({ outcomes, loadFailure, outsideFailure }: TrialResult): Failure[] {
  return [loadFailure, ...outcomes.map(({ failure }) => failure), outsideFailure].filter(
    (failure) => failure !== undefined,
  );
}

export function stoppedResult({ from }: Stopped): TrialResult {
  return { outcomes: [], shared: NOTHING, startup: [], cpuMs: 0, stoppedFrom: from };
}

function unlessStopped<T>(work: Promise<T>): Promise<T | TrialResult> {
  return work.catch((error) => (error instanceof Stopped ? stoppedResult(error) : Promise.reject(error)));
}

/** One copy of a world and its workers. It runs one trial at a time, so tests that write files never meet. */
export class Workspace {
  readonly #engine: Engine;
  readonly #content: WorldContent;
  readonly #sharedState: SharedState;
  readonly #guarded: GuardedCopy;
  readonly #filesRun = new Set<string>();
  #isRestarting = false;

  constructor(engine: Engine, content: WorldContent, sharedState: SharedState) {
    this.#engine = engine;
    this.#content = content;
    this.#sharedState = sharedState;
    this.#guarded = new GuardedCopy(engine, content, sharedState.leftoverFiles);
  }

  get copy(): Copy {
    return this.#guarded.copy;
  }

  /** Whether the next trial of this file will have a process that no other trial has touched. */
  hasUnusedWorkerFor(file: string): boolean {
    const isUnused = (suite: Suite): boolean => this.#guarded.pool.isUnused(suite);
    return this.takesPlainWay(file) || this.#content.project.suitesOf(file).every(isUnused);
  }

  /** The file's runner, if just one living worker runs it. */
  #livingRunnerOf(file: string): Runner | undefined {
    const [slot, ...others] = this.#sharedState.listings.slotsOf(file);
    const isLiving = slot !== undefined && !this.takesPlainWay(file) && !this.#engine.isIsolated(slot.suite);
    return isLiving && others.length === 0 ? slot.suite.runner : undefined;
  }

  canKeepLoaded(file: string): boolean {
    return Boolean(this.#livingRunnerOf(file)?.keepsLoaded);
  }

  canPreload(file: string): boolean {
    return Boolean(this.#livingRunnerOf(file)?.forks);
  }

  takesPlainWay(file: string): boolean {
    return this.#sharedState.takesPlainWay(file);
  }

  /** Asks a worker. Where none can tell, the whole suite is run the plain way, and all its files are from then on. */
  async list(suite: Suite): Promise<Listing> {
    const { listings } = this.#sharedState;
    const { label, needsPlainWay } = this.#engine.installationOf(suite);
    const known = listings.of(suite);
    if (known?.plain?.length === known?.files.length && known) return known;
    try {
      if (needsPlainWay !== "files") {
        const ready = await this.#guarded.run({ run: (_, pool) => pool.readyMessage(suite), failuresIn: () => [] });
        return listings.add(suite, needsPlainWay ? { ...ready, plain: ready.files } : ready);
      }
    } catch (error) {
      if (!(error instanceof StartFailure)) throw error;
    }
    const { observations, hasPassed, ending, output } = await this.runSuite(suite, {
      limitMs: this.#engine.suiteTimeoutMs,
    });
    const files = [...new Set(observations.map(({ file }) => file))].filter(Boolean);
    if (!hasPassed && observations.every(({ name }) => name === undefined))
      throw startFailure(label, suite, ending.message, output);
    this.#engine.notices.add(
      `${label} was run the plain way, which is slower: no worker can stand in for its command.`,
    );
    return listings.add(suite, { files, plain: files });
  }

  get needsRestart(): boolean {
    return this.#guarded.pool.needsRestart && !this.#isRestarting;
  }

  /** Gives the next trial a fresh process. */
  restart(): void {
    this.#isRestarting = true;
  }

  endWorkers(): void {
    this.#guarded.pool.shutDownAll();
  }

  discard(): Promise<void> {
    return this.#guarded.discard();
  }

  /** Takes a new copy, if tests have altered the files that this one began with. */
  async restoreFiles(): Promise<void> {
    if (this.copy.hasAlteredFiles()) await this.discard();
  }

  withEdit<T>(file: TextFile, edited: string, work: () => Promise<T>): Promise<T> {
    return this.#guarded.withEdit(file, edited, work);
  }

  /** What the workers have printed. It comes by another way than their results, and may lag behind. */
  async takeOutput(): Promise<string> {
    await sleep(50);
    return this.#guarded.pool.takeOutput();
  }

  /** Does something in the workspace's copy, in its turn. */
  inCopy<T>(
    work: (copy: Copy) => Promise<T>,
    failuresIn: (result: T) => string[],
    doubts?: Pick<Work<T>, "mutant" | "isUnusual">,
  ): Promise<T> {
    const run = (copy: Copy): Promise<T> => this.#engine.throttle.run(() => work(copy), this);
    return this.#guarded.run({ ...doubts, run, failuresIn });
  }

  runSuite(suite: Suite, request: SuiteRequest): Promise<SuiteRun> {
    return this.inCopy(
      (copy) => runPlainly(this.#engine, copy, suite, request),
      ({ hasPassed, output }) => (hasPassed ? [] : [output]),
      { mutant: request.mutant },
    );
  }

  async #slotsOf(file: string): Promise<WorkerSlot[]> {
    const { listings } = this.#sharedState;
    for (const suite of this.#content.project.suitesOf(file)) if (!listings.of(suite)) await this.list(suite);
    return listings.slotsOf(file);
  }

  /** Runs whole files the plain way, with one command for each suite. */
  async runPlainly(
    files: readonly string[],
    request: Partial<Request> & Pick<SuiteRequest, "emptiesTests"> = {},
  ): Promise<Map<string, TrialResult>> {
    const { mutant, usual, emptiesTests } = request;
    const loadsSiblings = request.loadsSiblings ?? files.some((file) => this.#engine.siblings.areNeededBy(file));
    const slots: (WorkerSlot & { file: string })[] = [];
    for (const file of files) slots.push(...(await this.#slotsOf(file)).map((slot) => ({ ...slot, file })));
    const runs = new Map<string, SuiteRun[]>(files.map((file) => [file, []]));
    for (const [suite, ofSuite] of Map.groupBy(slots, (slot) => slot.suite)) {
      const own = [...new Set(ofSuite.map(({ file }) => file))];
      const bounds = usual
        ? plainLimitsFor(usual, suite.runner.language)
        : { limitMs: this.#engine.runTimeoutMs * own.length };
      const run = await unlessStopped(
        this.runSuite(suite, { files: own, mutant, emptiesTests, loadsSiblings, ...bounds }),
      );
      if (!("observations" in run)) return new Map(files.map((file) => [file, run]));
      if (!usual && run.ending.cause === "hang") throw tooSlow(own.join(", "), run.ending);
      // `node:test` may file a test under the helper that defines it. Only a run of one file tells whose it is.
      const { listings } = this.#sharedState;
      const isOfHelper = ({ file, name }: Observation): boolean => name !== undefined && !listings.has(suite, file);
      if (own.length > 1 && run.observations.some(isOfHelper)) {
        const results = new Map<string, TrialResult>();
        for (const file of files) results.set(file, (await this.runPlainly([file], request)).get(file) as TrialResult);
        return results;
      }
      for (const file of own) runs.get(file)?.push(run);
    }
    return new Map([...runs].map(([file, ofFile]) => [file, resultOf(ofFile, file)]));
  }

  async #plainTrial(request: Request): Promise<TrialResult> {
    const { file, tests, clean = Clean.asIs, record, mutant } = request;
    const { cleaner } = this.copy;
    if (clean >= Clean.files) cleaner.removeLeftovers();
    if (record) cleaner.ignorePresent();
    const run = async (other?: SwitchFile): Promise<TrialResult> =>
      (await this.runPlainly([file], { ...request, ...other })).get(file) as TrialResult;
    let result = await run();
    if (record) cleaner.noteNew();
    const mayBeOfHook = ({ failure, hits }: Outcome): boolean =>
      failure !== undefined && failure.isInHook === undefined && failure.cause !== "hang" && hits.includes(Signal.body);
    if ((record || request.tellsOrigins) && result.outcomes.some(mayBeOfHook))
      result = withHookFailures(result, await run({ emptiesTests: true }));
    const mayBeThrow = ({ failure, hits }: Outcome): boolean =>
      failure?.cause === "error" && hits.includes(Signal.thrown);
    if (mutant && request.tellsOrigins && result.outcomes.length > 1 && result.outcomes.some(mayBeThrow)) {
      const others = [{ site: Signal.thrown, choice: TRAP_CHOICE }];
      result = withOwnThrows(result, await run({ mutant: { ...mutant, others } }));
    }
    const positions = this.#sharedState.positions.getOrInsertComputed(file, () => new Map());
    const outcomes = [...byKey(result.outcomes)]
      .map(([key, each]) => ({ ...each, index: positions.getOrInsertComputed(key, () => positions.size) }))
      .filter(({ index }) => tests?.includes(index) ?? true);
    return { ...result, outcomes: outcomes.sort((a, b) => a.index - b.index) };
  }

  /** Whether a file that has failed needs the others of its suite loaded. Where failing is expected, that is not looked into. */
  async needsSiblings(file: string, alone?: TrialResult): Promise<boolean> {
    const [{ siblings }, { project, hasOldTests }] = [this.#engine, this.#content];
    const canTell = (project === this.#engine.project || hasOldTests) && !this.#guarded.isEdited;
    const run = async (loadsSiblings: boolean, failing?: readonly number[]): Promise<TrialResult> => {
      await this.restoreFiles();
      // Old tests often fail, and are not blamed for it, so a failure is repeated without the rest of its file.
      const ofOldTests = hasOldTests && { usual: ASSUMED, tests: failing };
      return this.#runEverywhere({ file, loadsSiblings, clean: Clean.process, ...ofOldTests });
    };
    if (canTell && mayNeedSiblings(project, file)) await siblings.examine(project, file, run, alone);
    return siblings.areNeededBy(file);
  }

  async run(request: Request): Promise<TrialResult> {
    const { file, record } = request;
    const loadsSiblings = this.#engine.siblings.areNeededBy(file);
    const isAlone = this.#filesRun.add(file).size === 1 && record && !request.tests;
    const result = await this.#runEverywhere({ ...request, loadsSiblings });
    if (loadsSiblings || result.stoppedFrom) return result;
    const failures = failuresOf(result);
    const isTelling = failures.some(({ cause }) => cause !== "hang") || (isAlone && failures.length === 0);
    return isTelling && (await this.needsSiblings(file, isAlone ? result : undefined)) ? this.run(request) : result;
  }

  /** Runs the trial in each suite, and each of a runner's projects, that has the file. */
  async #runEverywhere(request: Request): Promise<TrialResult> {
    const { file, clean = Clean.asIs } = request;
    if (request.mutant && clean >= Clean.process) await this.restoreFiles();
    const slots = await unlessStopped(this.#slotsOf(file));
    if (!Array.isArray(slots)) return slots;
    if (clean === Clean.plainWay || slots.length === 0 || this.takesPlainWay(file)) return this.#plainTrial(request);
    const level = this.#isRestarting ? Clean.process : clean;
    this.#isRestarting = false;
    const fastForwardTimers = Boolean(request.mutant) && !this.#engine.options.isolate;
    const run = (own?: Partial<Request>): Promise<TrialResult> => {
      const { suite, variant } = slots[own?.variant ?? 0] as WorkerSlot;
      return this.#runAt(suite, { ...request, clean: level, fastForwardTimers, ...own, variant });
    };
    return unlessStopped(this.#sharedState.listings.variantsOf(file)?.run(request, run) ?? run());
  }

  async #runAt(suite: Suite, request: Request): Promise<TrialResult> {
    const result = await this.inCopy(
      () => settle(request, (...args) => this.#attempt(suite, ...args), this.#engine.runTimeoutMs),
      (settled) => failuresOf(settled).map(({ message }) => message),
      { mutant: request.mutant, isUnusual: request.loading !== undefined || request.preloads },
    );
    return result.needsRealTime ? this.#runAt(suite, { ...request, fastForwardTimers: false }) : result;
  }

  async #attempt(
    suite: Suite,
    { usual, clean = Clean.asIs, hasHung, shortensLimitsAfterHang, ...request }: Request,
    stream: boolean,
    silenceLimitMs: number,
  ): Promise<Attempt> {
    const { cleaner } = this.copy;
    if (clean >= Clean.files) cleaner.removeLeftovers();
    const limits = usual && limitsFor(usual, suite.runner.language);
    const limitsAfterHang = usual && shortensLimitsAfterHang ? shortened(usual, suite.runner.language) : undefined;
    const trial = {
      ...request,
      fresh: clean >= Clean.process,
      stream,
      limits: (hasHung && limitsAfterHang) || limits,
      limitsAfterHang,
    };
    const running = this.#guarded.pool.attempt(suite, trial, silenceLimitMs);
    if (suite.runner.forks) this.copy.emptyTrash().catch(() => {});
    const attempt = await running;
    if (request.record) cleaner.noteNew();
    return attempt;
  }
}
