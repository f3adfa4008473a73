import { besides } from "../../support/paths.ts";
import {
  firstPresent,
  invocationOf,
  nodeFor,
  requireAtLeast,
  requirePackage,
  SCRIPT_EXTENSIONS,
  stampOfModules,
  unknownVersion,
} from "../node-package.ts";
import { LOG_VARIABLE } from "../protocol.ts";
import type { Runner } from "../runner.ts";

export const vitest: Runner = {
  name: "vitest",
  language: "javascript",
  modules: ["vitest"],
  settingsFiles: /^vite(st)?\.(config|workspace)/,
  recognize: (command) => invocationOf(command, /^vitest(\.mjs)?$/),
  settingsIn: (read) => firstPresent(read, ["vitest.config", "vitest.workspace"], SCRIPT_EXTENSIONS),

  locate(place) {
    const { dir, version, bin } = requirePackage("vitest", place);
    requireAtLeast("Vitest", version, "1.3");
    const { args: usual, nodeArgs } = place.invocation;
    return {
      label: `vitest ${version}`,
      stamp: stampOfModules(place),
      isolatedBecause: unknownVersion("Vitest", version, [2, 5]),
      worker: () => ({
        program: nodeFor(place),
        args: [...nodeArgs, besides(import.meta.url, "host.js"), dir, version],
      }),
      observed(args, log) {
        const all = [...usual.filter((arg) => !/^(run|watch|dev|--run)$/.test(arg)), ...args];
        const reporters = [
          ...(all.some((arg) => arg.startsWith("--reporter")) ? [] : ["default"]),
          besides(import.meta.url, "reporter.js"),
        ];
        return {
          program: nodeFor(place),
          args: [...nodeArgs, bin, "run", ...all, ...reporters.map((name) => `--reporter=${name}`)],
          env: { [LOG_VARIABLE]: log },
        };
      },
    };
  },
};
