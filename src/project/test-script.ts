import { type ParseEntry, parse } from "shell-quote";
import type { Command } from "../runners/runner.ts";

const SCRIPT_RUNNERS = /^(npm|pnpm|yarn|bun|run-s|run-p|npm-run-all2?)$/;

/** A script that only a real shell can read names no runner. */
function tokensOf(script: string): ParseEntry[] {
  try {
    return parse(script, process.env as Record<string, string>);
  } catch {
    return [];
  }
}

function split(script: string): string[][] {
  const commands: string[][] = [[]];
  let isRedirected = false;
  for (const token of tokensOf(script)) {
    const word = typeof token === "string" ? token : "pattern" in token ? token.pattern : undefined;
    if (word !== undefined && !isRedirected) commands.at(-1)?.push(word);
    isRedirected = word === undefined && "op" in (token as object) && /[<>]/.test((token as { op: string }).op);
    if (word === undefined && !isRedirected) commands.push([]);
  }
  return commands.filter((words) => words.length > 0);
}

/** The commands that a script of package.json comes down to, through the other scripts that it calls. */
export function commandsOf(
  scripts: Readonly<Record<string, string>>,
  name: string,
  callers: readonly string[] = [],
): Command[] {
  const script = scripts[name];
  if (typeof script !== "string" || callers.includes(name)) return [];
  const exported: Record<string, string> = {};
  return split(script).flatMap((all) => {
    const words = all.filter((word, i) => i > 0 || !/^(cross-env|env|export)$/.test(word));
    const env = all[0] === "export" ? exported : { ...exported };
    for (let match = /^(\w+)=(.*)$/s.exec(words[0] ?? ""); match; match = /^(\w+)=(.*)$/s.exec(words[0] ?? "")) {
      env[match[1] as string] = match[2] as string;
      words.shift();
    }
    const isBunTest = words[0] === "bun" && words[1] === "test";
    if (!SCRIPT_RUNNERS.test(words[0] ?? "") || isBunTest) return [{ words, env }];

    const passedOn = words.includes("--") ? words.slice(words.indexOf("--") + 1) : [];
    const named = words.slice(1, passedOn.length > 0 ? -passedOn.length : undefined);
    const called = Object.keys(scripts).filter((each) =>
      named.some((word) => word === each || (word.endsWith("*") && each.startsWith(word.replace(/\*+$/, "")))),
    );
    const inner = called.flatMap((each) => commandsOf(scripts, each, [...callers, name]));
    if (inner.length === 0) return [{ words, env }];
    return inner.map((command) => ({ words: [...command.words, ...passedOn], env: { ...env, ...command.env } }));
  });
}
