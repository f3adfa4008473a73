import { unescape as unescapeUrl } from "node:querystring";
import { stripVTControlCharacters } from "node:util";
import { type Failure, SETTINGS_VARIABLE } from "../protocol.ts";

/** Errors that were seen to come out of a matcher. */
const fromMatchers = new WeakSet<object>();
const fromHooks = new WeakSet<object>();

const ROOT: string | undefined = JSON.parse(process.env[SETTINGS_VARIABLE] ?? "{}").root?.replaceAll("\\", "/");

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

export function markAsOfHook(error: unknown): unknown {
  if (typeof error === "object" && error) fromHooks.add(error);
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

/** For each frame of the stack, its file if that is the project's. */
function filesIn({ stack }: Thrown): (string | undefined)[] | undefined {
  const frames = ROOT ? String(stack).match(/^\s+at .*/gm) : undefined;
  return frames?.map((frame) => {
    const path = (frame.includes("file://") ? unescapeUrl(frame) : frame).replaceAll("\\", "/").split(`${ROOT}/`)[1];
    return path?.includes("node_modules/") ? undefined : path?.replace(/(\?[^/]*)?(:\d+)+\)?$/, "");
  });
}

function originOf(error: Thrown): Pick<Failure, "stackFiles" | "madeIn"> {
  const [files, { name, code }] = [filesIn(error), error];
  if (!files) return {};
  const stackFiles = [...new Set(files)].filter((file) => file !== undefined);
  return { stackFiles, madeIn: name === "Error" && code === undefined ? files[0] : undefined };
}

export function failureOf(thrown: unknown): Failure {
  const error: Thrown = typeof thrown === "object" && thrown ? thrown : { message: String(thrown) };
  const text = stripVTControlCharacters(String(error.message ?? "").slice(0, 600)).trim();
  const place = fromHooks.has(error) && { isInHook: true };
  if (isAssertion(error)) return { cause: "assertion", message: text, madeIn: filesIn(error)?.[0], ...place };
  if (error.name === HANG || TIMEOUT.test(text)) return { cause: "hang", message: text.split("\n")[0] ?? "", ...place };
  const message = error.name ? `${String(error.name)}: ${text}` : text;
  if (text.startsWith("Command failed") && "signal" in error) return { cause: "exit", message, ...place };
  return { cause: "error", message, ...originOf(error), ...place };
}

/** The test's own body speaks before its hooks, and an assertion before a crash. */
export function worstOf(failures: readonly Failure[]): Failure | undefined {
  const rank = ({ isInHook, cause }: Failure): number => 2 * Number(Boolean(isInHook)) + Number(cause !== "assertion");
  return failures.toSorted((a, b) => rank(a) - rank(b))[0];
}

/** Known by its name, since a runner may copy an error before it hands it back. */
export class Hang extends Error {
  override readonly name = HANG;
}
