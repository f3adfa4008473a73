import { FIRST_SITE } from "../../support/signals.ts";
import {
  type Effort,
  type Failure,
  type Limits,
  type Outcome,
  type Progress,
  stopsTrial,
  type Trial,
  type TrialResult,
} from "../protocol.ts";
import type { Children } from "./children.ts";
import { failureOf, worstOf } from "./failure.ts";
import type { HangDetector, Wait } from "./hang-detector.ts";
import { now, type Probe } from "./probe.ts";

export type Body = (this: unknown, ...args: unknown[]) => unknown;

export interface Surroundings {
  readonly probe: Probe;
  readonly children: Children;
  send(progress: Progress): void;
  readonly hangDetector: HangDetector;
  onLoaded(): void;
}

interface Account {
  readonly hits: Set<number>;
  fuel: number;
  ms: number;
  wasFastForwarded?: boolean;
  /** A failure that no `catch` can undo. */
  forcedFailure?: Failure | undefined;
}

const OUT_OF_FUEL: Failure = {
  cause: "hang",
  message: "It kept running, far beyond what it usually takes.",
  isEndless: true,
};

const openAccount = (): Account => ({ hits: new Set(), fuel: 0, ms: 0 });

/** One trial, as the runner's adapter reports it: load the file, then begin and end each test that is wanted. */
export class RunningTrial {
  readonly request: Trial;
  /** The absolute path of the test file. */
  readonly path: string;
  readonly #around: Surroundings;
  readonly #wanted: ReadonlySet<number> | undefined;
  readonly #shared = openAccount();
  /** More than one where tests run concurrently. */
  readonly #running = new Map<number, Account>();
  readonly #outcomes = new Map<number, Outcome>();
  readonly #outsideFailures: Failure[] = [];
  #names: readonly string[] | undefined;
  #loadFailure: Failure | undefined;
  #limits: Limits | undefined;
  #isStopped = false;
  #isFinished = false;
  #needsRealTime = false;
  #lastMs = now();

  constructor(request: Trial, path: string, around: Surroundings) {
    this.request = request;
    this.path = path;
    this.#around = around;
    this.#wanted = request.tests && new Set(request.tests);
    this.#limits = request.limits;
    around.probe.arm(request.mutant, request.limits);
    around.probe.isLoading = true;
    around.probe.takeFuel();
  }

  /** The trial is decided, and no more tests are wanted. */
  get isStopped(): boolean {
    return this.#isStopped;
  }

