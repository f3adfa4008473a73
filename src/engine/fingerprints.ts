// The hashes by which caches tell that what a run rested on is unchanged.
import { posix } from "node:path";
import { digestOfTree } from "../git/tree.ts";
import { languageNameOf } from "../languages/index.ts";
import type { FunctionFacts } from "../languages/language.ts";
import { ImportGraph } from "../project/imports.ts";
import type { Project } from "../project/project.ts";
import { digest } from "../support/hash.ts";
import type { Source } from "./instrument.ts";

/** A hash for the code around each site: its function's body, or all of its file that lies outside functions. */
export function hashCode(sources: Iterable<Source>): Map<number, string> {
  const hashes = new Map<number, string>();
  for (const { path, text, mutants, loadSite } of sources) {
    const functions = [
      ...new Set(mutants.flatMap(({ mutation }) => (mutation.empties && mutation.within ? [mutation.within] : []))),
    ];
    let [outside, at] = ["", 0];
    for (const { body } of functions.toSorted((a, b) => a.body.start - b.body.start)) {
      if (body.start < at) continue;
      outside += text.slice(at, body.start);
      at = body.end;
    }
    const ofFile = digest(path, outside + text.slice(at));
    const ofFunction = new Map<FunctionFacts | undefined, string>(
      functions.map((each) => [each, digest(path, each.name, text.slice(each.body.start, each.body.end))]),
    );
    hashes.set(loadSite, ofFile);
    for (const { site, mutation } of mutants) hashes.set(site, ofFunction.get(mutation.within) ?? ofFile);
  }
  return hashes;
}

const SETS_UP_RUNTIME = /^(TZ|LANG|LC_\w+|NODE_(ENV|OPTIONS)|PYTEST_ADDOPTS)$/;

/** The environment variables that the code names, and those that set up the runtime. */
function variablesRead(code: readonly string[]): [string, string | undefined][] {
  const words = new Set(code.flatMap((text) => text.match(/\b[A-Z][A-Z\d_]+\b/g) ?? []));
  return Object.entries(process.env).filter(([name]) => words.has(name) || SETS_UP_RUNTIME.test(name));
}

/** Code may go through the prose in a folder, as a site does through its pages. */
function isUnreadProse(project: Project, path: string, code: readonly string[]): boolean {
  if (project.roleOf(path) !== "prose" || (path.includes("/") && !path.startsWith(".github/"))) return false;
  const { name, ext } = posix.parse(path);
  const namings = [name, ...(ext ? [`*${ext}`, `"${ext}`, `'${ext}`] : [])];
  return !code.some((text) => namings.some((naming) => text.includes(naming)));
}

/** All that any test may depend on without a trace of it. */
interface Untraced {
  readonly project: Project;
  readonly testFiles: ReadonlySet<string>;
  /** The hash of what lies outside the tree. */
  readonly outside: string;
  /** Test files that no other imports, and prose that no code names. */
  readonly apart: ReadonlySet<string>;
}

export class Fingerprints {
  /** For each site, the hash of the code around it. */
  readonly code: ReadonlyMap<number, string>;
  /** The hash of all but the instrumented sources. */
  readonly setting: string;
  readonly #untraced: Untraced;

  private constructor(sources: ReadonlyMap<string, Source>, untraced: Untraced) {
    this.#untraced = untraced;
    this.code = hashCode(sources.values());
    this.setting = this.settingBeside(sources);
  }

  /** `surroundings` covers what lies outside the tree: dependencies, ignored files, the runtime. */
  static async of(
    project: Project,
    sources: ReadonlyMap<string, Source>,
    testFiles: readonly string[],
    surroundings: string,
  ): Promise<Fingerprints> {
    const graph = await ImportGraph.of(project, "tests");
    const paths = [...project.files.tree.keys()];
    const codePaths = paths.filter(languageNameOf);
    project.files.preload(codePaths);
    const code = codePaths.map((path) => project.files.text(path) ?? "");
    const apart = new Set([
      ...testFiles.filter((path) => graph.directUsersOf(path, "imports").length === 0),
      ...paths.filter((path) => !languageNameOf(path) && isUnreadProse(project, path, code)),
    ]);
    const outside = digest(surroundings, variablesRead(code).sort());
    return new Fingerprints(sources, { project, testFiles: new Set(testFiles), outside, apart });
  }

  /** The hash of all else, where runs tell which code of the `traced` files they reach. */
  settingBeside(traced: Pick<ReadonlySet<string>, "has">): string {
    const { project, testFiles, outside, apart } = this.#untraced;
    const counts = (path: string): boolean => !apart.has(path) && (testFiles.has(path) || !traced.has(path));
    return digest(outside, digestOfTree(project.files.tree, counts));
  }
}
