// Code at the top of a module runs for every test that loads it, and few of those use what it makes. A mutant there is
// tried by itself on the tests that may. It meets the others when survivors are confirmed, many at a time.
import { languageOf } from "../languages/index.ts";
import type { Unit } from "../languages/language.ts";
import { holds } from "../languages/text.ts";
import { once, sum } from "../support/collections.ts";
import { type Coverage, filterReach, type PlainRun, passingTests, type Reach } from "./coverage.ts";
import type { Mutant, Source } from "./instrument.ts";

/** With fewer tests to spare than this, a mutant is tried on all. */
const MANY_TESTS = 50;

const wordsIn = (text: string): Set<string> => new Set(text.match(/[\p{L}\p{N}_$]+/gu));
const countOf = (reach: readonly Reach[]): number => sum(reach, ({ tests }) => tests.length);

/** Finds the tests that run a function which names a value, or whose file does. */
export class Readers {
  readonly #coverage: Coverage;
  readonly #sources: readonly Source[];
  readonly #units: ReadonlyMap<Source, readonly Unit[]>;
  readonly #wordsOfFiles = new Map<PlainRun, Set<string>>();
  readonly #found = new Map<Unit, Map<PlainRun, Set<number>>>();

  private constructor(coverage: Coverage, sources: readonly Source[], units: ReadonlyMap<Source, readonly Unit[]>) {
    this.#coverage = coverage;
    this.#sources = sources;
    this.#units = units;
  }

  static async of(coverage: Coverage, sources: readonly Source[], mutants: readonly Mutant[]): Promise<Readers> {
    const units = new Map<Source, readonly Unit[]>();
    for (const { source, site, mutation } of mutants)
      if (!mutation.within && !units.has(source) && countOf(coverage.reach(site)) > MANY_TESTS)
        units.set(source, (await languageOf(source.path)).outline(source).units);
    return new Readers(coverage, sources, units);
  }

  /** For each word, the sites that begin the functions which have it. */
  readonly #functionsByWord = once(() => {
    const sites = new Map<string, number[]>();
    for (const { text, mutants } of this.#sources)
      for (const { site, mutation } of mutants.filter((each) => each.mutation.empties))
        for (const word of wordsIn(text.slice(mutation.start, mutation.end))) sites.getOrInsert(word, []).push(site);
    return sites;
  });

  /** What the unit declares, and what other statements of its file make from that. */
  #namesFrom(unit: Unit, source: Source): Set<string> {
    const names = new Set(unit.declares);
    for (const { name, start, end, declares } of this.#units.get(source) ?? [])
      if (name === undefined && !wordsIn(source.text.slice(start, end)).isDisjointFrom(names))
        for (const each of declares) names.add(each);
    return names;
  }

  #readersOf(unit: Unit, source: Source): Map<PlainRun, Set<number>> {
    const { world, plainRuns } = this.#coverage;
    const names = this.#namesFrom(unit, source);
    // A statement that declares nothing may set up any function of its file.
    const inside = source.mutants.filter(
      ({ mutation }) => mutation.empties && (names.size === 0 || holds(unit, mutation)),
    );
    const naming = [...names].flatMap((name) => this.#functionsByWord().get(name) ?? []);
    const readers = new Map<PlainRun, Set<number>>();
    for (const plainRun of plainRuns.values()) {
      const read = (): Set<string> => wordsIn(world.content.project.files.text(plainRun.file) ?? "");
      const isNamed = !this.#wordsOfFiles.getOrInsertComputed(plainRun, read).isDisjointFrom(names);
      readers.set(plainRun, new Set(isNamed ? plainRun.outcomes.keys() : []));
    }
    for (const site of new Set([...inside.map((each) => each.site), ...naming]))
      for (const { plainRun, tests } of this.#coverage.directReach(site))
        for (const index of tests) readers.get(plainRun)?.add(index);
    return readers;
  }

  /** Those of `all` to try the mutant on by itself. The first file is the likeliest, and is kept whole. */
  narrow({ source, mutation }: Mutant, all: readonly Reach[]): readonly Reach[] {
    const unit = mutation.within ? undefined : this.#units.get(source)?.findLast((each) => holds(each, mutation));
    // A function without a name runs when it is called, and its reach is known.
    if (!unit || all.some(({ plainRun, tests }) => tests.length < passingTests(plainRun).length)) return all;
    const readers = this.#found.getOrInsertComputed(unit, () => this.#readersOf(unit, source));
    const near = filterReach(
      all,
      (plainRun, index) => plainRun === all[0]?.plainRun || Boolean(readers.get(plainRun)?.has(index)),
    );
    return countOf(all) - countOf(near) > MANY_TESTS ? near : all;
  }
}
