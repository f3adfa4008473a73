// What tests get when they import bun:test: the real thing, with each test and hook wrapped for the registry.
import { setImmediate as nextTurn } from "node:timers/promises";
import { format, inspect } from "node:util";
import { markAsAssertion, marking } from "../inside/failure.ts";
import { call, type Flags, type HookKind, type Registry } from "../inside/registry.ts";
import type { Body } from "../inside/running-trial.ts";
import { real, wrapMatchers } from "./real.ts";

interface Modifiers extends Flags {
  readonly failing?: boolean;
  readonly rows?: readonly unknown[];
}

type Define = (
  title: string,
  modifiers: Modifiers,
  body: Body | undefined,
  row: readonly unknown[],
  options: unknown,
) => void;

export const state: { registry?: Registry; usesSnapshots?: boolean } = {};
const assertions = { made: 0, promised: undefined as number | "some" | undefined };

export function watchMatchers(): void {
  wrapMatchers((matcher, name) =>
    marking(function (...args) {
      assertions.made++;
      state.usesSnapshots ||= /Snapshot/.test(name);
      try {
        return matcher.apply(this, args);
      } catch (error) {
        // A placeholder reports that it is printed, which Bun's own printer does not let it see.
        inspect(args, { customInspect: false });
        throw error;
      }
    }),
  );
}

// Bun checks these after a test, where nothing else can see the result.
const expect = new Proxy(real.expect, {
  get(target, key) {
    if (key !== "assertions" && key !== "hasAssertions") return Reflect.get(target, key);
    return (count?: number) => {
      assertions.promised = count ?? "some";
    };
  },
});

async function runBody(body: Body, row: readonly unknown[]): Promise<void> {
  await call(body, undefined, row);
  const { made, promised } = assertions;
  if (promised === "some" ? made === 0 : promised !== undefined && promised !== made)
    throw markAsAssertion(new Error(`expected ${promised} assertions, but ${made} were made`));
}

export function beginTest(): void {
  Object.assign(assertions, { made: 0, promised: undefined });
}

const defineTest: Define = (title, { skip, only, failing }, body, row, options) => {
  const { registry } = state;
  const test = registry?.test(title, { skip: skip || !body, only });
  if (!registry || !test || !body) return;
  const unexpectedPass = (): Promise<never> =>
    Promise.reject(markAsAssertion(new Error("It is marked as failing, and passed.")));
  const work = async (): Promise<void> => {
    await (failing ? runBody(body, row).then(unexpectedPass, () => {}) : runBody(body, row));
    // Bun abandons a test that leaves a rejection unhandled, which takes it a turn to notice.
    await nextTurn();
  };
  real.test(title, () => registry.run(test, work), options);
};

const defineSuite: Define = (title, modifiers, body, row) => {
  const define = state.registry?.describe(title, modifiers, body);
  real.describe(title, () => define?.(...row));
};

function titleOf(template: string, row: readonly unknown[], index: number): string {
  const values = [...row];
  return template.replace(/%[sdifjop#%]|\$([\w.]+)/g, (token, path: string | undefined) => {
    if (token === "%#" || token === "%%") return token === "%#" ? String(index) : "%";
    if (!path) return token === "%p" ? inspect(values.shift()) : format(token, values.shift());
    const value = path.split(".").reduce((inner, key) => (inner as Record<string, unknown> | undefined)?.[key], row[0]);
    return value === undefined ? token : format("%s", value);
  });
}

/** `test`, `test.skip.each(rows)` and every other chain of modifiers. */
function chain(define: Define, modifiers: Modifiers = {}): Body {
  const more = (added: Modifiers): Body => chain(define, { ...modifiers, ...added });
  const skipIf = (condition: unknown): Body => more(condition ? { skip: true } : {});
  const links: Record<string, () => unknown> = {
    skip: () => more({ skip: true }),
    todo: () => more({ skip: true }),
    only: () => more({ only: true }),
    failing: () => more({ failing: true }),
    concurrent: () => more({}),
    serial: () => more({}),
    if: () => (condition: unknown) => skipIf(!condition),
    skipIf: () => skipIf,
    todoIf: () => skipIf,
    failingIf: () => (condition: unknown) => more({ failing: Boolean(condition) }),
    concurrentIf: () => () => more({}),
    serialIf: () => () => more({}),
    each: () => (rows: unknown[]) => more({ rows }),
  };
  const register: Body = (first, ...rest) => {
    const title = typeof first === "function" ? first.name : String(first);
    const body = [first, ...rest].findLast((arg): arg is Body => typeof arg === "function");
    const options = rest.find((arg) => typeof arg !== "function");
    if (!modifiers.rows) return define(title, modifiers, body, [], options);
    for (const [i, row] of modifiers.rows.map((each) => (Array.isArray(each) ? each : [each])).entries())
      define(titleOf(title, row, i), modifiers, body, row, options);
  };
  return Object.defineProperties(
    register,
    Object.fromEntries(Object.entries(links).map(([name, get]) => [name, { get }])),
  );
}

function defineHook(kind: HookKind, name: "beforeAll" | "afterAll" | "beforeEach" | "afterEach") {
  return (body: Body, ...options: unknown[]): void => {
    const { registry } = state;
    const suite = registry?.suite;
    if (registry && suite?.parent)
      real[name](() => registry.runHook(kind, suite, () => call(body, undefined, [])), ...options);
    else if (registry) registry.rootHooks[kind].push(body);
    else real[name](body, ...options);
  };
}

export const facade: Record<string, unknown> = {
  ...real,
  expect,
  test: chain(defineTest),
  it: chain(defineTest),
  xtest: chain(defineTest, { skip: true }),
  xit: chain(defineTest, { skip: true }),
  describe: chain(defineSuite),
  xdescribe: chain(defineSuite, { skip: true }),
  beforeAll: defineHook("before", "beforeAll"),
  afterAll: defineHook("after", "afterAll"),
  beforeEach: defineHook("beforeEach", "beforeEach"),
  afterEach: defineHook("afterEach", "afterEach"),
};
