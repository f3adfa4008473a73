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
import type { Runner } from "../runner.ts";

const WATCHES = /^--watch(All|-all)?(=true)?$/;
const NOT_FOR_TRIALS =
  /^(--(no-)?(watch(All|man)?|coverage|collect-?[cC]overage|bail|ci|run-?[iI]n-?[bB]and|force-?[eE]xit|passWithNoTests|detectOpenHandles|onlyChanged|updateSnapshot|randomize)|-[ibou])$/;
const NOT_FOR_TRIALS_WITH_VALUE = /^(--(max-?[wW]orkers|shard|changedSince|testSequencer)|-w)$/;
const FOR_TRIALS = [
  "--runInBand",
  "--ci",
  "--bail=0",
  "--coverage=false",
  "--watchman=false",
  "--passWithNoTests",
  "--forceExit",
];

/** The arguments without `--reporters`, which takes every word up to the next flag. */
function withoutReporters(args: readonly string[]): string[] {
  return args.filter(
    (_, i) =>
      !args
        .slice(0, i + 1)
        .findLast((arg) => arg.startsWith("-"))
        ?.startsWith("--reporters"),
  );
}

export const jest: Runner = {
  name: "jest",
  language: "javascript",
  keepsLoaded: true,
  reloadsDependencies: true,
  modules: ["@jest/globals"],
  settingsFiles: /^jest\.config/,
  command: "jest",
  recognize: (words) => invocationOf(words, /^jest(\.js)?$/),
  settingsIn: (read) =>
    firstPresent(read, ["jest.config"], SCRIPT_EXTENSIONS) ??
    (/"jest":\s*\{/.test(read("package.json") ?? "") ? "package.json" : undefined),

  locate(place) {
    const { dir, version, bin } = requirePackage("jest", place);
    requireAtLeast("Jest", version, "27");
    const { args: usual, nodeArgs } = place.invocation;
    const program = nodeFor(place);
    const forTrials = [
      ...withoutFlags(withoutReporters(usual), NOT_FOR_TRIALS, NOT_FOR_TRIALS_WITH_VALUE),
      ...FOR_TRIALS,
    ];
    return {
      label: `jest ${version}`,
      stamp: () => stampOfModules(place),
      isolatedBecause: unknownVersion("Jest", version, [27, 30]),
      watches: usual.some((arg) => WATCHES.test(arg)),
      worker: () => ({ program, args: [...nodeArgs, besides(import.meta.url, "host.js"), dir, bin, ...forTrials] }),
      observed({ log, args = [], isTrial }) {
        const all = isTrial
          ? [...forTrials, `--testSequencer=${besides(import.meta.url, "sequencer.js")}`]
          : [...usual.filter((arg) => !WATCHES.test(arg)), ...args];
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
