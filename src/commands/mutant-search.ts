// Gets each mutant a result, from as few test files as will do.

import { uninstrumentedOnlyFor } from "../engine/by-hand.ts";
import type { Coverage } from "../engine/coverage.ts";
import { Fingerprints } from "../engine/fingerprints.ts";
import type { Mutant, Source } from "../engine/instrument.ts";
import { MutantCache } from "../engine/mutant-cache.ts";
import { type Goal, type MutantResult, meetsGoal } from "../engine/mutant-tester.ts";
import { ReachCache } from "../engine/reach-cache.ts";
import { Readers } from "../engine/readers.ts";
import { type Batches, filterBatches, testMutants } from "../engine/test-mutants.ts";
import { ImportGraph } from "../project/imports.ts";
import type { Suite } from "../project/suite.ts";
import { without } from "../support/collections.ts";
import { requirePassingTest } from "./failing-tests.ts";
import type { Session } from "./session.ts";

interface Ground {
  readonly coverage: Coverage;
  readonly sources: ReadonlyMap<string, Source>;
  readonly goal: Goal;
  readonly suites: readonly Suite[];
  /** All their test files. */
  readonly files: readonly string[];
}

interface Unproven {
  readonly result: MutantResult;
  readonly fileCount: number;
}

export class MutantSearch {
  readonly #session: Session;
  readonly #ground: Ground;
  readonly #results: Map<Mutant, MutantResult>;
  #fingerprints: Fingerprints | undefined;

  /** Each result goes into `results` as soon as it is final, since time may run out. */
  constructor(session: Session, ground: Ground, results: Map<Mutant, MutantResult>) {
    this.#session = session;
    this.#ground = ground;
    this.#results = results;
  }

  #isAside({ path }: Source): boolean {
    return this.#session.project.roleOf(path) === "aside";
  }

  /** Tests the mutants on the files that have been covered. */
  async #test(batches: Batches, keep: (mutant: Mutant, result: MutantResult) => void): Promise<void> {
    const { cache, engine } = this.#session;
    const { coverage, goal, sources } = this.#ground;
    const mutantCache = cache && this.#fingerprints && new MutantCache(cache, coverage, goal, this.#fingerprints);
    const open = filterBatches(batches, (mutant) => {
      if (this.#isAside(mutant.source) && coverage.reach(mutant.source.loadSite).length === 0) return false;
      const known = mutantCache?.lookUp(mutant);
      if (known) keep(mutant, known);
      return !known;
    });
    const total = open.flat().length;
    let done = 0;
    const readers = await Readers.of(coverage, [...sources.values()], open.flat());
    const options = { goal, trace: Boolean(mutantCache), narrow: readers.narrow.bind(readers) };
    await testMutants(coverage, open, options, (mutant, result, basis) => {
      keep(mutant, result);
      if (basis) mutantCache?.store(mutant, result, basis);
      engine.options.onProgress?.(goal === "assertion" ? "Emptying functions" : "Running mutants", ++done, total);
    });
  }

  /** Those of the test files that import some of the mutated source, directly or not. */
  async #importers(files: readonly string[], mutants: readonly Mutant[]): Promise<string[]> {
    const { project } = this.#session;
    const paths = new Set(mutants.map(({ source }) => source.path));
    if (files.length < 2 || paths.size > project.sources().length / 2) return [...files];
    const users = (await ImportGraph.of(project)).usersOf([...paths], "imports");
    return files.filter((file) => users.has(file));
  }

  /** Changes when a test file is covered that has a say in the mutant's result. */
  #filesFor(mutant: Mutant): number {
    const { coverage } = this.#ground;
    return coverage.reach(mutant.site).length + uninstrumentedOnlyFor(coverage, mutant).length;
  }

  /** Settles what the importers alone can: kills. Gives the other results, each with its count of files. */
  async #testOnImporters(batches: Batches, files: readonly string[]): Promise<Map<Mutant, Unproven>> {
    const { coverage, goal } = this.#ground;
    const unproven = new Map<Mutant, Unproven>();
    const importers = await this.#importers(files, batches.flat());
    if (importers.length === files.length) return unproven;
    await coverage.cover(importers);
    await this.#test(batches, (mutant, result) => {
      if (meetsGoal(goal, result.kills)) this.#results.set(mutant, result);
      else unproven.set(mutant, { result, fileCount: this.#filesFor(mutant) });
    });
    return unproven;
  }

  /** Imports tell where a killer is likely, and not that no other file has one. So those run too, if a mutant is left. */
  async #search(batches: Batches, files: readonly string[]): Promise<void> {
    const { coverage } = this.#ground;
    const left = (): Batches => filterBatches(batches, (mutant) => !this.#results.has(mutant));
    const unproven = await this.#testOnImporters(batches, files);
    if (left().length === 0) return;
    await coverage.cover(files);
    // The files that the cache has spared are known to pass.
    if (files.length === this.#ground.files.length) requirePassingTest(coverage);
    for (const [mutant, { result, fileCount }] of unproven)
      if (fileCount === this.#filesFor(mutant)) this.#results.set(mutant, result);
    await this.#test(left(), (mutant, result) => this.#results.set(mutant, result));
  }

  async run(batches: Batches): Promise<void> {
    const { cache, project } = this.#session;
    const { coverage, sources, files, suites } = this.#ground;
    this.#fingerprints = cache && (await Fingerprints.of(project, sources, files, this.#session.surroundings(suites)));
    const reachCache = cache && this.#fingerprints && new ReachCache(cache, project, sources, this.#fingerprints);
    const sites = batches
      .flat()
      .flatMap(({ site, source }) => (this.#isAside(source) ? [site, source.loadSite] : site));
    const needed = without(files, [...((await reachCache?.filesThatMiss(sites)) ?? [])]);
    try {
      await this.#search(batches, needed);
    } finally {
      reachCache?.store(coverage);
    }
  }
}
