// The hashes by which caches tell that what a run rested on is unchanged.
import { posix } from "node:path";
import { digestOfTree } from "../git/tree.ts";
import { languageNameOf } from "../languages/index.ts";
import type { FunctionFacts } from "../languages/language.ts";
import type { ImportGraph } from "../project/imports.ts";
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

/** All that any test may depend on without a trace of it. */
export class Setting {
  readonly #project: Project;
  readonly #testFiles: ReadonlySet<string>;
  readonly #outside: string;
  /** Test files that no other imports, and prose that no code names. */
  readonly #apart: ReadonlySet<string>;

  /** `surroundings` covers what lies outside the tree: dependencies, ignored files, the runtime. */
  constructor(project: Project, testFiles: readonly string[], surroundings: string, testGraph: ImportGraph) {
    const { files } = project;
    const code = [...files.tree.keys()].filter(languageNameOf);
    files.preload(code);
    const text = code.map((path) => files.text(path) ?? "").join("\n");
    const words = new Set(text.match(/\b[A-Z][A-Z\d_]+\b/g));
    const variables = Object.entries(process.env).filter(([name]) => words.has(name) || SETS_UP_RUNTIME.test(name));
    // Code may go through the prose in a folder, as a site does through its pages.
    const isUnread = (path: string): boolean => {
      if (project.roleOf(path) !== "prose" || (path.includes("/") && !path.startsWith(".github/"))) return false;
      const { name, ext } = posix.parse(path);
      return ![name, ...(ext ? [`*${ext}`, `"${ext}`, `'${ext}`] : [])].some((naming) => text.includes(naming));
    };
    this.#project = project;
    this.#testFiles = new Set(testFiles);
    this.#outside = digest(surroundings, variables.sort());
    this.#apart = new Set([
      ...testFiles.filter((path) => testGraph.directUsersOf(path, "imports").length === 0),
      ...[...files.tree.keys()].filter((path) => !languageNameOf(path) && isUnread(path)),
    ]);
  }

  /** Its hash, where runs tell which code of the `traced` files they reach. */
  hashBeside(traced: Pick<ReadonlySet<string>, "has">): string {
    const counts = (path: string): boolean =>
      !this.#apart.has(path) && (this.#testFiles.has(path) || !traced.has(path));
    return digest(this.#outside, digestOfTree(this.#project.files.tree, counts));
  }
}
