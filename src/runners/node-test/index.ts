import { spawnSync } from "node:child_process";
import { basename, relative } from "node:path";
import { pathToFileURL } from "node:url";
import { besides } from "../../support/paths.ts";
import { invocationAt } from "../invocation.ts";
import { nodeFor, stampOfModules, unknownVersion, withoutFlags } from "../node-package.ts";
import { LOG_VARIABLE } from "../protocol.ts";
import type { Runner } from "../runner.ts";
import { expandPatterns } from "./files.ts";

const TAKES_VALUE =
  /^(-[rC]|--(import|require|(experimental-)?loader|conditions|env-file(-if-exists)?|disable-warning|tsconfig))$/;
const TEST_FLAG_WITH_VALUE =
  /^--test-(reporter(-destination)?|(name|skip)-pattern|timeout|concurrency|shard|isolation|coverage-\w+|global-setup)$/;
const TEST_FLAG = /^--(test(-.*)?|watch|experimental-test-(coverage|isolation))$/;

/** A file that takes `run` from the module is a runner of its own. */
const DEFINES_TESTS = /^(?!.*\brun\b).*["']node:test["']/m;

/** Flags that pick among a file's tests, or set something up for all files. */
const BEYOND_A_WORKER = /^--(experimental-)?test-((name|skip)-pattern|only|global-setup|isolation)(=|$)/;

export const nodeTest: Runner = {
  name: "node-test",
  language: "javascript",
  modules: ["node:test"],
  isDefault: true,
  command: "node --test",
  recognize(words, read) {
    // borp passes its files on to node:test.
    if (words.includes("borp")) {
      const invocation = invocationAt(words, words.indexOf("borp"));
      const files = invocation.args.filter((word) => /^[^-].*[/.]/.test(word));
      return { ...invocation, args: files.length > 0 ? files : ["**/*.test.{js,cjs,mjs,ts,cts,mts}"] };
    }
    const at = words.findIndex((word) => /^(node|tsx)$/.test(basename(word)));
    if (at === -1) return undefined;
    const { args: rest, ...invocation } = invocationAt(words, at);
    const isFlag = (word: string, i: number): boolean =>
      word.startsWith("-") || TAKES_VALUE.test(rest[i - 1] ?? "") || TEST_FLAG_WITH_VALUE.test(rest[i - 1] ?? "");
    const nodeArgs = withoutFlags(rest.filter(isFlag), /^--test$/);
    const args = rest.filter((word, i) => !isFlag(word, i));
    // A file that defines tests runs them without the flag too.
    const isTestFile =
      args.length === 1 && args[0] === rest.at(-1) && DEFINES_TESTS.test(read(args[0] as string) ?? "");
    return rest.includes("--test") || isTestFile
      ? { ...invocation, interpreter: words[at], args, nodeArgs }
      : undefined;
  },
  settingsIn: () => undefined,

  locate(place) {
    const { args: usual, nodeArgs } = place.invocation;
    const program = nodeFor(place);
    const node = nodeFor({ ...place, invocation: { ...place.invocation, interpreter: undefined } });
    const version =
      node === process.execPath
        ? process.versions.node
        : String(spawnSync(node, ["-p", "process.versions.node"]).stdout).trim();
    // From version 21 on, Node takes each argument for a pattern.
    const knowsPatterns = Number.parseInt(version, 10) > 20;
    const reporter = (name: string): string => `--test-reporter=${pathToFileURL(besides(import.meta.url, name))}`;
    return {
      label: `node:test ${version}`,
      stamp: () => stampOfModules(place),
      isolatedBecause: unknownVersion("Node", version, [22, 26]),
      needsPlainWay: nodeArgs.some((flag) => BEYOND_A_WORKER.test(flag)) ? "tests" : undefined,
      watches: nodeArgs.includes("--watch"),
      worker: () => ({
        program,
        args: [
          ...withoutFlags(nodeArgs, TEST_FLAG, TEST_FLAG_WITH_VALUE),
          reporter("reporter.js"),
          besides(import.meta.url, "host.js"),
          ...usual,
        ],
      }),
      observed({ log, cwd, args = [], isTrial, files: wanted }) {
        const isFlag = (word: string, i: number): boolean =>
          word.startsWith("-") || TEST_FLAG_WITH_VALUE.test(args[i - 1] ?? "");
        const literal = (path: string): string => (knowsPatterns ? path.replace(/[[*?{(]/g, "[$&]") : path);
        const named =
          wanted?.map((path) => literal(`./${relative(cwd, path)}`)) ?? args.filter((word, i) => !isFlag(word, i));
        const files =
          named.length > 0 ? named : place.invocation.program === "borp" ? expandPatterns(cwd, usual) : usual;
        const kept = isTrial
          ? withoutFlags(
              nodeArgs,
              /^--(watch|experimental-test-coverage|test-update-snapshots)$/,
              /^--test-(shard|coverage-\w+)$/,
            )
          : withoutFlags(nodeArgs, /^--watch$/);
        const flags = [...kept, ...args.filter(isFlag)];
        const own = flags.filter((flag) => /^--test-reporter(=|$)/.test(flag)).length;
        const missing =
          Math.max(own, 1) - flags.filter((flag) => flag.startsWith("--test-reporter-destination")).length;
        const reporters = [
          ...(own > 0 ? [] : ["--test-reporter=spec"]),
          reporter("reporter.js"),
          ...Array<string>(missing + 1).fill("--test-reporter-destination=stdout"),
        ];
        return {
          program,
          args: ["--test", ...flags, ...reporters, ...files],
          env: { [LOG_VARIABLE]: log },
        };
      },
    };
  },
};
