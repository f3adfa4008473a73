/** What the rest of redproof knows about a programming language. Offsets count UTF-16 units; lines start at 1. */
export interface Language {
  readonly name: "javascript" | "python";
  /** Where a source file can be mutated. */
  source(file: TextFile, options?: SourceOptions): SourceFacts;
  /** What a source file is made of, for comparing two versions of it. */
  outline(file: TextFile): Outline;
  tests(file: TextFile): TestFacts;
  /** The assertions of a file on the tests' side, each ready to be given another value than the one that it checks. */
  checkedValues(file: TextFile): CheckedValues;
  references(file: TextFile): References;
  /** These two are needed only where dependencies stay loaded from one trial to the next. */
  outwardEffects?(file: TextFile): OutwardEffect[];
  handsOnPackage?(file: TextFile, isPackage: (specifier: string) => boolean): boolean;
  /**
   * Text to append to `own` (or to an empty file), so that it has each name that `wanted` has. A name leads to where
   * `moved` says that it went, and is a placeholder otherwise.
   */
  placeholders(own: TextFile | undefined, wanted: TextFile, moved?: ReadonlyMap<string, Destination>): string;
  /** Reports that a file was loaded, for one that cannot be parsed. It may cost the file its directives. */
  blindPrelude(file: TextFile): Wrapper;
  /** A file for the path `from` that gives whatever `to` exports. */
  forward(from: string, to: TextFile): string;
}

export interface SourceOptions {
  /** Give each mutation its watch, where it can have one. */
  readonly hasWatches?: boolean;
}

export interface TextFile {
  readonly path: string;
  readonly text: string;
}

/** Where a function is now. A method's name has its class before a dot. */
export interface Destination {
  readonly file: string;
  readonly name: string;
}

/** All the ways in which a file can lead to another. */
export interface References {
  /** As they are written. In Python, `from a import b` gives both `a` and `a.b`. */
  readonly imports: readonly string[];
  /** The strings that could be a module's name or a path. */
  readonly strings: readonly string[];
  /** It finds files without naming them. */
  readonly searches: boolean;
}

export interface Range {
  readonly start: number;
  readonly end: number;
}

/** Text to put around a range. `open` is given the number that the site has in its world. */
export interface Wrapper extends Range {
  open(site: number): string;
  readonly close: string | ((site: number) => string);
}

/** A place that reports being reached, and can switch to any one of its mutations. */
export interface Site extends Wrapper {
  readonly mutations: Mutation[];
}

/** One fault: the text from `start` to `end` becomes `replacement`. */
export interface Mutation extends Range {
  readonly operator: string;
  readonly replacement: string;
  /** The replacement as it must be spelled in the file, where that takes brackets or indentation. */
  readonly spelled?: string;
  /** The innermost named function around it. */
  readonly within: FunctionFacts | undefined;
  /** It takes away the whole body of `within`. */
  readonly empties?: boolean;
  /** A replacement that throws, and so tells whether the place runs at all. */
  readonly trap?: string;
  /** Good for showing that a test can fail, but too noisy for `mutate` to report. */
  readonly quiet?: boolean;
  readonly watch?: Watch | undefined;
}

/** Reports that a mutation may have given another value here, had it been on. */
export interface Watch extends Wrapper {
  /** What the mutation leaves out even where its value is the same. A read may throw, or run a getter. */
  readonly skips: "nothing" | "reads" | "code";
}

export interface FunctionFacts {
  readonly name: string;
  readonly line: number;
  readonly body: Range;
  /** False for stubs and pure presentation. */
  readonly audited: boolean;
}

export interface Waiver {
  readonly line: number;
  /** Empty when the comment gives none. */
  readonly reason: string;
  readonly firstLine: number;
  readonly lastLine: number;
}

export interface Instrumentable {
  /** Connects the file to the probe, and reports that it was loaded. */
  readonly prelude: readonly Wrapper[];
  readonly waivers: readonly Waiver[];
}

export interface Branch extends Wrapper {
  readonly outcome: boolean;
  readonly within: FunctionFacts | undefined;
}

export type CheckedValues = readonly {
  readonly line: number;
  /** They share one site. */
  readonly values: readonly Wrapper[];
  /** Only its name says that it asserts. */
  readonly isGuess: boolean;
}[];

