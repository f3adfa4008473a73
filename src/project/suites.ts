import { type LanguageName, languageNameOf } from "../languages/index.ts";
import { RUNNERS } from "../runners/index.ts";
import type { Runner } from "../runners/runner.ts";
import { lifecycleOf } from "../scripts/calls.ts";
import { handoverIn } from "../scripts/handover.ts";
import { elsewhereOf, isChecker, otherRunnerOf } from "../scripts/programs.ts";
import { Script } from "../scripts/script.ts";
import { folderOf, isInside } from "../support/paths.ts";
import type { Files } from "./files.ts";
import { type Guess, guessRunner } from "./guess-runner.ts";
import { pythonTask } from "./python-task.ts";
import { isAside, looksLikeTest } from "./roles.ts";
import type { Suite, TestScript } from "./suite.ts";
import { commandsOf, type TestCommand } from "./test-commands.ts";
import {
  type Choices,
  isAround,
  isForBrowser,
  type LeftOut,
  runnerOf,
  sourcesOf,
  TestScripts,
} from "./test-scripts.ts";

const MARKERS: Record<LanguageName, RegExp> = {
  javascript: /(^|\/)package\.json$/,
  python: /(^|\/)(pyproject\.toml|setup\.py|setup\.cfg|\.?pytest\.(ini|toml)|tox\.ini)$/,
};

/** Finds the suites of one language, package by package. */
class SuiteFinder {
  /** Also those of packages that have no test files of their own. */
  readonly all: Suite[] = [];
  readonly #files: Files;
  readonly #choices: Choices;
  readonly #scripts: TestScripts;
  readonly #language: LanguageName;
  readonly #runners: Runner[];
  readonly #fallback: Runner;

  constructor(files: Files, choices: Choices, scripts: TestScripts, fallback: Runner) {
    this.#files = files;
    this.#choices = choices;
    this.#scripts = scripts;
    this.#language = fallback.language;
    this.#fallback = fallback;
    this.#runners = choices.runner ? [fallback] : RUNNERS.filter(({ language }) => language === fallback.language);
  }

  readonly #suitesOf = (from: TestScript): Suite[] =>
    from.script.commands.flatMap((command) => {
      const found = runnerOf(command, from.script);
      if (!found || !this.#runners.includes(found.runner)) return [];
      const elsewhere = elsewhereOf({ ...command, words: command.words.slice(0, found.invocation.at) });
      const how = elsewhere
        ? `through ${elsewhere}`
        : command.isEntangled && "in a loop, in a function or under a trap";
      const unserved = how
        ? `The test command starts ${found.runner.name} ${how}, where redproof cannot follow.`
        : undefined;
      return [{ ...from, ...found, command, unserved }];
    });

  #fromText(dir: string, text: string, evidence: string): Suite[] {
    return this.#suitesOf({ dir, evidence, script: new Script([{ text }], { scripts: {}, read: () => undefined }) });
  }

  #bare(dir: string, { runner, evidence }: Guess): Suite {
    const [suite] = this.#fromText(dir, runner.command, evidence) as [Suite];
    return { ...suite, isGuess: true, outer: this.#scripts.of(dir).outer };
  }

  /** There is no command that redproof could run, not even as it is. */
  #refused(dir: string, guess: Guess, unserved: string): Suite {
    return { ...this.#bare(dir, guess), unserved, script: new Script([], sourcesOf(this.#files, dir)) };
  }

  /** A test command in which no runner can be found is run as it is, or not at all. */
  #unserved(from: TestScript, guess: Guess): Suite | undefined {
    const steps = from.script.commands.filter((each) => !isChecker(each) && !isAround(each));
    const command = steps.find(otherRunnerOf) ?? steps.at(-1);
    if (!command || steps.some((each) => runnerOf(each, from.script) || handoverIn(each))) return undefined;
    const other = otherRunnerOf(command);
    const unserved = other
      ? `The test script runs ${other}, which redproof does not serve.`
      : `The test script runs "${command.text}", in which redproof finds no test runner.`;
    return { ...this.#bare(from.dir, guess), ...from, command, unserved, isGuess: false };
  }

  /** A runner must not be started bare if the package only ever starts it behind a wrapper or with variables. */
  #guessed(dir: string, guess: Guess): Suite {
    const sources = sourcesOf(this.#files, dir);
    const uses = Object.keys(sources.scripts)
      .map((scriptName) => ({ dir, scriptName, script: new Script(lifecycleOf(scriptName, sources), sources) }))
      .flatMap((each) => this.#suitesOf({ ...each, evidence: "" }))
      .filter(({ runner }) => runner === guess.runner);
    const isWrapped = ({ command, invocation }: Suite): boolean =>
      command.hasContext || command.assignments.length + invocation.wrappers.length > 0;
    if (uses.length === 0 || !uses.every(isWrapped)) return this.#bare(dir, guess);
    const name = JSON.stringify(uses[0]?.scriptName);
    return this.#refused(
      dir,
      guess,
      `There is no test script, and ${name} starts ${guess.runner.name} with a wrapper or variables that it may need. To run that script, add "suites": { ${name}: true } to .redproof/config.json.`,
    );
  }

