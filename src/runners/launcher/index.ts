// A launcher is a script of the project's own that starts a runner as a child process. It is run as it is, and
// `takeover.ts` puts redproof's launch in the runner's place when that process starts.
import { pathToFileURL } from "node:url";
import { besides } from "../../support/paths.ts";
import { invocationAt } from "../invocation.ts";
import { nodeFor } from "../node-package.ts";
import type { Installation, Invocation, Launch, Observing, Place, Runner, RunnerName } from "../runner.ts";

export const ORDER_VARIABLE = "REDPROOF_LAUNCH";

/** What is to start in the runner's place: a worker with this home, or the runner with a reporter. */
export type Wanted = { readonly home: string } | { readonly observing: Observing };

export type Order = Wanted & { readonly runner: RunnerName; readonly place: Place };

const SCRIPT = /(test|jest|mocha|launch)[^/]*\.[cm]?[jt]s$/i;
const IMPORT = /(\bfrom|\b(require|import)\()\s*["'][^"']*["']/g;
const RUNNER_IN_STRING = /(?<=["'`][^"'`\n]*)\b(vitest|jest|mocha)(?=(\.m?js)?[ "'`])/g;

/** The runner that a command's script starts, if it starts processes and names just one runner as a program. */
export function launcherIn(
  words: readonly string[],
  read: (path: string) => string | undefined,
): { name: string; invocation: Invocation } | undefined {
  const position = words.findIndex((word, i) => SCRIPT.test(word) && !words[i - 1]?.startsWith("-"));
  const invocation = position === -1 ? undefined : invocationAt(words, position);
  const text = invocation?.interpreter && read(invocation.program);
  if (!text || !/["'](node:)?(child_process|cross-spawn|execa|tinyexec)["']/.test(text)) return undefined;
  const [name, ...others] = new Set(text.replace(IMPORT, "").match(RUNNER_IN_STRING));
  return name && others.length === 0 ? { name, invocation: { ...invocation, isLauncher: true } } : undefined;
}

export function locateThroughLauncher(runner: Runner, place: Place): Installation {
  const { nodeArgs, program, args } = place.invocation;
  const takeover = pathToFileURL(besides(import.meta.url, "takeover.js")).href;
  const launch = (wanted: Wanted): Launch => ({
    program: nodeFor(place),
    args: [...nodeArgs, "--import", takeover, program, ...args],
    env: { [ORDER_VARIABLE]: JSON.stringify({ ...wanted, runner: runner.name, place } satisfies Order) },
  });
  return {
    ...runner.locate({ ...place, invocation: { ...place.invocation, args: [] } }),
    worker: (home) => launch({ home }),
    observed: (observing) => launch({ observing }),
  };
}
