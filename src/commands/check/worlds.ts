import type { Comparison } from "../../change/comparison.ts";
import { Coverage } from "../../engine/coverage.ts";
import type { Engine } from "../../engine/engine.ts";
import { Instrumenter, type ParsedSources } from "../../engine/instrument.ts";
import { World } from "../../engine/world.ts";
import { withPathsFrom } from "../../git/tree.ts";
import { languageNameOf, languageOf } from "../../languages/index.ts";
import { UnreadableFile } from "../../languages/text.ts";
import type { Project } from "../../project/project.ts";
import { type ParsedTests, parseTests } from "../../project/written-tests.ts";
import { once } from "../../support/collections.ts";
import type { WorldName } from "../../verdicts/check/evidence.ts";
import { requireUnloaded } from "../unparsed.ts";

/** A world, with what its site numbers stand for and what has been run in it. */
export interface OpenWorld {
  readonly instrumenter: Instrumenter;
  readonly coverage: Coverage;
  /** The test files whose bodies report that they ran. */
  readonly tests: ParsedTests;
  readonly hasOldSource: boolean;
}

const emptied = (path: string, text = ""): string =>
  path.endsWith(".json") ? (/^\s*\[/.test(text) ? "[]" : "{}") : "";

/** The worlds of a change: see `WorldName`. Each is made when it is first asked for. */
export class Worlds {
  readonly #engine: Engine;
  readonly #comparison: Comparison;
  readonly #needsAllMutants: boolean;
  readonly #made = new Map<string, Promise<OpenWorld>>();
  readonly #parsed: ParsedSources = new Map();
  #unloaded: Promise<void> | undefined;

  /** Without `needsAllMutants`, the change has mutants in its changed files only, which is quicker to make. */
  constructor(engine: Engine, comparison: Comparison, needsAllMutants: boolean) {
    this.#engine = engine;
    this.#comparison = comparison;
    this.#needsAllMutants = needsAllMutants;
  }

  /** With `isPlain`, nothing in it is instrumented. */
  get(name: WorldName, isPlain = false): Promise<OpenWorld> {
    const make: Record<WorldName, () => Promise<OpenWorld>> = {
      change: () =>
        this.#needsAllMutants ? this.withAllMutants() : this.#change(this.#changedIn(this.#comparison.after)),
      base: () => this.#base(isPlain),
      "put-back": () => this.#putBack(isPlain),
      "no-data": () => this.#noData(isPlain),
      "old-tests": () => this.#oldTests(isPlain),
      original: () => this.#original(),
    };
    return this.#made.getOrInsertComputed(`${name} ${isPlain}`, make[name]);
  }

  /** The change, with mutants in all its source. */
  readonly withAllMutants = once((): Promise<OpenWorld> => this.#change(this.#comparison.after.sources()));

  /** The change, in which each assertion of the changed test files and of their helpers can be given another value. */
  readonly withAssertionSites = once(async (): Promise<OpenWorld> => {
    const { after, newTests, testGraph } = this.#comparison;
    const graph = await testGraph();
    const isHelper = (path: string): boolean =>
      Boolean(languageNameOf(path)) &&
      /^(test|support)$/.test(after.roleOf(path)) &&
      [...graph.usersOf([path], "imports")].some((user) => newTests.has(user));
    const instrumenter = new Instrumenter(after);
    const tests = await parseTests(after, [...after.files.tree.keys()].filter(isHelper));
    for (const { file, facts } of tests.values())
      instrumenter.addTests(file, facts, (await languageOf(file.path)).checkedValues(file));
    return { ...this.#open(instrumenter, new Map()), tests };
  });

  #changedIn({ files }: Project): string[] {
    return this.#comparison.codePaths.filter((path) => files.has(path));
  }

  #open(instrumenter: Instrumenter, tests: ParsedTests, { hasOldSource = false, hasOldTests = false } = {}): OpenWorld {
    for (const { file, facts } of tests.values()) instrumenter.addTests(file, facts);
    return {
      instrumenter,
      tests,
      hasOldSource,
      coverage: new Coverage(new World(this.#engine, { ...instrumenter.content(), hasOldTests })),
    };
  }

  #instrument(project: Project, paths: readonly string[]): Promise<Instrumenter> {
    const options = { branching: this.#comparison.codePaths, parsed: this.#parsed, hasWatches: this.#needsAllMutants };
    return new Instrumenter(project, options).addSources(paths, () => true);
  }

  async #change(paths: readonly string[]): Promise<OpenWorld> {
    const { after, codePaths, edited, newTests } = this.#comparison;
    const instrumenter = await this.#instrument(after, paths);
    const unparsed = [...instrumenter.unparsed].filter(
      ([path]) => codePaths.includes(path) && after.roleOf(path) === "source",
    );
    this.#unloaded ??= requireUnloaded(this.#engine, unparsed, edited);
    await this.#unloaded;
    return this.#open(instrumenter, newTests);
  }

  /** Gives a world what only `other` has, so that tests written for `other` still load. */
  async #addPlaceholders(instrumenter: Instrumenter, own: Project, other: Project): Promise<void> {
    const { code, dataPaths, before } = this.#comparison;
    const followsMoves = other === before;
    for (const path of this.#changedIn(other)) {
      const [language, to] = [await languageOf(path), followsMoves && code.movedFiles.get(path)];
      try {
        const has = own.files.has(path) ? own.files.code(path) : undefined;
        const text = to
          ? language.forward(path, own.files.code(to))
          : language.placeholders(has, other.files.code(path), followsMoves ? code.destinationsFor(path) : undefined);
        instrumenter.append(path, text);
      } catch (error) {
        if (!(error instanceof UnreadableFile)) throw error;
      }
    }
    for (const path of dataPaths.filter(
      (each) => each.endsWith(".json") && other.files.has(each) && !own.files.has(each),
    ))
      instrumenter.replace(path, emptied(path, other.files.text(path)));
  }

  async #base(isPlain: boolean): Promise<OpenWorld> {
    const { change, after, sourceSide, newTests } = this.#comparison;
    const project = after.at(withPathsFrom(change.head, change.base, sourceSide));
    const instrumenter = await this.#instrument(project, isPlain ? [] : this.#changedIn(project));
    await this.#addPlaceholders(instrumenter, project, after);
    return this.#open(instrumenter, isPlain ? new Map() : newTests, { hasOldSource: true });
  }

  async #putBack(isPlain: boolean): Promise<OpenWorld> {
    const { change, before, after, code, dataPaths, newTests } = this.#comparison;
    const instrumenter = new Instrumenter(
      after.at(
        withPathsFrom(
          change.head,
          change.base,
          dataPaths.filter((path) => before.files.has(path)),
        ),
      ),
    );
    for (const path of this.#changedIn(after)) {
      const edits = code.editsToPutBack(path);
      if (edits.length === 0) continue;
      let { text } = after.files.code(path);
      for (const edit of edits) text = text.slice(0, edit.start) + edit.text + text.slice(edit.end);
      instrumenter.replace(path, text);
      // The old lines may not fit their new place. The runner then fails to load the file, as it should.
      if (!isPlain)
        await instrumenter
          .addSource({ path, text })
          .catch((error) => error instanceof UnreadableFile || Promise.reject(error));
    }
    return this.#open(instrumenter, isPlain ? new Map() : newTests);
  }

  async #noData(isPlain: boolean): Promise<OpenWorld> {
    const { change, after, dataPaths, newTests } = this.#comparison;
    const instrumenter = new Instrumenter(after.at(change.head));
    for (const path of dataPaths.filter((each) => after.files.has(each)))
      instrumenter.replace(path, emptied(path, after.files.text(path)));
    return this.#open(instrumenter, isPlain ? new Map() : newTests);
  }

  /** Its source has the change's mutants, under the same site numbers. */
  async #oldTests(isPlain: boolean): Promise<OpenWorld> {
    const { change, before, after, testSide, oldTests } = this.#comparison;
    const project = after.at(withPathsFrom(change.head, change.base, testSide));
    const instrumenter = isPlain
      ? new Instrumenter(project)
      : (await this.get("change")).instrumenter.forTestsOf(project);
    await this.#addPlaceholders(instrumenter, project, before);
    return this.#open(instrumenter, isPlain ? new Map() : oldTests, { hasOldTests: true });
  }

  async #original(): Promise<OpenWorld> {
    const { before, oldTests } = this.#comparison;
    return this.#open(await this.#instrument(before, before.sources()), oldTests, {
      hasOldSource: true,
      hasOldTests: true,
    });
  }
}
