import { openSync, readFileSync, writeSync } from "node:fs";
import { join } from "node:path";
import { setImmediate } from "node:timers";
import { Signal, StandIn, TRAP_CHOICE, Words } from "../../support/signals.ts";
import type { Limits, Switch } from "../protocol.ts";

// Tests may replace the clock.
export const now = performance.now.bind(performance);

const { cpuUsage } = process;

export function cpuMs(): number {
  const { user, system } = cpuUsage();
  return (user + system) / 1000;
}

const FUEL_PORTION = 2000;
const ARBITRARY = { arbitrary: true };
const arbitraryFunction = (): object => ARBITRARY;

/** What the probes of a test's child processes read. */
export interface SwitchFile {
  readonly mutant?: Switch | undefined;
  readonly limits?: Limits | undefined;
  /** Tests leave out their own bodies, so that only their hooks run. */
  readonly emptiesTests?: boolean | undefined;
}

/** The object behind `__rp(site)` in instrumented code. There is one in each process. */
export class Probe {
  /** The sites reached since the last `take`. */
  #hits: number[] = [];
  readonly #seen: Uint8Array;
  /** For each site, the mutation that is on there. */
  readonly #choices: Uint16Array;
  #armed: readonly Switch[] = [];
  #fuel = FUEL_PORTION;
  #burnt = 0;
  #since: number | undefined;
  #limits: Limits | undefined;
  /** Where hits are written, unless a worker reads them from memory. */
  #log: string | undefined;
  #logFile: number | undefined;
  isOutOfFuel = false;
  /** While a test file loads, placeholders go along with whatever is done to them. */
  isLoading = false;

  constructor(home: string, siteCount: number) {
    this.#seen = new Uint8Array(siteCount);
    this.#log = join(home, "hits");
    const { mutant, limits, emptiesTests }: SwitchFile = JSON.parse(readFileSync(join(home, "switch"), "utf8"));
    this.#choices = new Uint16Array(siteCount);
    this.#choices[Signal.body] = Number(Boolean(emptiesTests));
    // What a child process usually burns is not known, so it gets time as well.
    this.arm(mutant, limits && { ...limits, fuel: Infinity });
  }

  /** Which mutation is on at the site, or 0. */
  hit(site: number): number {
    if (this.#seen[site] === 0) this.#note(site);
    if (--this.#fuel < 0) this.#refuel();
    const choice = this.#choices[site] ?? 0;
    if (choice === TRAP_CHOICE) throw new Error("redproof set a trap here");
    return choice;
  }

  #note(site: number): void {
    this.#seen[site] = 1;
    this.#hits.push(site);
    if (!this.#log) return;
    this.#logFile ??= openSync(this.#log, "a");
    writeSync(this.#logFile, `${site}\n`);
    // A server serves one test after another, and each must be credited with what it reaches.
    if (this.#hits.length === 1) setImmediate(() => this.takeHits()).unref();
  }

  #refuel(): void {
    this.#burnt += FUEL_PORTION;
    const limits = this.#limits;
    if (limits && !this.isOutOfFuel && this.#burnt > limits.slowFuel) {
      // Processor time, so that a busy machine stops nothing.
      this.#since ??= cpuMs();
      this.isOutOfFuel = cpuMs() - this.#since > (this.#burnt > limits.fuel ? limits.fuelMs : limits.slowMs);
      // With no worker to start a new budget, the next test gets one once this loop has been left.
      if (this.isOutOfFuel && this.#log) queueMicrotask(() => this.takeFuel());
    }
    this.#fuel = this.isOutOfFuel ? 0 : FUEL_PORTION;
    // Thrown again at every site from here on, so that no `catch` can keep the loop going.
    if (this.isOutOfFuel) throw new Error(Words.endless);
  }

  /** From now on the hits are read from memory. */
  adopt(): this {
    this.#log = undefined;
    return this;
  }

  arm(mutant: Switch | undefined, limits: Limits | undefined): void {
    for (const { site } of this.#armed) this.#choices[site] = 0;
    this.#armed = mutant ? [mutant, ...(mutant.others ?? [])] : [];
    for (const { site, choice } of this.#armed) this.#choices[site] = choice;
    this.#limits = limits;
  }

  takeHits(): number[] {
    const hits = this.#hits;
    for (const site of hits) this.#seen[site] = 0;
    this.#hits = [];
    return hits;
  }

  /** The fuel burnt since the last call, which starts a new budget. */
  takeFuel(): number {
    const burnt = this.#burnt + FUEL_PORTION - this.#fuel;
    this.#burnt = 0;
    this.#fuel = FUEL_PORTION;
    this.#since = undefined;
    this.isOutOfFuel = false;
    return burnt;
  }

  /** The value that an assertion checks or, with its site on, an arbitrary one that can be called or awaited as well. */
  checked(site: number, value: unknown): unknown {
    const choice = this.hit(site);
    if (!choice) return value;
    const nothing = choice === StandIn.null ? null : undefined;
    // A truth value is already the outcome of some check.
    const otherThan = (real: unknown): unknown =>
      typeof real === "boolean" ? !real : typeof real === "function" ? arbitraryFunction : ARBITRARY;
    const standIn = choice === StandIn.arbitrary ? otherThan : (): unknown => nothing;
    const promise = value as Partial<PromiseLike<unknown>> | undefined;
    return typeof promise?.then === "function" ? promise.then(standIn) : standIn(value);
  }

  /** Stands in for something that this world does not have. */
  missing(name: string): unknown {
    const use = (): object => {
      if (this.isLoading) return this.missing(name) as object;
      this.hit(Signal.missing);
      throw new TypeError(`${name} ${Words.missing}`);
    };
    // A comparison with it goes unseen, but the assertion that then fails prints it.
    const print = (): string => {
      if (this.isLoading) return name;
      this.hit(Signal.shown);
      return Words.shown + name;
    };
    // biome-ignore lint/complexity/useArrowFunction: it must be usable with `new`.
    const standIn = Object.defineProperty(function () {}, "name", { get: print });
    return new Proxy(standIn, {
      apply: use,
      construct: use,
      get(target, key) {
        if (key === Symbol.toPrimitive) return () => use() && name;
        if (key === Symbol.iterator) return () => [use()].values();
        // Loaders and printers ask these of anything.
        const isIdleQuestion =
          typeof key === "symbol" || /^(then|__esModule|default|toJSON|\$\$typeof|_isMockFunction)$/.test(key);
        return isIdleQuestion || key in target ? Reflect.get(target, key) : use();
      },
    });
  }
}

export function attach(home: string, siteCount: number): Probe {
  const probe = new Probe(home, siteCount);
  expose(probe, globalThis);
  return probe;
}

/** Not enumerable, so that checks for leaked globals pass it by. */
export function expose(probe: Probe, global: object): void {
  Object.defineProperty(global, "__redproof", { value: probe, configurable: true });
  // For a function that is turned into text and compiled again.
  Object.defineProperty(global, "__rp", {
    value: (site: number) => probe.hit(site),
    configurable: true,
    writable: true,
  });
}
