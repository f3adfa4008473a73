import { languageOf } from "../languages/index.ts";
import type {
  Branch,
  CheckedValues,
  Mutation,
  SourceFacts,
  SourceOptions,
  TestFacts,
  TextFile,
  Waiver,
  Watch,
  Wrapper,
  WrittenTest,
} from "../languages/language.ts";
import { holds, Lines, UnreadableFile, weave } from "../languages/text.ts";
import type { Project } from "../project/project.ts";
import type { Switch } from "../runners/protocol.ts";
import { occurrences } from "../support/collections.ts";
import { digest } from "../support/hash.ts";
import { FIRST_SITE, Signal } from "../support/signals.ts";
import type { WorldContent } from "./copy.ts";

/** A mutation that a world can switch on. */
export interface Mutant extends Switch {
  /** Stays the same when code elsewhere moves. */
  readonly id: string;
  readonly source: Source;
  readonly mutation: Mutation;
  /** The site of the mutation's watch, where it has one and the world has watches. */
  readonly watchSite?: number | undefined;
}

export interface Source extends TextFile {
  readonly lines: Lines;
  /** The site that reports the file's loading. */
  readonly loadSite: number;
  readonly waivers: readonly Waiver[];
  readonly mutants: Mutant[];
  /** The mutants that pick an outside resource. They are never switched on. */
  readonly withheld: Mutant[];
}

/** One outcome of a condition. */
export interface BranchSite {
  /** The same in every state of the source that has this condition in this function. */
  readonly id: string;
  readonly file: string;
  readonly branch: Branch;
}

/** For each path, the text that was first parsed there. */
export type ParsedSources = Map<string, { readonly text: string; readonly facts: SourceFacts }>;

interface InstrumentOptions extends SourceOptions {
  /** The files that also report how each of their conditions comes out. */
  readonly branching?: readonly string[];
  /** Shared by worlds that have most files in common. */
  readonly parsed?: ParsedSources;
}

/** Builds a world's content file by file, and remembers what each site number stands for. */
export class Instrumenter {
  readonly sources = new Map<string, Source>();
  /** The test whose body each probe stands in. */
  readonly testsBySite = new Map<number, WrittenTest>();
  readonly branches = new Map<number, BranchSite>();
  /** The site of each assertion that `addTests` was given. */
  readonly assertions = new Map<number, CheckedValues[number] & { readonly file: string }>();
  /** The files that `addSources` skipped, and why. */
  readonly unparsed = new Map<string, UnreadableFile>();
  readonly #project: Project;
  readonly #overlay = new Map<string, string>();
  readonly #options: InstrumentOptions;
  #nextSite = FIRST_SITE;

  constructor(project: Project, options: InstrumentOptions = {}) {
    this.#options = options;
    this.#project = project;
  }

  /** The same sources, under the same site numbers, beside another project's tests. */
  forTestsOf(project: Project): Instrumenter {
    const other = new Instrumenter(project);
    other.#nextSite = this.#nextSite;
    for (const [site, branch] of this.branches) other.branches.set(site, branch);
    for (const [path, source] of this.sources) {
      other.sources.set(path, source);
      other.#overlay.set(path, this.#overlay.get(path) as string);
    }
    return other;
  }

  get mutants(): Mutant[] {
    return [...this.sources.values()].flatMap((source) => source.mutants);
  }

