import { posix } from "node:path";
import picomatch from "picomatch";
import type { Repository } from "../git/repository.ts";
import { Mode, type Tree } from "../git/tree.ts";
import { languageNameOf } from "../languages/index.ts";
import type { RunnerName } from "../runners/runner.ts";
import { once } from "../support/collections.ts";
import { UserError } from "../support/errors.ts";
import { folderOf, isInside } from "../support/paths.ts";
import { CONFIG_PATH, type Config, loadConfig } from "./config.ts";
import { Files } from "./files.ts";
import { readManifest } from "./manifest.ts";
import { conventionalRole, isNamedAsTest, type Role } from "./roles.ts";
import { filesOfCommand, type Suite } from "./suite.ts";
import { findTests } from "./suites.ts";
import type { TestCommand } from "./test-commands.ts";
import { type LeftOut, sourcesOf } from "./test-scripts.ts";

export interface ProjectOptions {
  readonly runner?: RunnerName | undefined;
  /** Replaces the configuration that the tree holds. */
  readonly config?: Config | undefined;
}

export function matcher(globs: readonly string[]): (path: string) => boolean {
  const clean = globs.map((glob) => glob.replace(/^(!?)\.\//, "$1"));
  const ignore = clean.filter((glob) => glob.startsWith("!")).map((glob) => glob.slice(1));
  const wanted = clean.filter((glob) => !glob.startsWith("!"));
  const matches = picomatch(wanted.length > 0 ? wanted : "**", { dot: true, ignore });
  return (path) => matches(path);
}

/** One tree, understood: its configuration, its packages, and what each file is for. */
export class Project {
  readonly files: Files;
  readonly config: Config;
  /** The folder that is served. */
  readonly root: string;
  readonly #runner: RunnerName | undefined;
  readonly #isTest: ((path: string) => boolean) | undefined;
  readonly #isSource: ((path: string) => boolean) | undefined;
  readonly #roles = new Map<string, Role>();
  readonly #sourceFolders = new Map<string, boolean>();

  constructor(repository: Repository, tree: Tree, options: ProjectOptions = {}) {
    this.files = new Files(repository, tree);
    this.config = options.config ?? loadConfig(this.files.text);
    const { adapter, packageRoot = ".", testGlobs, sourceGlobs } = this.config;
    this.root = posix.normalize(packageRoot.replaceAll("\\", "/")).replace(/^\.\/?$|\/$/, "");
    this.#runner = options.runner ?? adapter;
    this.#isTest = testGlobs && matcher(testGlobs);
    this.#isSource = sourceGlobs && matcher(sourceGlobs);
  }

  /** Another state of the same repository, under the same configuration. */
  at(tree: Tree): Project {
    return new Project(this.files.repository, tree, { runner: this.#runner, config: this.config });
  }

  /** A setting that matches nothing would switch checks off in silence. */
  validate(): this {
    const paths = [...this.files.tree.keys()];
    const refuse = (key: string, value: string): never => {
      throw new UserError(`In ${CONFIG_PATH}: "${key}" has "${value}", which matches no file.`, {
        remedy: "Correct or remove it. Paths and globs start at the repository root, also with packageRoot.",
      });
    };
    if (this.root && !paths.some((path) => isInside(this.root, path))) refuse("packageRoot", this.root);
    for (const key of ["testGlobs", "sourceGlobs"] as const) {
      for (const glob of this.config[key] ?? [])
        if (!glob.startsWith("!") && !paths.some(matcher([glob]))) refuse(key, glob);
    }
    const named = Object.entries(this.config.suites ?? {}).filter(([, isRun]) => isRun);
    const dirs = named.length > 0 ? paths.filter((path) => posix.basename(path) === "package.json").map(folderOf) : [];
    const hasScript = (key: string, dir: string): boolean =>
      Object.keys(sourcesOf(this.files, dir).scripts).some((name) => key === name || key === `${dir}#${name}`);
    for (const [key] of named)
      if (!dirs.some((dir) => hasScript(key, dir)))
        throw new UserError(`In ${CONFIG_PATH}: "suites" has "${key}", which is no script of any package.json.`, {
          remedy: 'Correct or remove it. A script is named as "name", or as "folder#name" from the repository root.',
        });
    return this;
  }

  readonly #tests = once(() => findTests(this.files, { ...this.config, root: this.root, runner: this.#runner }));

  suites(): Suite[] {
    return this.#tests().suites;
  }

  commands(): TestCommand[] {
    return this.#tests().commands;
  }

  /** Why the tests of a file's package are not run, if they are not. */
  leftOutAt(path: string): (LeftOut & { dir: string }) | undefined {
    const dir = this.manifestDirOf(path);
    const leftOut = this.#tests().leftOut.get(dir);
    return leftOut && { ...leftOut, dir };
  }

  /** The suites of the nearest package that has any in the file's language. */
  suitesOf(path: string): Suite[] {
    const language = languageNameOf(path) ?? (/\.(txt|rst|md)$/.test(path) ? "python" : "javascript");
    const around = this.suites().filter(({ dir, runner }) => runner.language === language && isInside(dir, path));
    return around.filter(({ dir }) => dir === around.at(-1)?.dir);
  }

  /** Whether the configuration lets this file's tests count. */
  admitsTest(path: string): boolean {
    return this.#isTest?.(path) ?? true;
  }

  readonly #commandFiles = once(() => new Set(this.suites().flatMap(filesOfCommand)));

  /** Whether the file is a part of a test command, and so can decide which tests run. */
  isOfTestCommand(path: string): boolean {
    return this.#commandFiles().has(path);
  }

  roleOf(path: string): Role {
    return this.#roles.getOrInsertComputed(path, () => {
      const isCode = languageNameOf(path) !== undefined;
      if (isCode && this.config.testGlobs?.some((glob) => !glob.startsWith("!")) && this.#isTest?.(path)) return "test";
      const role = conventionalRole(path, {
        text: () => this.files.text(path) ?? "",
        isGenerated: () => this.#generated().has(path),
        holdsSource: (folder) => this.#sourceFolders.getOrInsertComputed(folder, () => this.#holdsSource(folder)),
        extends: (runnerPackage) => this.#extends(path, runnerPackage),
      });
      if (role !== "prose" && this.isOfTestCommand(path)) return "support";
      if (role === "test" || role === "support" || !isCode) return role;
      const isServed = this.#isSource?.(path) ?? true;
      const isNamed = this.config.sourceGlobs?.some((glob) => !glob.startsWith("!"));
      if (isNamed && isServed) return "source";
      return role === "prose" || (isServed && this.files.tree.get(path)?.mode !== Mode.link) ? role : "data";
    });
  }

  /** It does if "sourceGlobs" names it, or if it is a package that others can import, and not one that exists for tests. */
  #holdsSource(folder: string): boolean {
    const own = [...this.files.tree.keys()].filter((path) => isInside(folder, path));
    const naming = this.config.sourceGlobs?.filter(
      (glob) => /^[^!]/.test(glob) && glob.split("/").includes(posix.basename(folder)),
    );
    if (naming?.length && own.some(matcher(naming))) return true;
    const isInner = folder.includes("/");
    if (this.files.has(`${folder}/package.json`)) {
      const { name, main, exports } = readManifest(this.files, folder);
      return Boolean(name && (main || exports || (isInner && own.some((path) => isInside(`${folder}/src`, path)))));
    }
    const isSubpackage = isInner && [folder, folderOf(folder)].every((each) => this.files.has(`${each}/__init__.py`));
    return isSubpackage && !own.some((path) => isNamedAsTest(path) || path.endsWith("/conftest.py"));
  }

  readonly #generated = once((): Set<string> => {
    const paths = [...this.files.tree.keys()];
    const isUsed = paths.some(
      (path) => path.endsWith(".gitattributes") && this.files.text(path)?.includes("linguist-generated"),
    );
    return isUsed ? this.files.repository.generated(paths.filter(languageNameOf)) : new Set();
  });

  #extends(path: string, runnerPackage: string): boolean {
    if (runnerPackage === "pytest") {
      return ["pyproject.toml", "setup.py", "setup.cfg"].some((name) =>
        this.files.text(posix.join(this.suitesOf(path)[0]?.dir ?? "", name))?.includes("pytest11"),
      );
    }
    const { dependencies, peerDependencies } = readManifest(this.files, this.manifestDirOf(path));
    return runnerPackage in { ...dependencies, ...peerDependencies };
  }

  manifestDirOf(path: string): string {
    let dir = folderOf(path);
    while (dir && !this.files.has(`${dir}/package.json`)) dir = folderOf(dir);
    return dir;
  }

  /** The source files, with those aside that a test might load. */
  sources(includes: (path: string) => boolean = () => true): string[] {
    const code = [...this.files.tree.keys()].filter(
      (path) => languageNameOf(path) && isInside(this.root, path) && includes(path),
    );
    this.files.preload(code);
    return code.filter((path) => this.files.has(path) && /^(source|aside)$/.test(this.roleOf(path))).sort();
  }

  /** Whether some code or setting of a package names a path that leads out of it. */
  #looksOutside(dir: string): boolean {
    const own = [...this.files.tree.keys()].filter(
      (path) => isInside(dir, path) && (languageNameOf(path) || /config.*\.json$|package\.json$/.test(path)),
    );
    this.files.preload(own);
    const leaves = (path: string, way: string): boolean =>
      !isInside(dir, posix.join(folderOf(path), way).replace(/\/$/, ""));
    return own.some((path) =>
      this.files
        .text(path)
        ?.match(/(?<=["'`:/])\.\.(\/\.\.)*/g)
        ?.some((way) => leaves(path, way)),
    );
  }

  /** The suites of the packages that hold these files, and of those that depend on one that does. */
  suitesTouchedBy(paths: readonly string[]): Suite[] {
    const all = this.suites();
    if (all.length <= 1) return all;
    const dirs = [...this.files.tree.keys()]
      .filter((path) => /(^|\/)package\.json$/.test(path) && !/fixture/.test(path))
      .map(folderOf);
    const manifests = new Map(dirs.map((dir) => [dir, readManifest(this.files, dir)]));
    const touched = new Set(paths.filter((path) => !path.endsWith(".py")).map((path) => this.manifestDirOf(path)));
    for (const dir of touched) {
      const name = manifests.get(dir)?.name ?? "";
      for (const [other, manifest] of manifests) {
        if (name in { ...manifest.dependencies, ...manifest.devDependencies, ...manifest.peerDependencies })
          touched.add(other);
      }
    }
    // What lies outside every package could be imported by a path, and Python declares no local dependencies.
    const isShared =
      touched.has("") ||
      paths.some((path) => this.suitesOf(path).length === 0 && !manifests.has(this.manifestDirOf(path)));
    const hasPython = paths.some((path) => path.endsWith(".py"));
    return all.filter(
      ({ dir, runner }) =>
        (runner.language === "python"
          ? hasPython
          : [...touched].some((each) => isInside(dir, each)) || (isShared && this.#looksOutside(dir))) ||
        paths.some((path) => isInside(dir, path)),
    );
  }
}
