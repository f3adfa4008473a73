import { posix } from "node:path";
import { parse, type Command as ShellNode, type SyntaxNode } from "unbash";
import { type Call, callIn, type Sources } from "./calls.ts";
import { asProgram, IS_POSIX, NOTHING, quote } from "./shell.ts";

/** One program that a script starts. What only sets variables, changes folder or picks a branch is none. */
export interface Command {
  readonly words: readonly string[];
  /** The same words as they are written, for a shell to expand. */
  readonly spelled: readonly string[];
  /** The `NAME=value` words before it. */
  readonly assignments: readonly string[];
  /** Its redirections, and the programs that its output is piped to. */
  readonly tail: string;
  readonly text: string;
  /** The folder that it runs in, from the package's. */
  readonly dir: string;
  /** The script of package.json, or the file, in which it is written. */
  readonly origin: string;
  /** It is in a loop or a function, or something is to happen when its shell exits: it cannot be run by itself. */
  readonly isEntangled: boolean;
  /** Whether variables or a wrapper were put in place for it before its own line. */
  readonly hasContext: boolean;
  /** A file, from the folder that it runs in. */
  readonly read: Sources["read"];
}

/** Gives the text to run in a command's place, or nothing to leave it as it is. */
export type Rewrite = (command: Command) => string | undefined;

interface Part {
  readonly start: number;
  readonly end: number;
  render(rewrite: Rewrite): string | undefined;
}

interface Place {
  dir: string;
  hasContext: boolean;
  isEntangled: boolean;
  readonly origin: string;
  readonly callers: readonly string[];
}

const BUILT_IN = /^(cd|pushd|popd|set|unset|\[|test|exit|true|false|:|ulimit|umask|shift|trap|local|wait|shopt)$/;
const SETS_VARIABLES = /^(export|source|\.|declare|typeset|readonly)$/;

/** A test command, read through the scripts that it calls. Any of its commands can be left out or replaced. */
export class Script {
  readonly commands: Command[] = [];
  /** The shell scripts that it calls, from the package's folder. */
  readonly files: string[] = [];
  /** It starts something in the background, which the commands after it may need. */
  hasBackground = false;
  readonly #sources: Sources;
  readonly #root: (rewrite: Rewrite) => string;

  constructor(callees: Call["callees"], sources: Sources) {
    this.#sources = sources;
    this.#root = this.#readAll(callees, { dir: ".", hasContext: false, isEntangled: false, origin: "", callers: [] });
  }

  /** The command line, with each script that it calls written out in place. */
  render(rewrite: Rewrite = () => undefined): string {
    return this.#root(rewrite);
  }

  #readAll(callees: Call["callees"], outer: Place): (rewrite: Rewrite) => string {
    const renderers = callees.map(({ name, text }) => {
      const callers = name ? [...outer.callers, name] : outer.callers;
      const parts: Part[] = [];
      this.#visit(parse(text), text, { ...outer, origin: name ?? outer.origin, callers }, parts);
      const naming =
        IS_POSIX && name && name in this.#sources.scripts ? `export npm_lifecycle_event=${quote(name)}\n` : "";
      return (rewrite: Rewrite): string =>
        naming +
        parts.reduceRight((rest, part) => {
          const replacement = part.render(rewrite);
          return replacement === undefined ? rest : rest.slice(0, part.start) + replacement + rest.slice(part.end);
        }, text);
    });
    // A script may end in a comment.
    const scoped = (text: string): string => (IS_POSIX ? `( ${text}\n)` : `(${text})`);
    return (rewrite) =>
      renderers.map((render) => (renderers.length > 1 ? scoped(render(rewrite)) : render(rewrite))).join(" && ");
  }

  #visit(node: SyntaxNode, text: string, place: Place, parts: Part[]): void {
    const visit = (nodes: readonly (SyntaxNode | undefined)[], inner = place): void => {
      for (const each of nodes) if (each) this.#visit(each, text, inner, parts);
    };
    if (node.type === "Command") this.#add(node, node.end, text, place, parts);
    else if (node.type === "Pipeline") {
      const [first] = node.commands;
      if (first?.type === "Command") this.#add(first, node.end, text, place, parts);
      else visit([first]);
    } else if (node.type === "Statement") {
      this.hasBackground ||= Boolean(node.background);
      visit([node.command]);
    } else if (node.type === "If") visit([node.then, ...node.elif.map((branch) => branch.then), node.else]);
    else if (node.type === "Case") visit(node.items.map(({ body }) => body));
    else if (node.type === "Subshell") visit([node.body], { ...place });
    else if (node.type === "BraceGroup") visit([node.body]);
    else if (node.type === "Redirected") visit([node.command]);
    else if (/^(Script|CompoundList|AndOr)$/.test(node.type) && "commands" in node) visit(node.commands);
    else if (/For|While|Function/.test(node.type) && "body" in node)
      visit([node.body as SyntaxNode], { ...place, isEntangled: true });
  }

  #add(node: ShellNode, end: number, text: string, place: Place, parts: Part[]): void {
    const written = [node.name ?? [], node.args].flat().filter((word, i) => i > 0 || word.text !== "exec");
    const words = written.map((word) => (word.type === "Word" ? word.value : word.text));
    const [program, argument = ""] = words;
    // As in `eval "$(direnv export bash)"`.
    const evaluatesOutput = program === "eval" && /^"?(\$\(|`)/.test(written[1]?.text ?? "");
    const setsVariables = program === undefined || SETS_VARIABLES.test(program) || evaluatesOutput;
    if (setsVariables || BUILT_IN.test(program)) {
      if (program === "cd") place.dir = /[$`~]/.test(argument) ? "." : posix.join(place.dir, argument);
      place.hasContext ||= setsVariables;
      place.isEntangled ||= program === "trap";
      return;
    }
    const spelled = written.map((word) => word.text);
    const assignments = node.prefix.flatMap((each) => (each.type === "Assignment" ? [each.text] : []));
    const tail = node.redirects.map(({ pos, end }) => ` ${text.slice(pos, end)}`).join("") + text.slice(node.end, end);
    const span = { start: node.pos, end };

    const sources = place.dir === "." ? this.#sources : this.#sourcesIn(place.dir);
    const call = callIn(words, spelled, sources);
    if (!call || call.callees.some(({ name }) => name && place.callers.includes(name))) {
      const { dir, origin, isEntangled, hasContext } = place;
      const command = {
        words,
        spelled,
        assignments,
        tail,
        text: text.slice(node.pos, end),
        dir,
        origin,
        isEntangled,
        hasContext,
        read: sources.read,
      };
      this.commands.push(command);
      parts.push({ ...span, render: (rewrite) => rewrite(command) });
      return;
    }

    if (call.file) this.files.push(posix.join(place.dir, call.file));
    const wrappers = [...assignments, ...spelled.slice(0, call.at)];
    const first = this.commands.length;
    const inner = this.#readAll(call.callees, { ...place, hasContext: place.hasContext || wrappers.length > 0 });
    const own = this.commands.slice(first);
    const render = (rewrite: Rewrite): string | undefined => {
      if (own.every((command) => rewrite(command) === undefined)) return undefined;
      if (own.every((command) => rewrite(command) === NOTHING)) return NOTHING;
      return [...wrappers, (call.asProgram ?? asProgram)(inner(rewrite))].join(" ") + tail;
    };
    parts.push({ ...span, render });
  }

  /** Another folder's scripts belong to another package, whose suites are found by themselves. */
  #sourcesIn(dir: string): Sources {
    return { scripts: {}, read: (path) => this.#sources.read(posix.join(dir, path)) };
  }
}
