import type { LanguageName } from "../languages/index.ts";
import type { Effort, Limits } from "../runners/protocol.ts";

/** What the tests of a trial take with no mutant on: the heaviest one, and all together. */
export interface Usual {
  readonly fuel: number;
  readonly ms: number;
  readonly totalMs: number;
}

/** Fuel that any test may burn on top of its multiple. */
const SPARE_FUEL: Record<LanguageName, number> = { javascript: 3e6, python: 5e5 };

export function usualOf(efforts: readonly Effort[]): Usual {
  let [fuel, ms, totalMs] = [0, 0, 0];
  for (const effort of efforts) {
    fuel = Math.max(fuel, effort.fuel);
    ms = Math.max(ms, effort.ms);
    totalMs += effort.ms;
  }
  return { fuel, ms, totalMs };
}

/** A test that passes a modest budget is not stopped at once: only a far larger one, of fuel or of time, ends it. */
export function limitsFor({ fuel, ms }: Usual, language: LanguageName): Limits {
  return {
    fuel: SPARE_FUEL[language] + 1000 * fuel,
    fuelMs: 100,
    slowFuel: 100_000 + 20 * fuel,
    slowMs: 1000 + 20 * ms,
    idleMs: 200 + 3 * ms,
    waitMs: 6000 + 20 * ms,
  };
}

/** How long a worker may stay silent over a whole trial, and between two tests when that is looked into. */
export function patienceFor({ ms, totalMs }: Usual): { firstMs: number; secondMs: number } {
  return { firstMs: 7000 + 20 * ms + 5 * totalMs, secondMs: 15_000 + 40 * ms + 5 * totalMs };
}
