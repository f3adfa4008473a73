import { join, posix } from "node:path";
import { locateThroughLauncher } from "../runners/launcher/index.ts";
import { type Installation, type Invocation, RUNNER_NAMES, type Runner } from "../runners/runner.ts";
import type { Command, Script } from "../scripts/script.ts";
import { UserError } from "../support/errors.ts";

/** A package's whole test command. */
export interface TestScript {
  /** The package's folder, from the repository root; empty for the root itself. */
  readonly dir: string;
  readonly script: Script;
  /** The script of package.json that a person runs for it, if there is one. */
  readonly scriptName?: string | undefined;
  /** What gave it away. */
  readonly evidence: string;
  readonly outer?: Outer | undefined;
}

/** The root's command for the tests of an inner package. They get its earlier steps, its wrappers and its variables. */
export interface Outer extends TestScript {
  readonly command: Command;
  /** As they are spelled. */
  readonly wrappers: readonly string[];
}

/** One command of a package that runs tests. */
export interface Suite extends TestScript {
  readonly runner: Runner;
  readonly invocation: Invocation;
  readonly command: Command;
  /** The project has no command for it, so redproof starts the runner bare. */
  readonly isGuess?: boolean;
  /** Why redproof cannot run its tests one by one. It then only stands for `script`, with a runner that is a guess. */
  readonly unserved?: string | undefined;
}

/** The same for a suite in every state of the repository that has it. */
export function keyOf({ dir, runner, scriptName, command, unserved }: Suite): string {
  return JSON.stringify([dir, runner.name, scriptName, command.dir, command.text, unserved]);
}

export function placeOf({ dir }: Pick<Suite, "dir">): string {
  return dir || "the repository root";
}

/** The paths at which a suite's command may go on in a file of its own: in a shell script, or in a launcher. */
export function filesOfCommand({ dir, script, command, invocation }: Suite): string[] {
  const launcher = invocation.isLauncher ? [posix.join(dir, command.dir, invocation.program)] : [];
  return [...launcher, ...script.files.map((path) => posix.join(dir, path))];
}

/** The project's own copy of a suite's runner. */
export function locate(suite: Suite, repository: string, python: string | undefined): Installation {
  const { dir, command, runner, invocation, unserved } = suite;
  const place = { repository, dir: join(repository, dir, command.dir), invocation, python };
  if (!unserved) return invocation.isLauncher ? locateThroughLauncher(runner, place) : runner.locate(place);
  throw new UserError(unserved, {
    remedy: `If the tests run under one of ${RUNNER_NAMES.join(", ")}, give the command that starts it, with every wrapper and variable that it needs, as "command" in .redproof/config.json.`,
  });
}