  /** Whether the package's tests are meant not to run, so that no runner is guessed for them. */
  #isLeftOut(dir: string): boolean {
    const { leftOut, usual } = this.#scripts.of(dir);
    return this.#language === "javascript" && (Boolean(leftOut) || usual.some(isForBrowser));
  }

  /** With `isNeeded`, a folder that shows no sign of a runner gets the default one. */
  #detect(dir: string, isNested: boolean, isNeeded: boolean): Suite[] {
    const [files, { runner: chosen }] = [this.#files, this.#choices];
    const { usual, named, leftOut } = this.#scripts.of(dir);
    const [own, more] = [usual.flatMap(this.#suitesOf), named.flatMap(this.#suitesOf)];
    if (own.length > 0 || (leftOut && this.#language === "javascript")) return [...own, ...more];

    const guessed = guessRunner(files, dir, this.#runners, isNested);
    const guess = guessed ?? { runner: this.#fallback, evidence: chosen ? "your choice" : "the default" };
    const main = usual.find(
      (each) => !each.scriptName || (this.#language === "javascript" && !chosen && !isForBrowser(each)),
    );
    const unserved = main && this.#unserved(main, guess);
    if (unserved && (guessed || isNeeded || otherRunnerOf(unserved.command))) return [unserved, ...more];
    if (more.length > 0 || !(guessed || isNeeded)) return more;

    const task = this.#language === "python" ? pythonTask(files, dir) : undefined;
    if (!task) return [this.#guessed(dir, guess)];
    const fromTask = task.isReadable ? this.#fromText(dir, task.text, task.evidence) : [];
    const cannotRead = `${task.evidence} starts pytest with variables or a wrapper that redproof cannot read: ${task.text}`;
    return fromTask.length > 0 ? fromTask : [this.#refused(dir, guess, cannotRead)];
  }

  /** The suites of the packages that have test files. */
  find(): Suite[] {
    const { root, runner: chosen, command } = this.#choices;
    const paths = [...this.#files.tree.keys()].filter((path) => isInside(root, path));
    const isOwn = (path: string): boolean =>
      !isAside(path) && !/(^|\/)(node_modules|_*fixtures?_*|templates?)\//.test(path);
    const marked = paths.filter((path) => MARKERS[this.#language].test(path) && isOwn(path.slice(root.length)));
    const tests = paths.filter((path) => languageNameOf(path) === this.#language && looksLikeTest(path));
    const dirs = [...new Set([...(command ? [root] : []), ...marked.map(folderOf)])].sort(
      (a, b) => a.length - b.length,
    );
    const found = this.all;
    for (const dir of dirs) {
      const isNested = found.some((outer) => isInside(outer.dir, dir));
      found.push(...this.#detect(dir, isNested, !isNested && dir !== root && this.#language === "python"));
    }
    const packages = dirs.filter((dir) => found.some((suite) => suite.dir === dir) || this.#isLeftOut(dir));
    const packageOf = (path: string): string | undefined => packages.findLast((dir) => isInside(dir, path));
    const withTests = new Set(tests.map(packageOf));
    const isUnclaimed = tests.some((path) => packageOf(path) === undefined && isOwn(path));
    if (isUnclaimed || (chosen && found.length === 0)) found.unshift(...this.#detect(root, false, true));
    // Test files may be named in a way that only the runner's settings tell.
    const isAlone = packages.every((dir) => dir === root);
    return found.filter(({ dir }) => withTests.has(dir) || (dir === root && (isAlone || isUnclaimed)));
  }
}

/** A root whose runner has only the tests of inner packages to run gives those its wrappers and variables. */
function underRoot(suite: Suite, ofRoot: readonly Suite[]): Suite {
  const over = ofRoot.find(({ runner, isGuess, unserved }) => runner === suite.runner && !isGuess && !unserved);
  if (!over || suite.outer) return suite;
  const { command, invocation } = over;
  const wrappers = invocation.leanWrappers.map((word) => command.spelled[command.words.indexOf(word)] ?? word);
  return { ...suite, outer: { ...over, wrappers } };
}

export interface Tests {
  /** Every suite of every package that has tests, outer packages first. */
  readonly suites: Suite[];
  readonly commands: TestCommand[];
  /** By the package's folder. */
  readonly leftOut: ReadonlyMap<string, LeftOut>;
}

/** The suites of the packages that have test files, and `others`, of those that have none. */
function findSuites(files: Files, choices: Choices, scripts: TestScripts): { suites: Suite[]; others: Suite[] } {
  const finders = RUNNERS.filter(({ name, isDefault }) => (choices.runner ? name === choices.runner : isDefault)).map(
    (fallback) => new SuiteFinder(files, choices, scripts, fallback),
  );
  const withTests = finders.flatMap((finder) => finder.find());
  const others = finders.flatMap(({ all }) => all).filter((suite) => !withTests.includes(suite));
  const ofRoot = others.filter(({ dir }) => dir === choices.root);
  return { suites: withTests.map((suite) => underRoot(suite, ofRoot)), others };
}

export function findTests(files: Files, choices: Choices): Tests {
  const scripts = new TestScripts(files, choices);
  const { suites, others } = findSuites(files, choices, scripts);
  // A chosen runner picks the suites whose tests are judged. The project's test scripts stay whole.
  const unchosen = choices.runner
    ? findSuites(files, { ...choices, runner: undefined }, scripts).suites.filter(
        ({ scriptName, runner, unserved }) => scriptName && (unserved || runner.name !== choices.runner),
      )
    : [];
  return {
    suites,
    commands: commandsOf(scripts, [...unchosen, ...suites], others, choices.root),
    leftOut: new Map([...scripts.byPackage].flatMap(([dir, { leftOut }]) => (leftOut ? [[dir, leftOut]] : []))),
  };
}
