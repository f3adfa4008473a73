import { besides } from "../../support/paths.ts";
import { invocationOf } from "../invocation.ts";
import {
  firstPresent,
  nodeFor,
  requirePackage,
  stampOfModules,
  unknownVersion,
  withoutFlags,
} from "../node-package.ts";
import { LOG_VARIABLE } from "../protocol.ts";
import type { Launch, Runner } from "../runner.ts";

/** Mocha's shortened stacks have relative paths, and the path tells whether source or a test threw. */
const IN_TRIALS = ["--no-watch", "--full-trace"];

export const MOCHA_VARIABLE = "REDPROOF_MOCHA";

export const mocha: Runner = {
  name: "mocha",
  language: "javascript",
  keepsLoaded: true,
  stopsAtLoadFailure: true,
  modules: ["mocha", "chai"],
  settingsFiles: /^\.mocharc/,
  command: "mocha",
  recognize: (words) => invocationOf(words, /^(_|ts-)?mocha(\.js)?$/),
  settingsIn: (read) => firstPresent(read, [".mocharc"], [".js", ".cjs", ".mjs", ".yaml", ".yml", ".json", ".jsonc"]),

  locate(place) {
    const { dir, version, bin } = requirePackage("mocha", place);
    const { args, nodeArgs, program, wrappers } = place.invocation;
    // Istanbul passes on what follows two dashes.
    const usual = withoutFlags(
      wrappers.includes("cover") ? args.filter((arg) => arg !== "--") : args,
      /^(--watch|-w|--parallel|-p)$/,
    );
    // ts-mocha sets up ts-node from flags of its own, and then starts Mocha.
    const start = program.endsWith("ts-mocha")
      ? [program, ...withoutFlags(args, /^(--watch|-w|--parallel)$/)]
      : [nodeFor(place), ...nodeArgs, bin, ...usual];
    // Mocha loads a `--require` module in whichever process runs the tests, also when it starts a second one.
    const launch = (plugin: string, more: readonly string[], env: Record<string, string>): Launch => ({
      program: start[0] as string,
      args: [...start.slice(1), "--require", besides(import.meta.url, plugin), "--no-parallel", ...more],
      env: { ...env, [MOCHA_VARIABLE]: dir },
    });
    return {
      label: `mocha ${version}`,
      stamp: () => stampOfModules(place),
      isolatedBecause: unknownVersion("Mocha", version, [10, 12]),
      watches: args.some((arg) => /^(--watch|-w)$/.test(arg)),
      worker: () => launch("harness.js", IN_TRIALS, { TS_NODE_TRANSPILE_ONLY: "true" }),
      observed: ({ log, args: more = [], isTrial }) =>
        launch(
          "observer.js",
          isTrial
            ? [...IN_TRIALS, "--no-bail", "--no-forbid-only", "--no-forbid-pending", "--no-fail-zero", "--exit"]
            : more,
          { [LOG_VARIABLE]: log },
        ),
    };
  },
};
