// Commands that only run other scripts, and so can be read through.
import { posix } from "node:path";
import picomatch from "picomatch";
import { asProgram, IS_POSIX } from "./shell.ts";

export interface Sources {
  /** The `scripts` of package.json. */
  readonly scripts: Readonly<Record<string, string>>;
  /** A file of the package. */
  read(path: string): string | undefined;
}

export interface Call {
  /** The position of its first word. Those before it are wrappers. */
  readonly at: number;
  /** What it runs, in order. A name is that of a script or a file. */
  readonly callees: readonly { readonly name?: string | undefined; readonly text: string }[];
  /** The shell script that it runs, if it is a file. */
  readonly file?: string;
  /** Makes a program of the callees' text, where not just any shell will do. */
  readonly asProgram?: (line: string) => string;
}

const MANAGER = /^(npm|pnpm|yarn|bun)$/;
const QUIET = /^(-s|--silent|--quiet|--if-present|--loglevel=\w+|--no-progress|-q)$/;
/** With these, one of the commands is a server that runs until the others end. */
const RACES = /^(-[rk]|--race|--kill-others)$/;

/** A script with those that npm runs before and after it. `more` is text for the end of its own. */
export function lifecycleOf(name: string, { scripts }: Sources, more = ""): Call["callees"] {
  return [`pre${name}`, name, `post${name}`].flatMap((each) =>
    typeof scripts[each] === "string" && scripts[each].trim()
      ? [{ name: each, text: each === name ? `${scripts[each]} ${more}`.trim() : scripts[each] }]
      : [],
  );
}

function byManager(words: readonly string[], spelled: readonly string[], sources: Sources): Call["callees"] {
  const [program = ""] = words;
  if (!MANAGER.test(program) && !(program === "node" && words[1] === "--run")) return [];
  const isName = (word: string, i: number): boolean =>
    i > 0 && !QUIET.test(word) && !/^(run|run-script|--run)$/.test(word);
  const at = words.findIndex(isName);
  const name = program === "npm" && words[at] === "t" ? "test" : (words[at] ?? "");
  const isBuiltIn = program === "bun" && /^(test|build)$/.test(words[1] ?? "");
  // pnpm runs every script that a regular expression matches.
  const pattern = program === "pnpm" && /^\/(.+)\/$/.exec(name)?.[1];
  const names = Object.keys(sources.scripts).filter((each) =>
    pattern ? new RegExp(pattern).test(each) : each === name,
  );
  if (isBuiltIn) return [];

  const dashes = words.includes("--") ? words.indexOf("--") : words.length;
  const before = spelled.slice(at + 1, dashes).filter((word) => !QUIET.test(word));
  // npm keeps flags for itself, and some of them send it to other packages.
  if (program === "npm" && before.some((word) => word.startsWith("-"))) return [];
  const callees = names.flatMap((each) =>
    lifecycleOf(each, sources, [...before, ...spelled.slice(dashes + 1)].join(" ")),
  );
  return program === "node" ? callees.filter((callee) => callee.name === name) : callees;
}

function byPatterns([program = "", ...args]: readonly string[], sources: Sources): Call["callees"] {
  const isConcurrently = /^(concurrently|conc)$/.test(program);
  if (!isConcurrently && !/^(run-[sp]|npm-run-all2?)$/.test(program)) return [];
  if (args.some((word) => RACES.test(word) && !(isConcurrently && word === "-r"))) return [];
  const isValue = (i: number): boolean =>
    isConcurrently && /^(-[ncpms]|--(names|prefix(-colors)?|success))$/.test(args[i - 1] ?? "");
  return args
    .filter((word, i) => word.trim() && !word.startsWith("-") && !isValue(i))
    .flatMap((word) => {
      const task = isConcurrently ? /^(?:npm|pnpm|yarn|bun):(.+)/.exec(word)?.[1] : word;
      if (!task) return [{ text: word }];
      const [pattern = "", ...more] = task.trim().split(" ");
      const matches = picomatch(pattern.replaceAll(":", "/"), { bash: isConcurrently });
      return Object.keys(sources.scripts)
        .filter((name) => matches(name.replaceAll(":", "/")))
        .flatMap((name) => lifecycleOf(name, sources, more.filter((each) => each !== "--").join(" ")));
    });
}

function byShell(words: readonly string[], spelled: readonly string[], sources: Sources): Omit<Call, "at"> | undefined {
  const [program = "", first = "", second] = words;
  const isShell = /^(ba|z|da)?sh$/.test(posix.basename(program));
  if (isShell && /^-\w*c$/.test(first) && second !== undefined)
    return {
      callees: [{ text: second }],
      asProgram: (line) => [asProgram(line, `${program} ${first}`), ...spelled.slice(3)].join(" "),
    };

  const path = isShell ? first : program;
  const text = IS_POSIX && (isShell || path.includes("/")) ? sources.read(path) : undefined;
  const shell = isShell ? program : /^#!.*\b((?:ba|z|da)?sh)\b/.exec(text ?? "")?.[1];
  if (!text || !shell) return undefined;
  return {
    file: path,
    callees: [{ name: path, text: text.replace(/\$\{?BASH_SOURCE(?:\[0\])?(?:\}|\b)/g, () => "$0") }],
    // What follows the text becomes $0 and its arguments.
    asProgram: (line) => [asProgram(line, `${shell} -c`), ...spelled.slice(Number(isShell))].join(" "),
  };
}

export function callIn(words: readonly string[], spelled: readonly string[], sources: Sources): Call | undefined {
  for (let at = 0; at < words.length; at++) {
    const [own, ownSpelled] = [words.slice(at), spelled.slice(at)];
    const callees = [...byManager(own, ownSpelled, sources), ...byPatterns(own, sources)];
    const found = callees.length > 0 ? { callees } : byShell(own, ownSpelled, sources);
    if (found) return { at, ...found };
  }
  return undefined;
}
