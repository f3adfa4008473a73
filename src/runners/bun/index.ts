import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { UserError } from "../../support/errors.ts";
import { besides, foldersUpFrom } from "../../support/paths.ts";
import { invocationAt } from "../invocation.ts";
import { stampOfModules, unknownVersion, withoutFlags } from "../node-package.ts";
import { LOG_VARIABLE } from "../protocol.ts";
import type { Installation, Place, Runner } from "../runner.ts";
import { readReport } from "./report.ts";

export const ENTRY_NAME = "trials.test.js";
export const FILTERS_VARIABLE = "REDPROOF_FILTERS";
/** Bun evaluates the entry file again for each repeat, and each evaluation is one trial. */
const REPEATS = 1_000_000_000;

const GUARD = ["--preload", besides(import.meta.url, "guard.cjs")];

const TAKES_VALUE =
  /^(-r|--(preload|require|timeout|env-file|conditions|tsconfig-override|define|path-ignore-patterns))$/;
const DROPPED_WITH_VALUE =
  /^(-t|--(test-name-pattern|rerun-each|reporter(-outfile)?|coverage-(reporter|dir)|seed|max-concurrency))$/;

function findBun({ dir, invocation: { program } }: Place): string {
  if (program.includes("/")) return resolve(dir, program);
  return (
    foldersUpFrom(dir)
      .map((each) => join(each, "node_modules", "bun", "bin", "bun.exe"))
      .find(existsSync) ?? "bun"
  );
}

/** The words of the command that pick files, and the flags that bear on how they run. */
function splitArguments(args: readonly string[]): { filters: string[]; flags: string[] } {
  const kept = withoutFlags(
    args,
    /^(-u|--(watch|hot|coverage|bail|randomize|concurrent|only|todo|update-snapshots|isolate|parallel))$/,
    DROPPED_WITH_VALUE,
  );
  const isFlag = (word: string, i: number): boolean => word.startsWith("-") || TAKES_VALUE.test(kept[i - 1] ?? "");
  return { filters: kept.filter((word, i) => !isFlag(word, i)), flags: kept.filter(isFlag) };
}

/** A worker finds test files by their names, and runs every test of one that has no `.only`. */
function beyondAWorker(args: readonly string[], dir: string): Installation["needsPlainWay"] {
  const settings = existsSync(join(dir, "bunfig.toml")) ? readFileSync(join(dir, "bunfig.toml"), "utf8") : "";
  if (/^\s*(root|pathIgnorePatterns) *=/m.test(settings) || args.some((arg) => /^--path-ignore-patterns|\$/.test(arg)))
    return "files";
  return args.some((arg) => /^(-t|--(test-name-pattern|only|todo|retry))(=|$)/.test(arg)) ? "tests" : undefined;
}

export const bun: Runner = {
  name: "bun",
  language: "javascript",
  modules: ["bun:test"],
  settingsFiles: /^bunfig\.toml$/,
  command: "bun test",
  recognize(words) {
    const at = words.findIndex((word) => /^bun(\.exe)?$/.test(basename(word)));
    const [command, ...args] = words.slice(at + 1).filter((word) => word !== "--bun");
    return at !== -1 && command === "test" ? { ...invocationAt(words, at), args } : undefined;
  },
  settingsIn: (read) => (/^\[test\]/m.test(read("bunfig.toml") ?? "") ? "bunfig.toml" : undefined),
  packages: ["bun", "@types/bun", "bun-types"],

  locate(place) {
    const program = findBun(place);
    const { stdout, status } = spawnSync(program, ["--version"], { encoding: "utf8" });
    if (status !== 0)
      throw new UserError(`The tests in ${place.dir} need bun, which does not start as "${program}".`, {
        remedy: "Install bun, or name another runner with --runner.",
      });
    const version = stdout.trim();
    const { args: usual } = place.invocation;
    return {
      label: `bun ${version}`,
      stamp: () => stampOfModules(place),
      isolatedBecause: unknownVersion("Bun", version, [1, 1]),
      needsPlainWay: beyondAWorker(usual, place.dir),
      watches: usual.includes("--watch"),
      worker(home) {
        const entry = join(home, ENTRY_NAME);
        writeFileSync(
          entry,
          `import { runNextTrial } from ${JSON.stringify(besides(import.meta.url, "harness.js"))};\nawait runNextTrial();\n`,
        );
        return {
          program,
          args: ["test", ...GUARD, ...splitArguments(usual).flags, `--rerun-each=${REPEATS}`, entry],
          env: { AGENT: "1", [FILTERS_VARIABLE]: JSON.stringify(splitArguments(usual).filters) },
        };
      },
      observed({ log, cwd, args = [], isTrial, files }) {
        const own = withoutFlags(
          usual,
          isTrial ? /^(-u|--(watch|coverage|bail|randomize|update-snapshots))$/ : /^--watch$/,
          /^--reporter(-outfile)?$/,
        );
        const { filters } = splitArguments(usual);
        return {
          program,
          args: [
            "test",
            ...GUARD,
            ...(files ? [...own.filter((word) => !filters.includes(word)), ...files] : [...own, ...args]),
            "--preload",
            besides(import.meta.url, "observer.js"),
            "--reporter=junit",
            `--reporter-outfile=${log}.xml`,
          ],
          env: { [LOG_VARIABLE]: `${log}.asserted` },
          afterwards: () => readReport(log, cwd),
        };
      },
    };
  },
};
