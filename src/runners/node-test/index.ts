import { spawnSync } from "node:child_process";
import { basename } from "node:path";
import { pathToFileURL } from "node:url";
import { besides } from "../../support/paths.ts";
import { nodeFor, stampOfModules, unknownVersion, withoutFlags } from "../node-package.ts";
import { LOG_VARIABLE } from "../protocol.ts";
import type { Runner } from "../runner.ts";
import { expandPatterns } from "./files.ts";

const TAKES_VALUE =
  /^(-[rC]|--(import|require|(experimental-)?loader|conditions|env-file(-if-exists)?|disable-warning|tsconfig))$/;
const TEST_FLAG_WITH_VALUE =
  /^--test-(reporter(-destination)?|(name|skip)-pattern|timeout|concurrency|shard|isolation|coverage-\w+|global-setup)$/;
const TEST_FLAG = /^--(test(-.*)?|watch|experimental-test-(coverage|isolation))$/;

export const nodeTest: Runner = {
  name: "node-test",
  language: "javascript",
  modules: ["node:test"],
  isDefault: true,
  recognize({ words, env }) {
    // borp passes its files on to node:test.
    if (words.includes("borp")) {
      const files = words.slice(words.indexOf("borp") + 1).filter((word) => /^[^-].*[/.]/.test(word));
      return { args: files.length > 0 ? files : ["**/*.test.{js,cjs,mjs,ts,cts,mts}"], nodeArgs: [], env };
    }
    const at = words.findLastIndex((word, i) => /^(node|tsx)$/.test(basename(word)) && words.includes("--test", i));
    if (at === -1) return undefined;
    const rest = words.slice(at + 1);
    const isFlag = (word: string, i: number): boolean =>
      word.startsWith("-") || TAKES_VALUE.test(rest[i - 1] ?? "") || TEST_FLAG_WITH_VALUE.test(rest[i - 1] ?? "");
    const nodeArgs = [
      ...(words[at]?.endsWith("tsx") ? ["--import", "tsx"] : []),
      ...withoutFlags(rest.filter(isFlag), /^--test$/, /^--tsconfig$/),
    ];
    return { args: rest.filter((word, i) => !isFlag(word, i)), nodeArgs, env };
  },
  settingsIn: () => undefined,

  locate(place) {
    const { args: usual, nodeArgs } = place.invocation;
    const program = nodeFor(place);
    const version =
      program === process.execPath
        ? process.versions.node
        : String(spawnSync(program, ["-p", "process.versions.node"]).stdout).trim();
    const reporter = (name: string): string => `--test-reporter=${pathToFileURL(besides(import.meta.url, name))}`;
    return {
      label: `node:test ${version}`,
      stamp: stampOfModules(place),
      isolatedBecause: unknownVersion("Node", version, [20, 26]),
      worker: () => ({
        program,
        args: [
          ...withoutFlags(nodeArgs, TEST_FLAG, TEST_FLAG_WITH_VALUE),
          reporter("reporter.js"),
          besides(import.meta.url, "host.js"),
        ],
      }),
      observed(args, log) {
        const isFlag = (word: string, i: number): boolean =>
          word.startsWith("-") || TEST_FLAG_WITH_VALUE.test(args[i - 1] ?? "");
        const files = args.filter((word, i) => !isFlag(word, i));
        const flags = [...withoutFlags(nodeArgs, /^--watch$/), ...args.filter(isFlag)];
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
          args: ["--test", ...flags, ...reporters, ...(files.length > 0 ? files : expandPatterns(place.dir, usual))],
          env: { [LOG_VARIABLE]: log },
        };
      },
    };
  },
};
