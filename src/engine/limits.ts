import type { LanguageName } from "../languages/index.ts";
import type { Effort, Limits } from "../runners/protocol.ts";

/** What the tests of a trial take with no mutant on: the heaviest one, and all together. */
export interface Usual {
  readonly fuel: number;
  readonly ms: number;
  readonly totalMs: number;
  /** The code may rightly take far longer, so only the clock stops it. */
  readonly isPatient?: boolean | undefined;
}

/** For a run that has no earlier one to go by. */
export const ASSUMED: Usual = { fuel: 1000, ms: 100, totalMs: 3000 };
const PATIENCE = { fuel: Number.MAX_SAFE_INTEGER, slowMs: 8000, waitMs: 20_000 };

/** Fuel that any test may burn on top of its multiple. What a Python file burns on import is not known. */
const SPARE_FUEL: Record<LanguageName, { fast: number; slow: number }> = {
  javascript: { fast: 4e6, slow: 5000 },
  python: { fast: 7e5, slow: 100_000 },
};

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
export function limitsFor({ fuel, ms, isPatient }: Usual, language: LanguageName): Limits {
  return {
    fuel: SPARE_FUEL[language].fast + 1000 * fuel,
    fuelMs: 100,
    slowFuel: SPARE_FUEL[language].slow + 20 * fuel,
    slowMs: 1000 + 20 * ms,
    idleMs: 200 + 3 * ms,
    waitMs: 6000 + 20 * ms,
    ...(isPatient && PATIENCE),
  };
}

/** Once one test is known to hang, the others only matter if they fail an assertion, so they get shorter limits. */
export function shortened(usual: Usual, language: LanguageName): Limits {
  const limits = limitsFor({ ...usual, isPatient: false }, language);
  return usual.isPatient ? limits : { ...limits, fuel: 0, fuelMs: 0, waitMs: limits.idleMs };
}

/** How long a worker may stay silent over a whole trial, and between two tests when that is looked into. */
export function silenceLimitsFor({ ms, totalMs }: Usual, hasHung = false): { firstMs: number; secondMs: number } {
  if (hasHung) return { firstMs: 2000 + 5 * totalMs, secondMs: 2000 + 5 * totalMs };
  return { firstMs: 7000 + 20 * ms + 5 * totalMs, secondMs: 15_000 + 40 * ms + 5 * totalMs };
}

/** The plain way has one budget for a whole file, and starts a runner each time. */
export function plainLimitsFor(usual: Usual, language: LanguageName): { limits: Limits; limitMs: number } {
  const limits = limitsFor(usual, language);
  return {
    limits: { ...limits, slowMs: limits.slowMs + 3 * usual.totalMs },
    limitMs: silenceLimitsFor(usual).secondMs,
  };
}
