import { spawnSync } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { UserError } from "../../support/errors.ts";
import { besides, foldersUpFrom } from "../../support/paths.ts";
import { stampOfModules, unknownVersion, withoutFlags } from "../node-package.ts";
import { LOG_VARIABLE } from "../protocol.ts";
import type { Place, Runner } from "../runner.ts";
import { readReport } from "./report.ts";

export const ENTRY_NAME = "trials.test.js";
/** Bun evaluates the entry file again for each repeat, and each evaluation is one trial. */
const REPEATS = 1_000_000_000;

const TAKES_VALUE =
  /^(-r|--(preload|require|timeout|env-file|conditions|tsconfig-override|define|path-ignore-patterns))$/;
const DROPPED_WITH_VALUE =
  /^(-t|--(test-name-pattern|rerun-each|reporter(-outfile)?|coverage-(reporter|dir)|seed|max-concurrency))$/;

function findBun({ dir, invocation: { program = "bun" } }: Place): string {
  if (program.includes("/")) return resolve(dir, program);
  return (
    foldersUpFrom(dir)
      .map((each) => join(each, "node_modules", "bun", "bin", "bun.exe"))
      .find(existsSync) ?? "bun"
  );
}

/** The words of the command that pick files, and the flags that bear on how they run. */
export function splitArguments(args: readonly string[]): { filters: string[]; flags: string[] } {
  const kept = withoutFlags(
    args,
    /^(-u|--(watch|hot|coverage|bail|randomize|concurrent|only|todo|update-snapshots|isolate|parallel))$/,
    DROPPED_WITH_VALUE,
  );
  const isFlag = (word: string, i: number): boolean => word.startsWith("-") || TAKES_VALUE.test(kept[i - 1] ?? "");
  return { filters: kept.filter((word, i) => !isFlag(word, i)), flags: kept.filter(isFlag) };
}

export const bun: Runner = {
  name: "bun",
  language: "javascript",
  modules: ["bun:test"],
  settingsFiles: /^bunfig\.toml$/,
  recognize({ words, env }) {
    const at = words.findIndex((word) => /^bun(\.exe)?$/.test(basename(word)));
    const rest = words.slice(at + 1).filter((word) => word !== "--bun");
    return at !== -1 && rest[0] === "test"
      ? { program: words[at] as string, args: rest.slice(1), nodeArgs: [], env }
      : undefined;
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
      stamp: stampOfModules(place),
      isolatedBecause: unknownVersion("Bun", version, [1, 1]),
      worker({ home }) {
        const entry = join(home, ENTRY_NAME);
        writeFileSync(
          entry,
          `import { runNextTrial } from ${JSON.stringify(besides(import.meta.url, "harness.js"))};\nawait runNextTrial();\n`,
        );
        return {
          program,
          args: ["test", ...splitArguments(usual).flags, `--rerun-each=${REPEATS}`, entry],
          env: { AGENT: "1" },
        };
      },
      observed: (args, log) => ({
        program,
        args: [
          "test",
          ...withoutFlags(usual, /^--watch$/, /^--reporter(-outfile)?$/),
          ...args,
          "--preload",
          besides(import.meta.url, "observer.js"),
          "--reporter=junit",
          `--reporter-outfile=${log}.xml`,
        ],
        env: { [LOG_VARIABLE]: `${log}.asserted` },
        afterwards: () => readReport(log, place.dir),
      }),
    };
  },
};
