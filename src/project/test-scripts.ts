// Which scripts of each package are its test command, and how the root's command leads to them.
import { posix } from "node:path";
import { RUNNERS } from "../runners/index.ts";
import { launcherIn } from "../runners/launcher/index.ts";
import type { Invocation, Runner, RunnerName } from "../runners/runner.ts";
import { lifecycleOf, type Sources } from "../scripts/calls.ts";
import { handoverIn } from "../scripts/handover.ts";
import { canWrap, drivesBrowser, otherRunnerOf } from "../scripts/programs.ts";
import { type Command, Script } from "../scripts/script.ts";
import { once } from "../support/collections.ts";
import type { Config } from "./config.ts";
import type { Files } from "./files.ts";
import { readManifest, workspaceMatcher } from "./manifest.ts";
import type { Outer, TestScript } from "./suite.ts";

/** Where a package has no `test` script, the first of these stands in for it. */
const DEFAULT_SCRIPTS = ["test", "test:unit", "unit", "tests"];

export interface Choices extends Pick<Config, "command" | "suites"> {
  /** The folder that is served. */
  readonly root: string;
  readonly runner: RunnerName | undefined;
}

/** A package whose usual script is not run. */
export interface LeftOut {
  readonly by: "configuration" | "root";
  readonly scriptName: string;
  /** The root's command, if that would start it all the same. */
  readonly outer?: Outer | undefined;
}

export interface PackageScripts {
  /** What the package's tests are run by, without any setting. */
  readonly usual: readonly TestScript[];
  /** The others that `"suites"` names. */
  readonly named: readonly TestScript[];
  readonly leftOut?: LeftOut | undefined;
  /** The root's command, if it tests the package without a script. */
  readonly outer?: Outer | undefined;
}

interface Start {
  readonly runner: Runner;
  readonly invocation: Invocation;
}

function namedRunnerOf(command: Command): Start | undefined {
  if (!canWrap(command) || handoverIn(command)) return undefined;
  const found = RUNNERS.flatMap((runner) => {
    const invocation = runner.recognize(command.words, command.read);
    return invocation ? [{ runner, invocation }] : [];
  });
  // A runner's name can also be among another's arguments.
  return found.sort((a, b) => a.invocation.at - b.invocation.at)[0];
}

function launchedRunnerOf(command: Command): Start | undefined {
  if (!canWrap(command) || isAround(command)) return undefined;
  const launcher = launcherIn(command.words, command.read);
  const runner = RUNNERS.find(({ name }) => name === launcher?.name);
  return launcher && runner && { runner, invocation: launcher.invocation };
}

function namesRunner(command: Command): boolean {
  const other = otherRunnerOf(command);
  return Boolean(namedRunnerOf(command) || handoverIn(command) || (other && !drivesBrowser(other)));
}

/** It is in a script that npm runs before or after another. */
export function isAround({ origin }: Command): boolean {
  return /^(pre|post)/.test(origin);
}

/**
 * A step that sets tests up can look like a launcher, so only the last such command is taken for one, and only in a script
 * that starts no runner by name.
 */
function startsIn({ commands }: Script): Map<Command | undefined, Start | undefined> {
  if (commands.some(namesRunner)) return new Map(commands.map((command) => [command, namedRunnerOf(command)]));
  const launcher = commands.findLast(launchedRunnerOf);
  return new Map([[launcher, launcher && launchedRunnerOf(launcher)]]);
}

const starts = new WeakMap<Script, ReturnType<typeof startsIn>>();

/** The runner that one of a script's commands starts, behind whatever wrappers. */
export function runnerOf(command: Command, script: Script): Start | undefined {
  return starts.getOrInsertComputed(script, startsIn).get(command);
}

export function sourcesOf(files: Files, dir: string): Sources {
  const { scripts } = readManifest(files, dir);
  return {
    scripts: typeof scripts === "object" && scripts ? scripts : {},
    read: (path) => files.text(posix.join(dir, path)),
  };
}

/** What `"suites"` says of a package's script: whether it is run, or nothing if it is not named. */
export function choiceFor(suites: Config["suites"], dir: string, name: string): boolean | undefined {
  return suites?.[`${dir}#${name}`] ?? suites?.[name];
}

/** All the tests that it runs are Playwright's or Cypress's. */
export function isForBrowser({ script }: TestScript): boolean {
  const runs = script.commands.filter((each) => runnerOf(each, script) || otherRunnerOf(each) || handoverIn(each));
  return runs.length > 0 && runs.every((each) => drivesBrowser(otherRunnerOf(each)));
}

