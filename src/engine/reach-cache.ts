// A test file that ran none of some code will run none of it again, for as long as all that it did run is unchanged.
import type { Project } from "../project/project.ts";
import type { Cache } from "./cache.ts";
import { type Coverage, type PlainRun, passingTests } from "./coverage.ts";
import { type Fingerprints, hashCode } from "./fingerprints.ts";
import { Instrumenter, type Source } from "./instrument.ts";

/** What the test files of one command ran. */
interface Footprints {
  readonly setting: string;
  /** For each instrumented file, its content's id and the hashes of its code. */
  readonly traced: Readonly<Record<string, { readonly oid: string; readonly code: readonly string[] }>>;
  /** `ran` has positions in all those hashes, taken as one list. */
  readonly files: readonly { readonly file: string; readonly oid: string; readonly ran: readonly number[] }[];
}

const NAME = "reach";
const KEPT = 4;

const isSteady = (plainRun: PlainRun): boolean =>
  passingTests(plainRun).length > 0 && plainRun.unreliable.size === 0 && !plainRun.outsideFailure;

/** Knows which test files need not run, since they reach none of the code in question. */
export class ReachCache {
  readonly #cache: Cache;
  readonly #project: Project;
  readonly #sources: ReadonlyMap<string, Source>;
  readonly #fingerprints: Fingerprints;
  readonly #kept: Footprints[];

  constructor(cache: Cache, project: Project, sources: ReadonlyMap<string, Source>, fingerprints: Fingerprints) {
    this.#cache = cache;
    this.#project = project;
    this.#sources = sources;
    this.#fingerprints = fingerprints;
    this.#kept = cache
      .read<Footprints>(NAME)
      .filter(({ traced, setting }) => setting === fingerprints.settingBeside(new Set(Object.keys(traced))));
  }

  #oidOf(path: string): string {
    return this.#project.files.tree.get(path)?.oid ?? "";
  }

  /** The hashes that these files have now. */
  async #codeOf(paths: readonly string[]): Promise<Set<string>> {
    const others = paths.filter((path) => !this.#sources.has(path) && this.#project.files.has(path));
    const { sources } = await new Instrumenter(this.#project).addSources(others, () => true);
    const own = paths.flatMap((path) => this.#sources.get(path) ?? []);
    return new Set([own, sources.values()].flatMap((each) => [...hashCode(each).values()]));
  }

  /** The test files that are known to reach none of these sites. */
  async filesThatMiss(sites: readonly number[]): Promise<Set<string>> {
    const { code } = this.#fingerprints;
    const wanted = new Set(sites.map((site) => code.get(site)));
    const missing = new Set<string>();
    for (const { traced, files } of this.#kept) {
      if (this.#sources.keys().some((path) => !Object.hasOwn(traced, path))) continue;
      const entries = Object.entries(traced);
      const edited = new Set(entries.filter(([path, { oid }]) => oid !== this.#oidOf(path)).map(([path]) => path));
      const present = await this.#codeOf([...edited]);
      const matters = entries.flatMap(([path, each]) =>
        each.code.map((hash) => wanted.has(hash) || (edited.has(path) && !present.has(hash))),
      );
      for (const { file, oid, ran } of files)
        if (oid === this.#oidOf(file) && !ran.some((position) => matters[position])) missing.add(file);
    }
    return missing;
  }

  store(coverage: Coverage): void {
    const { code } = this.#fingerprints;
    const traced: Footprints["traced"] = Object.fromEntries(
      this.#sources.values().map(({ path, loadSite, mutants }) => {
        const hashes = [loadSite, ...mutants.map(({ site }) => site)].map((site) => code.get(site) as string);
        return [path, { oid: this.#oidOf(path), code: [...new Set(hashes)] }];
      }),
    );
    const hashes = Object.values(traced).flatMap((each) => each.code);
    const positions = new Map<string | undefined, number>(hashes.map((hash, i) => [hash, i]));
    const files = [...coverage.plainRuns.values()].filter(isSteady).map(({ file, shared, outcomes }) => {
      const sites = new Set([...coverage.startup, ...[shared, ...outcomes].flatMap(({ hits }) => hits)]);
      const ran = new Set([...sites].flatMap((site) => positions.get(code.get(site)) ?? []));
      return { file, oid: this.#oidOf(file), ran: [...ran] };
    });
    if (files.length === 0) return;
    // A run of the whole project tells the most, and should outlast many small ones.
    const size = (each: Footprints): number => each.files.length * Object.keys(each.traced).length;
    const largest = this.#kept.toSorted((a, b) => size(a) - size(b)).slice(-1);
    const latest = { setting: this.#fingerprints.setting, traced, files };
    this.#cache.replace(NAME, [...new Set([...largest, ...this.#kept.slice(2 - KEPT), latest])]);
  }
}
