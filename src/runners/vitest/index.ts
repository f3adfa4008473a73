import { pathToFileURL } from "node:url";
import { besides } from "../../support/paths.ts";
import { invocationOf } from "../invocation.ts";
import {
  firstPresent,
  nodeFor,
  requireAtLeast,
  requirePackage,
  SCRIPT_EXTENSIONS,
  stampOfModules,
  unknownVersion,
  withoutFlags,
} from "../node-package.ts";
import { LOG_VARIABLE } from "../protocol.ts";
import type { Invocation, Runner } from "../runner.ts";

const VITE_PLUS = /(^|[/\\])vp$/;
const TAKES_NAME = /^(-[rct]|--(mode|project|dir|root|config|environment|testNamePattern|exclude|outputFile))$/;

/** Vitest leaves a data URL to Node. A path would go through Vite, which may refuse a file outside the project. */
const REPORTER = `data:text/javascript,${encodeURIComponent(
  `export { default } from "${pathToFileURL(besides(import.meta.url, "reporter.js"))}";`,
)}`;

/** Parts the arguments that choose between one run and watching from the rest. */
function splitMode(args: readonly string[]): { mode: string[]; rest: string[] } {
  const command = args.findIndex((arg, i) => /^(run|watch|dev)$/.test(arg) && !TAKES_NAME.test(args[i - 1] ?? ""));
  const isMode = (arg: string, i: number): boolean => i === command || /^(--run|--watch|-w|--ui)$/.test(arg);
  return { mode: args.filter(isMode), rest: args.filter((arg, i) => !isMode(arg, i)) };
}

/** `vp test` hands its arguments to the Vitest that Vite+ depends on. */
function throughVitePlus(words: readonly string[]): Invocation | undefined {
  const invocation = invocationOf(words, VITE_PLUS);
  const [command, ...args] = invocation?.args ?? [];
  return invocation && command === "test" ? { ...invocation, args } : undefined;
}

export const vitest: Runner = {
  name: "vitest",
  language: "javascript",
  keepsLoaded: true,
  modules: ["vitest", "vite-plus/test"],
  settingsFiles: /^vite(st)?\.(config|workspace)/,
  command: "vitest run",
  recognize: (words) => invocationOf(words, /^vitest(\.mjs)?$/) ?? throughVitePlus(words),
  settingsIn: (read) => firstPresent(read, ["vitest.config", "vitest.workspace"], SCRIPT_EXTENSIONS),

  locate(place) {
    const from = VITE_PLUS.test(place.invocation.program) ? requirePackage("vite-plus", place).dir : place.dir;
    const { dir, version, bin } = requirePackage("vitest", { ...place, dir: from });
    requireAtLeast("Vitest", version, "1.3");
    const { args: usual, nodeArgs } = place.invocation;
    const { mode, rest: own } = splitMode(usual);
    return {
      label: `vitest ${version}`,
      stamp: () => stampOfModules(place),
      isolatedBecause: unknownVersion("Vitest", version, [2, 5]),
      worker: () => ({
        program: nodeFor(place),
        args: [...nodeArgs, besides(import.meta.url, "host.js"), dir, version, ...usual],
      }),
      // Up to version 2 it watches even with no terminal.
      watches: mode.some((arg) => !arg.endsWith("run")) || (/^[12]\./.test(version) && mode.length === 0),
      observed({ log, args = [], isTrial }) {
        const all = isTrial
          ? [
              ...withoutFlags(own, /^(--(no-)?coverage(\..*)?|--changed|--passWithNoTests|--update|-u)$/, /^--shard$/),
              "--coverage.enabled=false",
              "--passWithNoTests",
            ]
          : [...own, ...args];
        const reporters = [...(all.some((arg) => arg.startsWith("--reporter")) ? [] : ["default"]), REPORTER];
        return {
          program: nodeFor(place),
          args: [...nodeArgs, bin, "run", ...all, ...reporters.map((name) => `--reporter=${name}`)],
          env: { [LOG_VARIABLE]: log },
        };
      },
    };
  },
};
