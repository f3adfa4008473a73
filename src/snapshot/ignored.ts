import { existsSync, lstatSync, readdirSync } from "node:fs";
import { join, posix } from "node:path";
import type { Repository } from "../git/repository.ts";
import { Mode, type Tree } from "../git/tree.ts";
import { languageNameOf } from "../languages/index.ts";
import { UserError } from "../support/errors.ts";

/** What the checkout holds besides a tree's files, sorted by how a snapshot gets it. Paths start at the root. */
export interface Extras {
  readonly modules: readonly string[];
  readonly copied: readonly Copied[];
  /** Folders that a snapshot shares with the checkout. */
  readonly linked: readonly string[];
  /** Symbolic links. */
  readonly links: readonly string[];
}

export interface Copied {
  readonly path: string;
  readonly isBuildOutput: boolean;
}

/** What tools keep for themselves. */
export const OF_TOOLS =
  /(^|\/)(__pycache__|\.(\w+_cache|cache|turbo|nyc_output|tox|nox|hypothesis|idea|vscode|stryker-tmp|git|redproof|DS_Store|coverage[^/]*|eslintcache))(\/|$)|\.(pyc|tsbuildinfo)$/;
/** What earlier runs in the checkout have written for people to read. */
const REPORTS = /(^|\/)(coverage|htmlcov)(\/|$)|\.log$/;
const BUILD_OUTPUT = /(^|\/)(dist|build|out|lib|esm|cjs)\//;
/** Folders that a framework's build writes. */
const GENERATED = /(^|\/)(\.(next|nuxt|output|svelte-kit|vercel)|target)$/;
/** Installed packages, which tests only read. */
const INSTALLED = /(^|\/)(\.yarn\/(cache|unplugged)|\.pnpm-store|\.pixi|\.direnv|__pypackages__|bower_components)$/;
const ENVIRONMENT_MARKS = ["pyvenv.cfg", "conda-meta"];

interface Size {
  readonly files: number;
  readonly bytes: number;
}

/** An ignored folder beyond this is copied only if the project names it, or if it is build output. */
const SMALL: Size = { files: 5000, bytes: 200e6 };
const MOST: Size = { files: 100_000, bytes: 2e9 };

/** Whether some line of code or of settings uses the folder's name in a path or an import. */
function isNamed(repository: Repository, folder: string): boolean {
  const name = posix.basename(folder).replace(/[^\w\s-]/g, (sign) => (sign === "^" ? "\\^" : `[${sign}]`));
  const inPath = `["'\`/=]${name}/|/ *["']?${name}["'\`]`;
  const afterWord = `(join|resolve|[Pp]ath|dir|DIR|glob|import|from|require)(.*[ "'\`(])?${name}["'\` .]`;
  const kinds = ["js", "jsx", "cjs", "mjs", "ts", "tsx", "cts", "mts", "py", "json", "toml", "ini", "cfg", "env"];
  return repository.contains(
    `${inPath}|${afterWord}`,
    kinds.map((kind) => `*.${kind}`),
  );
}

/** What an ignored file or folder holds. Nothing, if that is more than `limit`. */
function contentsOf(
  repository: Repository,
  tree: Tree,
  top: string,
  limit: Size,
  shared: readonly string[],
): Extras | undefined {
  const found = { modules: [] as string[], linked: [] as string[], links: [] as string[], copied: [] as Copied[] };
  let bytes = 0;
  const pending = [top];
  for (const path of pending) {
    const full = join(repository.root, path);
    const stats = lstatSync(full, { throwIfNoEntry: false });
    if (!stats || (tree.has(path) && tree.get(path)?.mode !== Mode.submodule)) continue;
    const isEnvironment = stats.isDirectory() && ENVIRONMENT_MARKS.some((mark) => existsSync(join(full, mark)));
    if ((OF_TOOLS.test(path) || REPORTS.test(path)) && !shared.includes(path)) continue;
    if (/(^|\/)node_modules$/.test(path)) {
      if (existsSync(full)) found.modules.push(path);
    } else if (isEnvironment || INSTALLED.test(path) || shared.includes(path)) {
      found.linked.push(path);
    } else if (stats.isSymbolicLink()) {
      found.links.push(path);
    } else if (stats.isDirectory()) {
      // Another checkout kept inside this one is no part of it.
      if (tree.has(path) || !existsSync(join(full, ".git")))
        for (const name of readdirSync(full)) pending.push(`${path}/${name}`);
    } else if (stats.isFile()) {
      bytes += stats.size;
      found.copied.push({
        path,
        isBuildOutput: (path !== top && isBuilt(top, tree)) || isBuilt(posix.dirname(top), tree),
      });
    }
    if (found.copied.length > limit.files || bytes > limit.bytes) return undefined;
  }
  return found;
}

const foldersWithCode = new WeakMap<Tree, Set<string>>();

function foldersAbove(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}

function isOfSubmodule(path: string, tree: Tree): boolean {
  return [...foldersAbove(path), path].some((each) => tree.get(each)?.mode === Mode.submodule);
}

/** Whether a folder is named as a build's, and git has no code in it. A `.gitkeep` may be there. */
function isBuilt(folder: string, tree: Tree): boolean {
  if (!BUILD_OUTPUT.test(`${posix.basename(folder)}/`) || isOfSubmodule(folder, tree)) return false;
  if (!foldersWithCode.has(tree))
    foldersWithCode.set(tree, new Set([...tree.keys()].filter(languageNameOf).flatMap(foldersAbove)));
  return !foldersWithCode.get(tree)?.has(folder);
}

/** What git does not track, also in submodules. That includes whatever lies in the folder of one that is not initialised. */
function ignoredIn(repository: Repository): string[] {
  const inSubmodules = [...repository.submodules.inCheckout()].flatMap(([path, inner]) =>
    inner ? ignoredIn(inner).map((each) => `${path}/${each}`) : path,
  );
  return [...repository.ignored().map((path) => path.replace(/\/$/, "")), ...inSubmodules];
}

/** `shared` names what the user lets tests reach in the checkout itself. */
export function findExtras(repository: Repository, tree: Tree, shared: readonly string[] = []): Extras {
  const take = (top: string): Extras[] => {
    const small = contentsOf(repository, tree, top, SMALL, shared);
    if (small) return [small];
    const isWanted =
      isOfSubmodule(top, tree) || isBuilt(top, tree) || (!GENERATED.test(top) && isNamed(repository, top));
    if (!isWanted) return [];
    const large = contentsOf(repository, tree, top, MOST, shared);
    if (large) return [large];
    throw new UserError(`Tests may need ${top}, and it is too large to copy: over 100,000 files or 2 GB.`, {
      remedy: `If no test writes there, add "shared": ${JSON.stringify([top])} to .redproof/config.json.`,
    });
  };

  const listed = new Set([...ignoredIn(repository), ...shared.filter((path) => isOfSubmodule(path, tree))]);
  // Git lists a folder that holds only ignored files, and then those files again.
  const parts = [...listed].filter((path) => !foldersAbove(path).some((each) => listed.has(each))).flatMap(take);
  return {
    modules: parts.flatMap(({ modules }) => modules),
    copied: parts.flatMap(({ copied }) => copied),
    linked: parts.flatMap(({ linked }) => linked),
    links: parts.flatMap(({ links }) => links),
  };
}
