import { readdirSync, statSync } from "node:fs";
import { LEFT_OUT } from "../snapshot/ignored.ts";

/** Notices files that appear in some folders. */
export class Litter {
  readonly #folders: Map<string, { changedMs: number | undefined; names: Set<string> }>;

  constructor(folders: Iterable<string>) {
    this.#folders = new Map([...folders].map((folder) => [folder, { changedMs: undefined, names: new Set() }]));
    this.hasGrown();
  }

  /** Whether a file has appeared since the last call. The caches and logs of tools do not count. */
  hasGrown(): boolean {
    let hasGrown = false;
    for (const [folder, known] of this.#folders) {
      const stats = statSync(folder, { throwIfNoEntry: false });
      if (!stats?.isDirectory() || stats.mtimeMs === known.changedMs) continue;
      const names = readdirSync(folder).filter((name) => name !== "node_modules" && !LEFT_OUT.test(name));
      hasGrown ||= names.some((name) => !known.names.has(name));
      this.#folders.set(folder, { changedMs: stats.mtimeMs, names: new Set(names) });
    }
    return hasGrown;
  }
}
