import { existsSync, globSync, readFileSync, realpathSync } from "node:fs";
import { basename, join } from "node:path";
import { UserError } from "../support/errors.ts";
import { digest } from "../support/hash.ts";
import { foldersUpFrom } from "../support/paths.ts";
import type { Place } from "./runner.ts";

/** What runners that are npm packages have in common. */
export interface NodePackage {
  readonly dir: string;
  readonly version: string;
  readonly bin: string;
}

/** Where package managers list what they have installed. None holds a time, so equal installs have equal ones. */
const INSTALL_RECORDS = [".package-lock.json", ".pnpm/lock.yaml", ".yarn-state.yml", ".yarn-integrity"];

function findPackage(name: string, from: string): NodePackage | undefined {
  const found = foldersUpFrom(from)
    .map((dir) => join(dir, "node_modules", name))
    .find((dir) => existsSync(join(dir, "package.json")));
  if (!found) return undefined;
  const dir = realpathSync(found);
  const { version, bin } = JSON.parse(readFileSync(join(dir, "package.json"), "utf8"));
  return { dir, version, bin: join(dir, (typeof bin === "string" ? bin : bin?.[name]) ?? "") };
}

export function requirePackage(name: string, { dir, repository }: Place): NodePackage {
  const found = findPackage(name, dir);
  if (found) return found;
  const isPlugAndPlay = existsSync(join(repository, ".pnp.cjs"));
  throw new UserError(`The tests in ${dir} need ${name}, which is not in node_modules.`, {
    remedy: isPlugAndPlay
      ? "Yarn Plug'n'Play is not supported: set nodeLinker: node-modules in .yarnrc.yml, and install again."
      : "Install the project's dependencies (npm install), or name another runner with --runner.",
  });
}

/** Bun keeps no list, and leaves another manager's as it was, so the packages' own manifests count too. */
export function stampOfModules({ dir }: Place): string {
  const records = [...INSTALL_RECORDS, "{*,@*/*,.bun/node_modules/*,.bun/node_modules/@*/*}/package.json"];
  const textsIn = (cwd: string): string[] =>
    globSync(records, { cwd })
      .sort()
      .map((path) => readFileSync(join(cwd, path), "latin1"));
  const folders = foldersUpFrom(dir).map((each) => join(each, "node_modules"));
  return digest(process.version, folders.filter(existsSync).map(textsIn));
}

/** Refuses a version that lacks what even the isolated path needs. */
export function requireAtLeast(name: string, version: string, oldest: string): void {
  if (version.localeCompare(oldest, "en", { numeric: true }) >= 0) return;
  throw new UserError(`${name} ${version} is too old for redproof.`, { remedy: `Upgrade it to ${oldest} or later.` });
}

/** The reason to keep to the isolated path, for a major version whose internals are not known. */
export function unknownVersion(
  name: string,
  version: string,
  [oldest, newest]: readonly [number, number],
): string | undefined {
  const major = Number.parseInt(version, 10);
  return major >= oldest && major <= newest
    ? undefined
    : `the fast path knows ${name} ${oldest} to ${newest}, not ${version}`;
}

/** What the command names in Node's place; else the project's own Node, where it has the npm package of that name. */
export function nodeFor({ dir, invocation: { interpreter = "node" } }: Place): string {
  if (basename(interpreter, ".exe") !== "node") return interpreter;
  return (
    foldersUpFrom(dir)
      .map((each) => join(each, "node_modules", "node", "bin", "node"))
      .find(existsSync) ?? process.execPath
  );
}

/** The arguments without some flags: those that stand alone, and those that take the next word as their value. */
export function withoutFlags(args: readonly string[], alone: RegExp, withValue = /^$/): string[] {
  return args.filter((arg, i) => {
    const [name = ""] = arg.split("=");
    return (
      !(arg.startsWith("-") && (alone.test(name) || withValue.test(name))) &&
      !(i > 0 && args[i - 1]?.startsWith("-") && withValue.test(args[i - 1] as string))
    );
  });
}

export function firstPresent(
  read: (name: string) => string | undefined,
  stems: readonly string[],
  extensions: readonly string[],
): string | undefined {
  return stems
    .flatMap((stem) => extensions.map((extension) => stem + extension))
    .find((name) => read(name) !== undefined);
}

export const SCRIPT_EXTENSIONS = [".js", ".cjs", ".mjs", ".ts", ".cts", ".mts", ".json"];