/** Reads each script once, so that the suites of both languages share it. */
export class TestScripts {
  readonly byPackage = new Map<string, PackageScripts>();
  readonly #files: Files;
  readonly #choices: Choices;

  constructor(files: Files, choices: Choices) {
    this.#files = files;
    this.#choices = choices;
  }

  of(dir: string): PackageScripts {
    return this.byPackage.getOrInsertComputed(dir, () => this.#find(dir));
  }

  #read(dir: string, scriptName: string, outer?: Outer, more?: string): TestScript {
    const sources = sourcesOf(this.#files, dir);
    const script = new Script(lifecycleOf(scriptName, sources, more), sources);
    return { dir, script, scriptName, evidence: `the ${scriptName} script`, outer };
  }

  #mainScriptOf(dir: string): TestScript | undefined {
    const { root, command } = this.#choices;
    const sources = sourcesOf(this.#files, dir);
    if (dir === root && command)
      return { dir, script: new Script([{ text: command }], sources), evidence: "the configuration" };
    const candidates = DEFAULT_SCRIPTS.filter(
      (name) => typeof sources.scripts[name] === "string" && !/no test specified/.test(sources.scripts[name]),
    ).map((name) => this.#read(dir, name));
    return candidates.find((each) => !isForBrowser(each)) ?? candidates[0];
  }

  readonly #handovers = once(() => {
    const { usual, named } = this.of(this.#choices.root);
    return [...usual, ...named].flatMap((from) =>
      from.script.commands.flatMap((command) => {
        const handover = handoverIn(command);
        if (!handover) return [];
        const wrappers = command.spelled.slice(0, handover.at).filter((word) => !/^(npx|bunx)$/.test(word));
        const isMember = workspaceMatcher(this.#files, posix.join(from.dir, command.dir));
        return [{ ...handover, isUsual: usual.includes(from), isMember, outer: { ...from, command, wrappers } }];
      }),
    );
  });

  #find(dir: string): PackageScripts {
    const { root, suites } = this.#choices;
    const { scripts } = sourcesOf(this.#files, dir);
    const isPackage = dir !== root && this.#files.has(posix.join(dir, "package.json"));
    const handovers = (isPackage ? this.#handovers() : []).filter((each) => each.isToFolder || each.isMember(dir));
    const name = String(readManifest(this.#files, dir).name ?? "");
    const admitting = handovers.filter((each) => each.admits(posix.relative(`/${root}`, `/${dir}`), name));
    const startedBy = (isUsual: boolean): TestScript[] =>
      admitting
        .filter((each) => each.isUsual === isUsual)
        .flatMap(({ scriptNames, outer, more }) =>
          scriptNames.filter((each) => Object.hasOwn(scripts, each)).map((each) => this.#read(dir, each, outer, more)),
        );

    const started = startedBy(true);
    const outer = admitting.find(({ isUsual, needsNoScript }) => isUsual && needsNoScript)?.outer;
    const main = started.length > 0 ? undefined : this.#mainScriptOf(dir);
    const own = main ? [main] : started;
    const scriptName = own[0]?.scriptName ?? "test";
    const isOff = (each: TestScript): boolean => choiceFor(suites, dir, each.scriptName ?? "") === false;
    const isPassedOver =
      started.length === 0 &&
      !outer &&
      handovers.some(({ isUsual, isToFolder }) => isUsual && !isToFolder) &&
      !choiceFor(suites, dir, scriptName);
    const usual = isPassedOver ? [] : own.filter((each) => !isOff(each));
    const isConfiguredOff = own.some(isOff) || (isPassedOver && choiceFor(suites, dir, scriptName) === false);
    const by = isConfiguredOff ? "configuration" : isPassedOver ? "root" : undefined;

    const isCalled = (script: string): boolean =>
      usual.some((each) => each.scriptName === script || each.script.commands.some(({ origin }) => origin === script));
    const handed = startedBy(false).filter((each) => !isOff(each));
    const named = Object.keys(scripts)
      .filter((script) => !isCalled(script))
      .flatMap(
        (script) =>
          handed.find((each) => each.scriptName === script) ??
          (choiceFor(suites, dir, script) ? this.#read(dir, script) : []),
      );
    return { usual, named, outer, leftOut: by && { by, scriptName, outer: own.find(isOff)?.outer } };
  }
}
