import type { Project } from "../project/project.ts";
import type { Suite } from "../project/suite.ts";
import type { Ready } from "../runners/protocol.ts";
import { UserError } from "../support/errors.ts";
import { Variants } from "./variants.ts";

export type Listing = Pick<Ready, "files" | "plain" | "unserved">;

/** A worker serves one suite, and runs each of its files in one of the runner's projects. */
export interface WorkerSlot {
  readonly suite: Suite;
  readonly variant: number;
}

/** Which suites run each test file of a world, as their runners have said. */
export class Listings {
  readonly #project: Project;
  readonly #bySuite = new Map<Suite, { listing: Listing; copies: Map<string, string[]>; plain: Set<string> }>();
  readonly #variants = new Map<string, Variants | undefined>();

  constructor(project: Project) {
    this.#project = project;
  }

  of(suite: Suite): Listing | undefined {
    return this.#bySuite.get(suite)?.listing;
  }

  has(suite: Suite, file: string): boolean {
    return Boolean(this.#bySuite.get(suite)?.copies.has(file));
  }

  add(suite: Suite, listing: Listing): Listing {
    this.#bySuite.set(suite, { listing, copies: Map.groupBy(listing.files, String), plain: new Set(listing.plain) });
    return listing;
  }

  slotsOf(file: string): WorkerSlot[] {
    return this.#project
      .suitesOf(file)
      .flatMap((suite) => (this.#bySuite.get(suite)?.copies.get(file) ?? []).map((_, variant) => ({ suite, variant })));
  }

  /** Nothing, for a file that only one of them runs. */
  variantsOf(file: string): Variants | undefined {
    return this.#variants.getOrInsertComputed(file, () => {
      const { length } = this.slotsOf(file);
      return length > 1 ? new Variants(length) : undefined;
    });
  }

  needsPlainWay(file: string): boolean {
    return this.#project.suitesOf(file).some((suite) => this.#bySuite.get(suite)?.plain.has(file));
  }

  /** Refuses a file whose tests run where no mutant can be switched on. */
  requireServed(file: string): void {
    const where = this.#project
      .suitesOf(file)
      .map((suite) => this.of(suite)?.unserved?.[file])
      .find(Boolean);
    if (!where) return;
    throw new UserError(`${file} runs in ${where}, which redproof does not serve.`, {
      remedy: 'Leave such files out with a "!" entry of "testGlobs" in .redproof/config.json.',
    });
  }
}
