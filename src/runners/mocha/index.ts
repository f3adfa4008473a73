import { besides } from "../../support/paths.ts";
import {
  firstPresent,
  invocationOf,
  nodeFor,
  requirePackage,
  stampOfModules,
  unknownVersion,
  withoutFlags,
} from "../node-package.ts";
import { LOG_VARIABLE } from "../protocol.ts";
import type { Runner } from "../runner.ts";

export const MOCHA_VARIABLE = "REDPROOF_MOCHA";

export const mocha: Runner = {
  name: "mocha",
  language: "javascript",
  modules: ["mocha", "chai"],
  settingsFiles: /^\.mocharc/,
  recognize(command) {
    const invocation = invocationOf(command, /^(_|ts-)?mocha(\.js)?$/);
    if (!invocation || !command.words.includes("ts-mocha")) return invocation;
    return {
      ...invocation,
      args: [
        "--require",
        "ts-node/register",
        ...withoutFlags(invocation.args, /^--(paths|type-check)$/, /^(-p|--project)$/),
      ],
    };
  },
  settingsIn: (read) => firstPresent(read, [".mocharc"], [".js", ".cjs", ".mjs", ".yaml", ".yml", ".json", ".jsonc"]),

  locate(place) {
    const { dir, version, bin } = requirePackage("mocha", place);
    const { args, nodeArgs } = place.invocation;
    // Mocha loads a `--require` module in whichever process runs the tests, also when it starts a second one.
    const launch = (plugin: string, more: readonly string[], env: Record<string, string>) => ({
      program: nodeFor(place),
      args: [
        ...nodeArgs,
        bin,
        ...withoutFlags(args, /^(--watch|-w|--parallel|-p)$/),
        "--require",
        besides(import.meta.url, plugin),
        "--no-parallel",
        ...more,
      ],
      env: { ...env, [MOCHA_VARIABLE]: dir },
    });
    return {
      label: `mocha ${version}`,
      stamp: stampOfModules(place),
      isolatedBecause: unknownVersion("Mocha", version, [10, 12]),
      worker: () => launch("harness.js", ["--no-watch"], { TS_NODE_TRANSPILE_ONLY: "true" }),
      observed: (more, log) => launch("observer.js", more, { [LOG_VARIABLE]: log }),
    };
  },
};
