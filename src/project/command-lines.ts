// The command lines that redproof runs. Each is the project's own test command, with some of its parts left out.
import { delimiter, posix } from "node:path";
import type { Launch } from "../runners/runner.ts";
import { handoverIn } from "../scripts/handover.ts";
import { isChecker, otherRunnerOf } from "../scripts/programs.ts";
import type { Command, Rewrite, Script } from "../scripts/script.ts";
import { asProgram, IS_POSIX, NOTHING, quote } from "../scripts/shell.ts";
import type { Suite, TestScript } from "./suite.ts";
import type { TestCommand } from "./test-commands.ts";
import { runnerOf } from "./test-scripts.ts";

/** A line, and the folder to run it in, from the repository root. */
export interface CommandLine {
  readonly line: string;
  readonly dir: string;
  /** The package whose programs and variables it gets, if that is not the one in `dir`. */
  readonly packageDir?: string;
}

/** Whether tests may need what it does: it runs no tests, and is no linter. */
function isStep(command: Command, script: Script): boolean {
  return !runnerOf(command, script) && !isChecker(command) && !otherRunnerOf(command) && !handoverIn(command);
}

/** The steps before the script's last runner, and those after it. */
function stepsOf(script: Script): { before: Command[]; after: Command[] } {
  const { commands } = script;
  const last = commands.findLastIndex((command) => runnerOf(command, script) || handoverIn(command));
  const steps = (part: Command[]): Command[] => part.filter((command) => isStep(command, script));
  return { before: steps(commands.slice(0, Math.max(0, last))), after: steps(commands.slice(last + 1)) };
}

/** The line inside the wrappers and variables that an outer package gives it. */
function placed({ dir, outer }: TestScript, line: string): CommandLine {
  if (!outer) return { line, dir };
  const { assignments, hasContext, dir: folder } = outer.command;
  if (!hasContext && assignments.length + outer.wrappers.length === 0) return { line, dir };
  const way = posix.relative(posix.join("/", outer.dir, folder), `/${dir}`) || ".";
  const inner = asProgram(`cd ${quote(way)} && ${asProgram(line)}`);
  const text = [...assignments, ...outer.wrappers, inner].join(" ");
  const rewrite: Rewrite = (command) => (command === outer.command ? text : NOTHING);
  return { line: outer.script.render(rewrite), dir: outer.dir, packageDir: dir };
}

/** Wrappers may set the same variables, so these are set last, by a shell that the wrappers start. */
function withVariables({ env = {}, searchPaths = {} }: Launch): string {
  const pairs = Object.entries({ ...env, ...searchPaths });
  if (pairs.length === 0) return "";
  if (!IS_POSIX)
    return pairs
      .map(([name, value]) => `set "${name}=${value}${name in searchPaths ? `${delimiter}%${name}%` : ""}"&& `)
      .join("");
  const settings = pairs.map(
    ([name, value]) => `${name}=${quote(value)}${name in searchPaths ? `\${${name}:+:$${name}}` : ""}`,
  );
  return `${asProgram(`export ${settings.join(" ")}; exec "$@"`)} sh `;
}

/** A suite's command with `launch` in the runner's place. Words that the script has are spelled as it spells them. */
function launching({ command, invocation }: Suite, launch: Launch, keepsCoverage: boolean): string {
  const spell = (word: string): string => command.spelled[command.words.indexOf(word)] ?? quote(word);
  const wrappers = (keepsCoverage ? invocation.wrappers : invocation.leanWrappers).map(spell);
  const words = [launch.program, ...launch.args].map(spell).join(" ");
  if (!IS_POSIX) return withVariables(launch) + [...command.assignments, ...wrappers, words].join(" ");
  // With `exec`, the runner's exit is the line's, whatever follows it in the script.
  return [...command.assignments, ...(keepsCoverage ? [] : ["exec"]), ...wrappers, withVariables(launch) + words].join(
    " ",
  );
}

/** Starts one suite's runner, and none of the script's other commands. */
export function suiteLine(suite: Suite, launch: Launch): CommandLine {
  const { script } = suite;
  // What runs in the background lives as long as the runner, and the steps after it wait for it.
  const kept = script.hasBackground ? stepsOf(script).before : [];
  const rewrite: Rewrite = (command) =>
    command === suite.command ? launching(suite, launch, false) : kept.includes(command) ? undefined : NOTHING;
  return placed(suite, script.render(rewrite));
}

/** Runs the steps that make a script's tests ready, or those that clear up after. With `goesOn`, a failure stops none. */
export function stepsLine(from: TestScript, which: "before" | "after", goesOn = false): CommandLine | undefined {
  const startsWithRunner = from.script.hasBackground && !("wrappers" in from);
  const steps = which === "before" && startsWithRunner ? [] : stepsOf(from.script)[which];
  const rewrite: Rewrite = (command) =>
    !steps.includes(command) ? NOTHING : goesOn ? `( ${command.text} || ${NOTHING} )` : undefined;
  return steps.length > 0 ? placed(from, from.script.render(rewrite)) : undefined;
}

/**
 * A whole test command, with each runner replaced by its launch. Where it hands over to other packages, their lines
 * stand between its own. Each line runs only if those before it have passed.
 */
export function linesOf(whole: TestCommand, launches: ReadonlyMap<Suite, Launch>): CommandLine[] {
  const { commands } = whole.script;
  const lineOf = (kept: readonly Command[]): CommandLine => {
    const rewrite: Rewrite = (command) => {
      if (!kept.includes(command)) return NOTHING;
      const suite = whole.suites.find((each) => each.command === command);
      const launch = suite && launches.get(suite);
      return launch && launching(suite, launch, true) + command.tail;
    };
    return placed(whole, whole.script.render(rewrite));
  };
  if (whole.inner.length === 0 && !whole.startsTooMuch) return [lineOf(commands)];

  const first = commands.findIndex(handoverIn);
  const [before, after] = [commands.slice(0, first), commands.slice(first).filter((each) => !handoverIn(each))];
  return [
    ...(before.length > 0 ? [lineOf(before)] : []),
    ...whole.inner.flatMap((each) => linesOf(each, launches)),
    ...(after.length > 0 ? [lineOf(after)] : []),
  ];
}