  get hasFailed(): boolean {
    return [...this.#outcomes.values()].some(({ failure }) => failure);
  }

  /** Whether the test at this position is still to be run. */
  wants(index: number): boolean {
    return !this.#isStopped && (this.#wanted?.has(index) ?? true) && !this.#outcomes.has(index);
  }

  /** The file has loaded; `names` are its tests in order, and may yet grow. */
  loaded(names: readonly string[]): void {
    this.#names = names;
    this.#around.probe.isLoading = false;
    this.#around.onLoaded();
    this.#charge();
    if (this.request.stream) this.#around.send({ type: "loaded", names, shared: this.#effortOf(this.#shared) });
  }

  /** Something failed outside any test. */
  fail(error: unknown): void {
    if (this.#names) this.#outsideFailures.push(failureOf(error));
    else this.#loadFailure ??= failureOf(error);
    this.#isStopped ||= !this.#names;
  }

  /** An error that nothing caught. Even during loading it does not mean that the file failed to load. */
  failOutsideTests(error: unknown): void {
    this.#outsideFailures.push(failureOf(error));
  }

  get #openAccounts(): Iterable<Account> {
    return this.#running.size > 0 ? this.#running.values() : [this.#shared];
  }

  /** Fails whatever is running, however it goes on. */
  forceFailure(failure: Failure): void {
    for (const account of this.#openAccounts) account.forcedFailure ??= failure;
  }

  begin(index: number): void {
    this.#charge();
    this.#running.set(index, openAccount());
    if (this.request.stream) this.#around.send({ type: "begin", index });
  }

  /** A test that never began can end too: it was skipped, or a hook before it failed. */
  end(index: number, result: readonly unknown[] | "skip"): void {
    if (!this.#running.has(index) && !this.wants(index)) return;
    this.#charge();
    const account = this.#running.get(index) ?? openAccount();
    this.#running.delete(index);
    const errors = result === "skip" ? [] : result;
    const failure =
      account.forcedFailure ??
      (errors.length > 0 ? (this.#shared.forcedFailure ?? worstOf(errors.map(failureOf))) : undefined);
    const status = failure ? "fail" : result === "skip" ? "skip" : "pass";
    const outcome: Outcome = { index, name: this.#names?.[index] ?? "", status, failure, ...this.#effortOf(account) };
    this.#outcomes.set(index, outcome);
    this.#needsRealTime ||= Boolean(account.wasFastForwarded) && failure?.cause !== "hang";
    if (this.request.stream) this.#around.send({ type: "end", outcome });

    const { mutant, limitsAfterHang } = this.request;
    if (!failure) return;
    this.#isStopped ||= stopsTrial(this.request, outcome);
    if (failure.cause === "hang" && limitsAfterHang) {
      this.#limits = limitsAfterHang;
      this.#around.probe.arm(mutant, this.#limits);
    }
  }

  /** Rejects if `work` waits for something that will not come. `timeoutMs` tells the runner's own limit, which a test may change. */
  watch<T>(work: T | PromiseLike<T>, timeoutMs: Wait["timeoutMs"] = () => undefined): T | PromiseLike<T> {
    const limits = this.#limits;
    if (!limits || typeof (work as PromiseLike<T> | undefined)?.then !== "function") return work;
    const [index, account = this.#shared] = [...this.#running].at(-1) ?? [];
    // Time cannot be wound forward for one of several tests.
    const mayFastForward = this.request.fastForwardTimers && this.#running.size === 1;
    return this.#around.hangDetector.watch(work as PromiseLike<T>, {
      limits,
      timeoutMs,
      isAbandoned: () => this.#isFinished || (index !== undefined && !this.#running.has(index)),
      onFastForward: mayFastForward ? () => (account.wasFastForwarded = true) : undefined,
    });
  }

  /** Wraps a test's body, so that waiting for its promise or for its `done` callback is watched. */
  watching(body: Body, timeoutMs: Wait["timeoutMs"]): Body {
    const watch = (work: unknown): unknown => this.watch(work, timeoutMs);
    return new Proxy(body, {
      apply(target, self, [done]) {
        if (target.length === 0 || typeof done !== "function") return watch(target.call(self));
        const { promise, resolve } = Promise.withResolvers<void>();
        let hasHung = false;
        const finish = (error?: unknown): void => {
          resolve();
          if (!hasHung) done(error);
        };
        Promise.resolve(watch(promise)).catch((hang) => {
          hasHung = true;
          done(hang);
        });
        try {
          return target.call(self, Object.assign(finish, done));
        } catch (error) {
          resolve();
          throw error;
        }
      },
    });
  }

  /** Puts what has happened since the last call down to the tests that are running, or else to the file. */
  #charge(isLast = false): void {
    const { probe, children } = this.#around;
    const { record, trace, mutant } = this.request;
    // Which test started a child process only matters to a recording, or to a signal.
    const hasChildren = record || isLast || !this.request.until;
    const all = hasChildren ? [...probe.takeHits(), ...children.takeHits()] : probe.takeHits();
    const hits = record ? all : all.filter((site) => site < FIRST_SITE || site === mutant?.site);
    if (trace) for (const site of all) this.#shared.hits.add(site);
    const { isOutOfFuel } = probe;
    const fuel = probe.takeFuel();
    const ms = now() - this.#lastMs;
    this.#lastMs += ms;
    for (const account of this.#openAccounts) {
      for (const site of hits) account.hits.add(site);
      account.fuel += fuel;
      account.ms += ms;
      if (isOutOfFuel) account.forcedFailure ??= OUT_OF_FUEL;
    }
  }

  #effortOf({ hits, fuel, ms }: Account): Effort {
    return { hits: [...hits], fuel, ms: Math.round(ms * 10) / 10 };
  }

  finish(): Pick<TrialResult, "outcomes" | "shared" | "loadFailure" | "outsideFailure" | "needsRealTime"> {
    this.#isFinished = true;
    this.#charge(true);
    this.#around.probe.arm(undefined, undefined);
    const { forcedFailure } = this.#shared;
    // A test that vanished without a word must not look like one that passed.
    const lost = this.#names?.find((_, index) => this.wants(index));
    const unfinished: Failure | undefined =
      lost === undefined ? undefined : { cause: "error", message: `The runner never finished "${lost}".` };
    const notLoaded =
      this.#loadFailure ??
      (this.#names
        ? undefined
        : (this.#outsideFailures[0] ?? { cause: "error" as const, message: "The file did not load." }));
    return {
      outcomes: [...this.#outcomes.values()].sort((a, b) => a.index - b.index),
      shared: this.#effortOf(this.#shared),
      loadFailure: notLoaded && (forcedFailure ?? notLoaded),
      needsRealTime: this.#needsRealTime || undefined,
      outsideFailure: forcedFailure ?? this.#outsideFailures[0] ?? unfinished,
    };
  }
}
