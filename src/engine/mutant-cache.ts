import { digest } from "../support/hash.ts";
import type { Cache } from "./cache.ts";
import type { Coverage, PlainRun } from "./coverage.ts";
import type { Fingerprints } from "./fingerprints.ts";
import type { Mutant, Source } from "./instrument.ts";
import { type Basis, type Goal, type MutantResult, testsOf } from "./mutant-tester.ts";

interface CacheEntry {
  readonly id: string;
  readonly kills: MutantResult["kills"];
  readonly decisive: Basis["decisive"];
  /** Covers the tests that the answer rests on, and all the code that they run with no mutant on. */
  readonly key: string;
  /** The code that they run only under the mutant. */
  readonly extraCode: readonly string[];
}

const KEPT_VERSIONS = 3;

/** Keeps a mutant's result for as long as nothing that ran in it has changed. */
export class MutantCache {
  readonly #cache: Cache;
  readonly #coverage: Coverage;
  readonly #goal: Goal;
  readonly #code: ReadonlyMap<number, string>;
  readonly #present: Set<string>;
  readonly #setting: string;
  readonly #entries = new Map<Source, Map<string, CacheEntry[]>>();
  readonly #footprints = new Map<string, { code: Set<string>; key: string }>();

  constructor(cache: Cache, coverage: Coverage, goal: Goal, { code, setting }: Fingerprints) {
    this.#cache = cache;
    this.#coverage = coverage;
    this.#goal = goal;
    this.#code = code;
    this.#present = new Set(this.#code.values());
    this.#setting = setting;
  }

  #footprintOf(
    { file, shared, outcomes, unreliable }: PlainRun,
    tests: readonly number[] | undefined,
  ): { code: Set<string>; key: string } {
    return this.#footprints.getOrInsertComputed(`${file} ${tests}`, () => {
      const ran = tests ? tests.flatMap((index) => outcomes[index] ?? []) : outcomes;
      const sites = [{ hits: [...this.#coverage.startup] }, shared, ...ran].flatMap(({ hits }) => hits);
      const code = new Set(sites.flatMap((site) => this.#code.get(site) ?? []));
      const { oid } = this.#coverage.world.content.project.files.tree.get(file) ?? {};
      return {
        code,
        key: digest(
          file,
          oid,
          [...code].sort(),
          ran.map(({ name, status, index }) => [name, status, unreliable.has(index)]),
        ),
      };
    });
  }

  #footprintsFor(mutant: Mutant, decisive: Basis["decisive"]): { code: Set<string>; key: string }[] {
    if (!decisive)
      return this.#coverage.reach(mutant.site).map(({ plainRun }) => this.#footprintOf(plainRun, undefined));
    const plainRun = this.#coverage.plainRuns.get(decisive.file);
    return plainRun ? [this.#footprintOf(plainRun, decisive.tests)] : [];
  }

  #keyOf(mutant: Mutant, decisive: Basis["decisive"]): string {
    return digest(
      this.#setting,
      this.#code.get(mutant.site),
      this.#footprintsFor(mutant, decisive)
        .map(({ key }) => key)
        .sort(),
    );
  }

  #listOf({ path }: Source): string {
    return `mutants ${this.#goal} ${path}`;
  }

  lookUp(mutant: Mutant): MutantResult | undefined {
    const byId = this.#entries.getOrInsertComputed(mutant.source, () => {
      const all = this.#cache.read<CacheEntry>(this.#listOf(mutant.source));
      const grouped = Map.groupBy(all, ({ id }) => id);
      const recent = mutant.source.mutants.flatMap(({ id }) => grouped.get(id)?.slice(-KEPT_VERSIONS) ?? []);
      if (all.length > 1.5 * recent.length) this.#cache.replace(this.#listOf(mutant.source), recent);
      return grouped;
    });
    const found = byId
      .get(mutant.id)
      ?.findLast(
        ({ key, decisive, extraCode }) =>
          key === this.#keyOf(mutant, decisive) && extraCode.every((hash) => this.#present.has(hash)),
      );
    return (
      found && {
        kills: found.kills,
        reachedBy: found.kills.length > 0 ? [] : testsOf(this.#coverage.reach(mutant.site)),
      }
    );
  }

  store(mutant: Mutant, { kills, reachedBy }: MutantResult, { decisive, sites }: Basis): void {
    // Where a process was lost, so was the record of what ran in it.
    if (!sites.has(mutant.site) || kills.length + reachedBy.length === 0) return;
    const usual = this.#footprintsFor(mutant, decisive);
    const ran = new Set([...sites].flatMap((site) => this.#code.get(site) ?? []));
    const extraCode = [...ran].filter((hash) => !usual.some(({ code }) => code.has(hash)));
    const telling = [
      kills.find(({ failure }) => failure.cause === "assertion" && this.#goal === "assertion") ?? kills[0] ?? [],
    ].flat();
    const entry: CacheEntry = {
      id: mutant.id,
      kills: telling,
      decisive,
      key: this.#keyOf(mutant, decisive),
      extraCode,
    };
    this.#cache.append(this.#listOf(mutant.source), [entry]);
  }
}
