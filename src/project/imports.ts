// The one import graph. Where an import cannot be resolved, it leads to every file of that name.
import { isBuiltin } from "node:module";
import { join, posix, sep } from "node:path";
import { ResolverFactory } from "oxc-resolver";
import { languageNameOf, languageOf } from "../languages/index.ts";
import type { References } from "../languages/language.ts";
import { UnreadableFile } from "../languages/text.ts";
import { folderOf, pathWithin } from "../support/paths.ts";
import { readManifest } from "./manifest.ts";
import type { Project } from "./project.ts";

/** How one file may use another. Each holds those before it: by an import, by naming it in a string, by searching. */
const USES = ["imports", "names", "searches"] as const;
export type Use = (typeof USES)[number];

const ANY_FILE = "*";
const SCRIPTS = [".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs"];

const stemOf = (path: string): string => posix.parse(path).name;
const dotted = (path: string): string => path.replace(/(\/__(init|main)__)?\.py$/, "").replaceAll("/", ".");
const packageIn = (specifier: string): string => /^(@[^/]+\/)?[^/]*/.exec(specifier)?.[0] ?? "";

/** Importing `a.b.c` also runs `a` and `a.b`. */
function pythonModules(file: string, written: string): string[] {
  const dots = /^\.*/.exec(written)?.[0].length ?? 0;
  const from = dots > 0 ? file.split("/").slice(0, -dots) : [];
  const parts = [...from, ...written.slice(dots).split(".")].filter(Boolean);
  return parts.map((_, i) => `module ${parts.slice(0, i + 1).join(".")}`);
}

/** A file that cannot be parsed could use anything. */
async function readReferences({ files }: Project, path: string): Promise<References> {
  try {
    return (await languageOf(path)).references(files.code(path));
  } catch (error) {
    if (error instanceof UnreadableFile) return { imports: [], strings: [], searches: true };
    throw error;
  }
}

const referencesRead = new WeakMap<Project, Map<string, Promise<References>>>();

export function referencesOf(project: Project, path: string): Promise<References> {
  const ofProject = referencesRead.getOrInsertComputed(project, () => new Map());
  return ofProject.getOrInsertComputed(path, () => readReferences(project, path));
}

/** The outside packages that a file imports. */
export async function packagesImportedBy(project: Project, path: string): Promise<string[]> {
  const names = (await referencesOf(project, path)).imports.filter((name) => /^@?\w/.test(name));
  return [...new Set(names.map((name) => (path.endsWith(".py") ? name.replace(/\..*/, "") : packageIn(name))))];
}

export class ImportGraph {
  readonly #project: Project;
  /** For each label by which a file can be referred to, the files that refer to it. */
  readonly #users = new Map<string, { file: string; use: Use }[]>();
  readonly #resolver = new ResolverFactory({
    tsconfig: "auto",
    extensions: [...SCRIPTS, ".json", ".vue", ".svelte"],
    extensionAlias: Object.fromEntries(SCRIPTS.slice(4).map((each) => [each, [each, ...SCRIPTS]])),
    conditionNames: ["node", "import", "require"],
  });

  private constructor(project: Project) {
    this.#project = project;
  }

  /** The graph of the `tests` knows only what the files on their side use, and is quicker to make. */
  static async of(project: Project, scope: "tests" | "all" = "all"): Promise<ImportGraph> {
    const includes = (path: string): boolean => scope === "all" || /^(test|support)$/.test(project.roleOf(path));
    const graph = new ImportGraph(project);
    const code = [...project.files.tree.keys()].filter((path) => languageNameOf(path) && project.files.has(path));
    project.files.preload(code);
    for (const path of code.filter(includes)) graph.#add(path, await referencesOf(project, path));
    return graph;
  }

  #add(file: string, { imports, strings, searches }: References): void {
    const isPython = file.endsWith(".py");
    const folders = file.split("/").map((_, i, parts) => parts.slice(0, i).join("/"));
    const hasFixtures = isPython && /^(test|support)$/.test(this.#project.roleOf(file));
    // `from package import *` loads the modules that the package lists in `__all__`.
    const listed =
      posix.basename(file) === "__init__.py" ? strings.filter((text) => /^\p{XID_Continue}+$/u.test(text)) : [];
    const labels: Record<Use, string[]> = {
      imports: [
        ...imports.flatMap((each) => (isPython ? pythonModules(file, each) : this.#resolve(file, each))),
        ...listed.flatMap((name) => pythonModules(file, `.${name}`)),
        ...(hasFixtures ? folders.map((folder) => posix.join(folder, "conftest.py")) : []),
      ],
      names: strings.flatMap((text) => [
        ...[posix.basename(text), stemOf(text)].map((name) => `name ${name}`),
        ...text.split("/").map((name) => `folder ${name}`),
        `package ${text}`,
        ...(isPython ? pythonModules(file, text) : []),
      ]),
      searches: searches ? [ANY_FILE] : [],
    };
    for (const use of USES)
      for (const label of new Set(labels[use])) this.#users.getOrInsertComputed(label, () => []).push({ file, use });
  }

  /** The resolver reads the checkout, which may be in another state than the project. */
  #resolve(file: string, specifier: string): string[] {
    if (isBuiltin(specifier)) return [];
    const { files } = this.#project;
    const { root } = files.repository;
    const { path } = this.#resolver.resolveFileSync(join(root, file), specifier);
    const inTree = path && pathWithin(root, path)?.replaceAll(sep, "/");
    if (inTree && files.has(inTree)) return [inTree];
    if (path?.includes(`${sep}node_modules${sep}`)) return [];
    // A bundler's alias, build output, or a file that the checkout does not have.
    const name = /[^./@~#]/.test(specifier) ? stemOf(specifier.replace(/\?.*/, "")) : "index";
    return [`name ${name}`, `name ${posix.basename(specifier)}`, `package ${packageIn(specifier)}`];
  }

  #labelsOf(path: string): string[] {
    const stem = stemOf(path);
    const named = [posix.basename(path), stem, ...(stem === "index" ? [posix.basename(folderOf(path))] : [])];
    const labels = [path, ANY_FILE, ...named.map((name) => `name ${name}`)];
    if (path.endsWith(".py")) {
      const parts = dotted(path).split(".");
      return [...labels, ...parts.map((_, i) => `module ${parts.slice(i).join(".")}`)];
    }
    const role = this.#project.roleOf(path);
    const { name } = readManifest(this.#project.files, this.#project.manifestDirOf(path));
    // Data is read from a folder, and a package's name can lead to any of its source.
    const folders = languageNameOf(path) && role !== "support" ? [] : folderOf(path).split("/");
    return [
      ...labels,
      ...folders.filter((folder) => !/^(src|lib|tests?|__tests__)$/.test(folder)).map((folder) => `folder ${folder}`),
      ...(/^(source|data)$/.test(role) ? [`package ${name}`] : []),
    ];
  }

  /** The files that use this one themselves. It need not exist any more. */
  directUsersOf(path: string, weakest: Use): string[] {
    const users = this.#labelsOf(path).flatMap((label) => this.#users.get(label) ?? []);
    return users
      .filter(({ file, use }) => file !== path && USES.indexOf(use) <= USES.indexOf(weakest))
      .map(({ file }) => file);
  }

  /** These files, and all that use one of them, directly or not. */
  usersOf(paths: readonly string[], weakest: Use): Set<string> {
    const found = new Set(paths);
    for (const path of found) for (const user of this.directUsersOf(path, weakest)) found.add(user);
    return found;
  }
}
