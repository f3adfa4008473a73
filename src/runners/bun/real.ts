// @ts-expect-error: only Bun has this module.
import * as bunTest from "bun:test";
import type { Body } from "../inside/running-trial.ts";

export type Define = (title: string, body: Body, options?: unknown) => void;

/** The part of bun:test that is used here. */
export interface BunTest
  extends Record<"beforeAll" | "afterAll" | "beforeEach" | "afterEach", (body: Body, ...options: unknown[]) => void> {
  readonly test: Define;
  readonly describe: Define;
  readonly expect: ((value: unknown) => object) & { assertions(count: number): void; hasAssertions(): void };
  readonly mock: { restore(): void; module: Body };
  readonly jest: { useRealTimers(): void };
  setSystemTime(): void;
}

// Bun fills this module in only for a file that names it outright.
export const real: BunTest = { ...bunTest };

/** Bun's assertion errors are plain `Error`s, so they can only be told by coming out of a matcher. */
export function wrapMatchers(wrap: (matcher: Body, name: string) => Body): void {
  const matchers = Object.getPrototypeOf(real.expect(undefined));
  for (const [key, { value, writable }] of Object.entries(Object.getOwnPropertyDescriptors(matchers))) {
    if (writable && typeof value === "function" && key !== "constructor" && !wrapped.has(value)) {
      matchers[key] = wrap(value, key);
      wrapped.add(matchers[key]);
    }
  }
}

const wrapped = new WeakSet<Body>();
