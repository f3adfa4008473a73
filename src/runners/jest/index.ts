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
  withoutFlags,
} from "../node-package.ts";
import { LOG_VARIABLE } from "../protocol.ts";
import type { Runner } from "../runner.ts";

export const jest: Runner = {
  name: "jest",
  language: "javascript",
  modules: ["@jest/globals"],
  settingsFiles: /^jest\.config/,
  recognize: (command) => invocationOf(command, /^jest(\.js)?$/),
  settingsIn: (read) =>
    firstPresent(read, ["jest.config"], SCRIPT_EXTENSIONS) ??
    (/"jest":\s*\{/.test(read("package.json") ?? "") ? "package.json" : undefined),

  locate(place) {
    const { dir, version, bin } = requirePackage("jest", place);
    requireAtLeast("Jest", version, "27");
    const { args: usual, nodeArgs } = place.invocation;
    const program = nodeFor(place);
    return {
      label: `jest ${version}`,
      stamp: stampOfModules(place),
      isolatedBecause: unknownVersion("Jest", version, [27, 30]),
      worker: () => ({ program, args: [...nodeArgs, besides(import.meta.url, "host.js"), dir, bin] }),
      observed(args, log) {
        const all = [...withoutFlags(usual, /^--watch(All)?$/), ...args];
        const reporters = [
          ...(all.some((arg) => arg.startsWith("--reporters")) ? [] : ["default"]),
          besides(import.meta.url, "reporter.js"),
        ];
        return {
          program,
          args: [...nodeArgs, bin, ...all, ...reporters.map((name) => `--reporters=${name}`)],
          env: { [LOG_VARIABLE]: log },
        };
      },
    };
  },
};