  /** Puts every mutation of these files behind the switch. `mayBeUnreadable` files are skipped if they do not parse. */
  async addSources(paths: readonly string[], mayBeUnreadable: (path: string) => boolean): Promise<this> {
    this.#project.files.preload(paths);
    for (const path of paths) {
      try {
        await this.addSource(this.#project.files.code(path));
      } catch (error) {
        if (!(error instanceof UnreadableFile && mayBeUnreadable(path))) throw error;
        this.unparsed.set(path, error);
      }
    }
    return this;
  }

  async addSource(file: TextFile): Promise<void> {
    const known = this.#options.parsed?.get(file.path);
    const facts = known?.text === file.text ? known.facts : (await languageOf(file.path)).source(file, this.#options);
    if (!known) this.#options.parsed?.set(file.path, { text: file.text, facts });
    const { sites, branches, resources, prelude, waivers } = facts;
    const source: Source = {
      ...file,
      lines: new Lines(file.text),
      loadSite: this.#nextSite++,
      waivers,
      mutants: [],
      withheld: [],
    };
    const seen = occurrences();
    const watches = new Map<Watch, number>();
    const siteOf = ({ watch, quiet }: Mutation): number | undefined =>
      watch && !quiet ? watches.getOrInsertComputed(watch, () => this.#nextSite++) : undefined;
    const numbered = sites.map((wrapper) => {
      const site = wrapper.mutations.length > 0 ? this.#nextSite++ : Signal.tick;
      for (const [i, mutation] of wrapper.mutations.entries()) {
        const { within, operator, start, end, replacement } = mutation;
        const texts = [file.text.slice(start, Math.min(end, start + 200)), replacement.slice(0, 200)].map((text) =>
          text.replace(/\s/g, "").slice(0, 60),
        );
        const key = [file.path, within?.name, operator, ...texts].join("\0");
        const picksResource = !mutation.empties && resources.some((range) => holds(range, mutation));
        source[picksResource ? "withheld" : "mutants"].push({
          id: digest(key, seen(key)).slice(0, 10),
          site,
          choice: i + 1,
          source,
          mutation,
          watchSite: picksResource ? undefined : siteOf(mutation),
        });
      }
      return [wrapper, site] as const;
    });
    const outcomes = (this.#options.branching?.includes(file.path) ? branches : []).map((branch) => {
      const key = [branch.within?.name, file.text.slice(branch.start, branch.end).replace(/\s/g, ""), branch.outcome];
      this.branches.set(this.#nextSite, { id: digest(key, seen(String(key))).slice(0, 10), file: file.path, branch });
      return [branch, this.#nextSite++] as const;
    });
    const loading = prelude.map((wrapper) => [wrapper, source.loadSite] as const);
    this.#overlay.set(file.path, weave(file.text, [...loading, ...outcomes, ...numbered, ...watches]));
    this.sources.set(file.path, source);
  }

  /** Makes a file with no mutants burn fuel in its loops, so that a mutant elsewhere cannot keep them going for long. */
  async addFuel(file: TextFile): Promise<void> {
    const { loops, prelude } = (await languageOf(file.path)).source(file);
    this.#overlay.set(
      file.path,
      weave(
        file.text,
        [...prelude, ...loops].map((wrapper) => [wrapper, Signal.tick]),
      ),
    );
  }

  /** Makes each test's body report that it ran, which ties the tests that run to those that are written. */
  addTests(file: TextFile, { tests, probes, prelude }: TestFacts, assertions: CheckedValues = []): void {
    const wrappers: [Wrapper, number][] = prelude.map((wrapper) => [wrapper, Signal.tick]);
    for (const [i, probe] of probes.entries()) {
      if (!probe) continue;
      this.testsBySite.set(this.#nextSite, tests[i] as WrittenTest);
      wrappers.push([probe, this.#nextSite++], [probe, Signal.body]);
    }
    for (const assertion of assertions) {
      for (const value of assertion.values) wrappers.push([value, this.#nextSite]);
      this.assertions.set(this.#nextSite++, { ...assertion, file: file.path });
    }
    if (tests.length + assertions.length > 0) this.#overlay.set(file.path, weave(file.text, wrappers));
  }

  replace(path: string, text: string): void {
    this.#overlay.set(path, text);
  }

  /** Adds text to the end of a file, which need not exist. */
  append(path: string, text: string): void {
    this.#overlay.set(path, (this.#overlay.get(path) ?? this.#project.files.text(path) ?? "") + text);
  }

  content(): WorldContent {
    const overlay = new Map(this.#overlay);
    // A build or a test may run the type checker, and a mutant's type can reach any file that imports it.
    const { files } = this.#project;
    const paths = overlay.size > 0 ? [...new Set([...files.tree.keys(), ...overlay.keys()])] : [];
    const settings = paths.filter((path) => /(^|\/)[tj]sconfig[^/]*\.json$/.test(path));
    const checksScripts = settings.some((path) => /"checkJs": *true|jsconfig/.test(path + files.text(path)));
    const isChecked = (path: string): boolean =>
      /(?<!\.d)\.[cm]?tsx?$/.test(path) ||
      (/\.[cm]?jsx?$/.test(path) && (checksScripts || /@ts-check\b/.test(overlay.get(path) ?? "")));
    const checked = paths.filter((path) => isChecked(path) && (overlay.has(path) || !/fixture/.test(path)));
    files.preload(checked);
    for (const path of checked) {
      const text = overlay.get(path) ?? files.text(path);
      if (text !== undefined)
        overlay.set(
          path,
          text.replace("@ts-check", "").replace(/^(#!.*\n|\s*\/\*[\s\S]*?\*\/)?/, "$&// @ts-nocheck\n"),
        );
    }
    return { project: this.#project, overlay, siteCount: this.#nextSite };
  }
}
