import { existsSync, lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { Repository } from "../git/repository.ts";
import { Mode, type Tree } from "../git/tree.ts";

/** What the checkout holds besides a tree's files, sorted by how a snapshot gets it. Paths start at the root. */
export interface Extras {
  readonly modules: readonly string[];
  readonly copied: readonly Copied[];
  readonly linked: readonly string[];
}

export interface Copied {
  readonly path: string;
  readonly isBuildOutput: boolean;
  /** Changes whenever the file does. */
  readonly stamp: string;
}

export const LEFT_OUT =
  /(^|\/)(__pycache__|\.(\w+_cache|cache|turbo|nyc_output|tox|nox|hypothesis|idea|vscode|stryker-tmp|git|redproof|DS_Store|coverage[^/]*|eslintcache)|coverage|htmlcov)(\/|$)|\.(pyc|log|tsbuildinfo)$/;
const BUILD_OUTPUT = /(^|\/)(dist|build|out|lib|esm|cjs)\//;
/** Folders that a framework's build writes. */
export const GENERATED = /(^|\/)(\.(next|nuxt|output|svelte-kit|vercel)|target)$/;
/** An ignored folder beyond either limit is linked instead of copied, unless it is build output. */
const MAX_COPIED = { files: 5000, bytes: 200_000_000 };

export function findExtras(repository: Repository, tree: Tree): Extras {
  const modules: string[] = [];
  const linked: string[] = [];
  const copied: Copied[] = [];

  const take = (top: string): void => {
    const found: Copied[] = [];
    const nested = { modules: [] as string[], linked: [] as string[] };
    const isBuilt = !tree.has(top) && BUILD_OUTPUT.test(`${top.split("/").at(-1)}/`);
    let bytes = 0;
    const pending = [top];
    for (const path of pending) {
      const full = join(repository.root, path);
      const stats = lstatSync(full, { throwIfNoEntry: false });
      if (!stats || LEFT_OUT.test(path) || (tree.has(path) && tree.get(path)?.mode !== Mode.submodule)) continue;
      if (/(^|\/)node_modules$/.test(path)) {
        if (existsSync(full)) nested.modules.push(path);
      } else if (stats.isSymbolicLink() || (stats.isDirectory() && existsSync(join(full, "pyvenv.cfg")))) {
        nested.linked.push(path);
      } else if (stats.isDirectory()) {
        // Another checkout kept inside this one is no part of it.
        if (tree.has(path) || !existsSync(join(full, ".git")))
          for (const name of readdirSync(full)) pending.push(`${path}/${name}`);
      } else if (stats.isFile()) {
        bytes += stats.size;
        found.push({ path, isBuildOutput: isBuilt && path !== top, stamp: `${stats.size} ${stats.mtimeMs}` });
      }
      if (!isBuilt && (found.length > MAX_COPIED.files || bytes > MAX_COPIED.bytes)) {
        linked.push(top);
        return;
      }
    }
    modules.push(...nested.modules);
    linked.push(...nested.linked);
    for (const each of found) copied.push(each);
  };

  const submodules = [...tree].filter(([, { mode }]) => mode === Mode.submodule).map(([path]) => path);
  // Git lists a folder that holds only ignored files, and then those files again.
  const ignored = repository.ignored().map((path) => path.replace(/\/$/, ""));
  const listed = new Set(ignored);
  const isCovered = (path: string): boolean =>
    path.split("/").some((_, i, parts) => i > 0 && listed.has(parts.slice(0, i).join("/")));
  for (const path of [...ignored.filter((each) => !isCovered(each)), ...submodules]) take(path);
  return { modules, copied, linked };
}
