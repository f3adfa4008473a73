import { readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { OF_TOOLS } from "../snapshot/ignored.ts";

/** What runners and loaders keep for themselves, by its path. Vitest gives its folders random names of 21 characters. */
const OF_RUNNERS =
  /\/(node_modules|\.bun|\.babel.*)$|^tmp\/(jest(_\w+)?|pytest|tsx-\w+|(node|v8)-compile-cache.*|[\w-]{21})$/;

/** The names of what tests leave behind, by folder. Every copy of a world shares one. */
export type LeftoverFiles = Map<string, Set<string>>;

/** Finds and removes the files that tests leave in a copy. A later trial would take them for its own work. */
export class FileCleaner {
  readonly #base: string;
  readonly #leftoverFiles: LeftoverFiles;
  readonly #folders: () => Iterable<string>;
  readonly #seen = new Map<string, { changedMs: number; names: Set<string> }>();

  /** `folders` are the ones to watch, from `base`. */
  constructor(base: string, folders: () => Iterable<string>, leftoverFiles: LeftoverFiles) {
    this.#base = base;
    this.#folders = folders;
    this.#leftoverFiles = leftoverFiles;
  }

  #look(onNew: (folder: string, name: string) => void): void {
    for (const folder of this.#folders()) {
      const known = this.#seen.get(folder);
      const stats = statSync(join(this.#base, folder), { throwIfNoEntry: false });
      if (!stats?.isDirectory() || stats.mtimeMs === known?.changedMs) continue;
      const names = readdirSync(join(this.#base, folder)).filter(
        (name) => !OF_TOOLS.test(name) && !OF_RUNNERS.test(`${folder}/${name}`),
      );
      for (const name of names) if (known && !known.names.has(name)) onNew(folder, name);
      this.#seen.set(folder, { changedMs: stats.mtimeMs, names: new Set(names) });
    }
  }

  /** Counts what is there now as not left by any test. */
  ignorePresent(): void {
    this.#look(() => {});
  }

  /** Counts what has appeared since the last look as left by a test. */
  noteNew(): void {
    this.#look((folder, name) => this.#leftoverFiles.getOrInsertComputed(folder, () => new Set()).add(name));
  }

  removeLeftovers(): void {
    for (const [folder, names] of this.#leftoverFiles) {
      const dir = join(this.#base, folder);
      if (!statSync(dir, { throwIfNoEntry: false })?.isDirectory()) continue;
      for (const name of readdirSync(dir))
        if (names.has(name)) rmSync(join(dir, name), { recursive: true, force: true, maxRetries: 3 });
    }
  }
}
