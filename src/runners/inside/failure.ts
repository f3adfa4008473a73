import { stripVTControlCharacters } from "node:util";
import type { Failure } from "../protocol.ts";

/** Errors that were seen to come out of a matcher. */
const fromMatchers = new WeakSet<object>();

const MATCHER_LIBRARY =
  /[\\/](@vitest[\\/](expect|snapshot)|chai[\w-]*|expect|expect\.js|should|sinon[\w-]*|jest-snapshot|@testing-library[\\/](dom|jest-dom)|supertest)[\\/]|node:(internal\/)?assert/;
const TIMEOUT = /^(Test|Hook|test) timed out |Exceeded timeout of|^Timeout of \d+ms exceeded/;

const HANG = "RedproofHang";

interface Thrown {
  readonly name?: unknown;
  readonly code?: unknown;
  readonly message?: unknown;
  readonly stack?: unknown;
}

export function markAsAssertion(error: unknown): unknown {
  if (typeof error === "object" && error) fromMatchers.add(error);
  return error;
}

/** Wraps a matcher, so that whatever it throws or rejects with is known to be an assertion failure. */
export function marking<Fn extends (...args: never[]) => unknown>(matcher: Fn): Fn {
  return new Proxy(matcher, {
    apply(target, self, args) {
      try {
        const result = Reflect.apply(target, self, args);
        return result instanceof Promise ? result.catch((error) => Promise.reject(markAsAssertion(error))) : result;
      } catch (error) {
        throw markAsAssertion(error);
      }
    },
  });
}

function isAssertion(error: Thrown): boolean {
  if (fromMatchers.has(error) || error.code === "ERR_ASSERTION" || "matcherResult" in error) return true;
  // Vitest 2 gives every error these two, spelled out as text.
  const compares =
    "actual" in error && "expected" in error && !(error.actual === "undefined" && error.expected === "undefined");
  if (compares || "showDiff" in error) return true;
  if (
    /^(Jest)?AssertionError$|^(AssertError|ExpectationError|TestingLibraryElementError|JestExtendError)$/.test(
      String(error.name),
    )
  )
    return true;
  if (error.constructor?.name === "JestAssertionError") return true;
  // The frame that threw, and not the message: a message can say anything.
  const stack = String(error.stack);
  const [frame = ""] =
    /^\s+at .*:\d+.*$/m.exec(stack.slice(stack.indexOf(String(error.message)) + String(error.message).length)) ?? [];
  return MATCHER_LIBRARY.test(frame) && /node_modules|node:/.test(frame);
}

export function failureOf(thrown: unknown): Failure {
  const error: Thrown = typeof thrown === "object" && thrown ? thrown : { message: String(thrown) };
  const text = stripVTControlCharacters(String(error.message ?? "").slice(0, 600)).trim();
  if (isAssertion(error)) return { cause: "assertion", message: text };
  if (error.name === HANG || TIMEOUT.test(text)) return { cause: "hang", message: text.split("\n")[0] ?? "" };
  return { cause: "error", message: error.name ? `${String(error.name)}: ${text}` : text };
}

/** An assertion speaks for a test that also crashed. */
export function worstOf(failures: readonly Failure[]): Failure | undefined {
  return failures.find(({ cause }) => cause === "assertion") ?? failures[0];
}

/** Known by its name, since a runner may copy an error before it hands it back. */
export class Hang extends Error {
  override readonly name = HANG;
}
