import { join, posix } from "node:path";
import { type LanguageName, languageNameOf } from "../languages/index.ts";
import { RUNNERS } from "../runners/index.ts";
import type { Installation, Invocation, Runner, RunnerName } from "../runners/runner.ts";
import { messageOf, UserError } from "../support/errors.ts";
import type { Files } from "./files.ts";
import { isAside, looksLikeTest } from "./roles.ts";
import { commandsOf } from "./test-script.ts";

/** A folder whose tests one runner runs. */
export interface Package {
  /** From the repository root; empty for the root itself. */
  readonly dir: string;
  readonly runner: Runner;
  readonly invocation: Invocation;
  /** What gave the runner away. */
  readonly evidence: string;
  /** A runner that the test script names instead, and that redproof does not serve. */
  readonly unsupported?: string | undefined;
}

export interface Manifest {
  readonly name?: string;
  readonly scripts?: Record<string, string>;
  readonly dependencies?: Record<string, string>;
  readonly devDependencies?: Record<string, string>;
  readonly peerDependencies?: Record<string, string>;
}

const PLAIN: Invocation = { args: [], nodeArgs: [], env: {} };
const OTHER_RUNNERS = /^(tap|tape|ava|uvu|jasmine|karma|qunit|lab|deno|react-scripts|craco|vue-cli-service|ng|wtr)$/;
const MARKERS: Record<LanguageName, RegExp> = {
  javascript: /(^|\/)package\.json$/,
  python: /(^|\/)(pyproject\.toml|setup\.py|setup\.cfg|\.?pytest\.(ini|toml)|tox\.ini)$/,
};

export function isInside(dir: string, path: string): boolean {
  return dir === "" || path === dir || path.startsWith(`${dir}/`);
}

/** The project's own copy of a package's runner. */
export function locate(
  { dir, runner, invocation, unsupported }: Package,
  repository: string,
  python: string | undefined,
): Installation {
  if (!unsupported) return runner.locate({ repository, dir: join(repository, dir), invocation, python });
  throw new UserError(`The test script runs ${unsupported}, which redproof does not serve.`, {
    remedy: `If the tests also run under one of ${RUNNERS.map(({ name }) => name).join(", ")}, name it with --runner.`,
  });
}

export function folderOf(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf("/")));
}

export function readManifest(files: Files, dir: string): Manifest {
  const path = posix.join(dir, "package.json");
  try {
    return JSON.parse(files.text(path) ?? "{}") ?? {};
  } catch (cause) {
    throw new UserError(`${path} is not valid JSON: ${messageOf(cause)}.`, { remedy: "Correct the file.", cause });
  }
}

/** The runner of one folder. Under another package, a mere dependency on a runner does not make a package. */
function detect(files: Files, dir: string, runners: readonly Runner[], isNested: boolean): Package | undefined {
  const manifest = runners[0]?.language === "javascript" ? readManifest(files, dir) : {};
  for (const command of commandsOf(manifest.scripts ?? {}, "test")) {
    for (const runner of runners) {
      const invocation = runner.recognize(command);
      if (invocation) return { dir, runner, invocation, evidence: "the test script" };
    }
  }
  const read = (name: string): string | undefined => files.text(posix.join(dir, name));
  const dependencies = isNested ? {} : { ...manifest.dependencies, ...manifest.devDependencies };
  for (const runner of runners) {
    const settings = runner.settingsIn(read);
    if (settings) return { dir, runner, invocation: PLAIN, evidence: settings };
  }
  const runner = runners.find(({ name, packages = [name] }) => packages.some((each) => each in dependencies));
  return runner && { dir, runner, invocation: PLAIN, evidence: "a dependency" };
}

function packagesIn(files: Files, language: LanguageName, root: string, chosen: RunnerName | undefined): Package[] {
  const paths = [...files.tree.keys()].filter((path) => isInside(root, path));
  const runners = RUNNERS.filter((runner) => runner.language === language && (runner.name === chosen || !chosen));
  const fallback = runners.find((runner) => runner.isDefault || runner.name === chosen);
  if (!fallback) return [];

  const isOwn = (path: string): boolean =>
    !isAside(path) && !/(^|\/)(node_modules|_*fixtures?_*|templates?)\//.test(path);
  const dirs = paths.filter((path) => MARKERS[language].test(path) && isOwn(path.slice(root.length))).map(folderOf);
  const tests = paths.filter((path) => languageNameOf(path) === language && looksLikeTest(path));
  const found: Package[] = [];
  for (const dir of [...new Set(dirs)].sort((a, b) => a.length - b.length)) {
    const isNested = found.some((outer) => isInside(outer.dir, dir));
    const detected = detect(files, dir, runners, isNested);
    if (detected) found.push(detected);
    else if (!isNested && dir !== root && language === "python")
      found.push({ dir, runner: fallback, invocation: PLAIN, evidence: "the default" });
  }
  const ownerOf = (path: string): Package | undefined => found.findLast(({ dir }) => isInside(dir, path));
  const owners = new Set(tests.map(ownerOf));
  const isUnclaimed = tests.some((path) => !ownerOf(path) && isOwn(path));
  if (isUnclaimed || (chosen && found.length === 0)) {
    const commands = chosen || language === "python" ? [] : commandsOf(readManifest(files, root).scripts ?? {}, "test");
    const unsupported = commands.flatMap(({ words }) => words).find((word) => OTHER_RUNNERS.test(word));
    found.unshift({
      dir: root,
      runner: fallback,
      invocation: PLAIN,
      evidence: chosen ? "your choice" : "the default",
      unsupported,
    });
  }
  // Test files may be named in a way that only the runner's settings tell.
  return found.filter((each) => owners.has(each) || (each.dir === root && (found.length === 1 || isUnclaimed)));
}

/** Every package that has tests, outer ones first. */
export function findPackages(files: Files, root: string, chosen: RunnerName | undefined): Package[] {
  return (["javascript", "python"] as const).flatMap((language) => packagesIn(files, language, root, chosen));
}