export interface SourceFacts extends Instrumentable {
  readonly sites: readonly Site[];
  /** For each condition, what reports that it came out true, and what reports that it came out false. */
  readonly branches: readonly Branch[];
  /** What burns fuel in loops, for a file that gets no sites. */
  readonly loops: readonly Wrapper[];
  /** The expressions that pick an outside resource. */
  readonly resources: readonly Range[];
}

/** A statement that calls, or assigns into, what may be a package's. */
export interface OutwardEffect extends Range {
  /** Its function. */
  readonly within: Range;
}

/** A named function or a top-level statement. Its fingerprint leaves out the named functions inside it. */
export interface Unit extends Range {
  readonly line: number;
  readonly fingerprint: string;
  readonly declares: readonly string[];
  /** Of a function: its name, after those of the classes and functions around it. */
  readonly name?: string;
}

export interface Outline {
  readonly units: readonly Unit[];
  readonly exports: readonly string[];
}

export interface TestFacts extends Instrumentable {
  readonly tests: readonly WrittenTest[];
  /** For each test, what reports that its body began. */
  readonly probes: readonly (Wrapper | undefined)[];
  /** A fingerprint for the heading of each class that may inherit tests, which are written elsewhere. */
  readonly subclasses?: readonly string[];
  /** Its top-level statements, for a file that other tests rely on. */
  readonly parts: readonly SupportPart[];
}

export interface SupportPart {
  readonly fingerprint: string;
  readonly declares: readonly string[];
  readonly mentions: readonly string[];
  /** It bears on tests that do not name it, as a hook does. */
  readonly actsUnasked: boolean;
}

/** A test as it stands in the file. One with a table becomes several when it runs. */
export interface WrittenTest {
  /** Titles joined by " > "; a computed title stands as its source. */
  readonly name: string;
  readonly line: number;
  /** Its body is written in place. */
  readonly hasBody: boolean;
  /** A fingerprint for each statement of the body. */
  readonly statements: readonly string[];
  /** A fingerprint of the body without its names, which renaming leaves as it is. */
  readonly shape: string;
  readonly steps: readonly TestStep[];
  /** A fingerprint for each row of its tables. */
  readonly rows: readonly string[];
  /** How many tables those rows come from; none where they are calls of a helper. */
  readonly tables: number;
  /** A fingerprint for each hook, mock, import and declaration that it relies on. */
  readonly setup: readonly string[];
  /** The part of `setup` that acts on the test without being named in it. */
  readonly effects: readonly string[];
  /** In the body, and in the helpers of the same file that it uses. */
  readonly assertions: readonly Assertion[];
  /** Every name that the body, its tables and those helpers mention. */
  readonly mentions: readonly string[];
  /** The strings in those parts that could be the name of a file. */
  readonly paths: readonly string[];
  /** The test's own marks, and those of the suites around it. */
  readonly marks: readonly Mark[];
  /** An imported function that defines it or a suite around it, and that may skip it. */
  readonly wrapper?: string | undefined;
  /** The number in `expect.assertions(n)`, and the statement's fingerprint. */
  readonly promised?: { readonly count: number; readonly statement: string };
}

/** A statement of a test at any depth, or the end of a block. */
export interface TestStep {
  /** Leaves out the blocks inside it, whose steps follow. */
  readonly fingerprint: string;
  /** How many steps it spans, itself included. */
  readonly size: number;
  readonly endsBlock?: boolean;
  /** If it does nothing but check and name values: those names. */
  readonly onlyChecks?: readonly string[] | undefined;
}

export interface Assertion {
  readonly line: number;
  readonly text: string;
  readonly fingerprint: string;
  /** The kind of check, without its values: `expect.toBe`, `==`. */
  readonly matcher: string;
  /** A type checker judges it, and a run does not. */
  readonly isTypeLevel: boolean;
}

export interface Mark {
  readonly kind: "only" | "skip" | "conditional-skip";
  readonly line: number;
  readonly text: string;
}

/** Where a walk through source has got to. */
export interface Scope {
  /** The names of the classes and functions around. */
  readonly path: readonly string[];
  readonly within: FunctionFacts | undefined;
  readonly quiet: boolean;
}
