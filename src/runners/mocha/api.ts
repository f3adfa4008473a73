import type { EventEmitter } from "node:events";
import { createRequire } from "node:module";
import { MOCHA_VARIABLE } from "./index.ts";

/** The part of Mocha that is used here. */
export interface Runnable {
  readonly type: "test" | "hook";
  readonly title: string;
  readonly originalTitle?: string;
  readonly file?: string;
  readonly parent: Suite;
  fn?: (this: unknown) => unknown;
  timeout(): number;
  titlePath(): string[];
  retriedTest?(): Runnable | undefined;
}

export interface Suite extends EventEmitter {
  tests: Runnable[];
  suites: Suite[];
  eachTest(visit: (test: Runnable) => void): void;
}

export interface MochaRunner extends EventEmitter {
  abort(): void;
  dispose?(): void;
}

export interface Mocha {
  readonly options: Record<string, unknown> & { file?: string[]; globalTeardown?: unknown[] };
  readonly suite: Suite;
  files: string[];
  run(done?: () => void): MochaRunner;
  /** From version 7.2 on. */
  cleanReferencesAfterRun?(isCleaned: boolean): void;
  loadFilesAsync(): Promise<void>;
  runGlobalSetup?(context: object): Promise<object>;
  runGlobalTeardown?(context: object): Promise<object>;
}

const loaded = createRequire(import.meta.url)(process.env[MOCHA_VARIABLE] as string);

export const Mocha: { new (options: object): Mocha; prototype: Mocha } = loaded.default ?? loaded;

export function nameOf(test: Runnable): string {
  return test.titlePath().join(" > ");
}

export function testsUnder(suite: Suite): Runnable[] {
  const tests: Runnable[] = [];
  suite.eachTest((test) => tests.push(test));
  return tests;
}

/** The tests that a failure may be put down to. After a failed hook, Mocha leaves out the rest of its suite. */
export function victimsOf(failed: Runnable): Runnable[] {
  return failed.type === "hook" ? (/^"after all"/.test(failed.title) ? [] : testsUnder(failed.parent)) : [failed];
}
