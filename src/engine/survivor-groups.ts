// Which survivors can be switched on together.
import type { Coverage, PlainRun } from "./coverage.ts";
import { testsAffectedBy } from "./differences.ts";
import type { Mutant } from "./instrument.ts";
import type { TestedMutant } from "./mutant-tester.ts";

export class Survivor {
  readonly mutant: Mutant;
  readonly tested: TestedMutant;
  readonly files: ReadonlySet<PlainRun>;
  /** Those of its files that it has yet to pass. */
  readonly open: Set<PlainRun>;
  /** Those that it has been seen to get in the way of, or may have. */
  readonly rivals = new Set<Survivor>();
  /** Every site that has run while it was on. */
  readonly sites: Set<number>;

  constructor(coverage: Coverage, mutant: Mutant, tested: TestedMutant) {
    this.mutant = mutant;
    this.tested = tested;
    this.files = new Set(coverage.reach(mutant.site).map(({ plainRun }) => plainRun));
    this.open = new Set(testsAffectedBy(coverage, mutant).map(({ plainRun }) => plainRun));
    this.sites = new Set(tested.basis.sites);
  }

  /** A mutant of a block or an expression takes the place of those inside it. */
  overlaps({ mutant: other }: Survivor): boolean {
    const { site, source, mutation } = this.mutant;
    const isInside = mutation.start < other.mutation.end && other.mutation.start < mutation.end;
    return source === other.source && (site === other.site || isInside);
  }
}

export class Group {
  readonly members = new Set<Survivor>();
  readonly #bySource = new Map<Mutant["source"], Survivor[]>();
  readonly isEarly: boolean;

  constructor(isEarly: boolean) {
    this.isEarly = isEarly;
  }

  /** Takes it in, unless it cannot be on together with the members. */
  admit(survivor: Survivor): boolean {
    const near = this.#bySource.getOrInsertComputed(survivor.mutant.source, () => []);
    const fits = survivor.tested.isEarly === this.isEarly && this.members.isDisjointFrom(survivor.rivals);
    if (!fits || near.some((each) => each.overlaps(survivor))) return false;
    near.push(survivor);
    this.members.add(survivor);
    return true;
  }
}

export function groupsOf(survivors: readonly Survivor[]): Group[] {
  const groups: Group[] = [];
  for (const survivor of survivors) {
    if (groups.some((group) => group.admit(survivor))) continue;
    groups.push(new Group(survivor.tested.isEarly));
    groups.at(-1)?.admit(survivor);
  }
  return groups;
}

export function separate(some: readonly Survivor[], others: readonly Survivor[]): void {
  for (const one of some)
    for (const other of others) {
      one.rivals.add(other);
      other.rivals.add(one);
    }
}

/** Neighbours are the likeliest to fail or hide one another, so they go to different halves. */
export function halve(survivors: readonly Survivor[]): void {
  separate(
    survivors.filter((_, i) => i % 2 === 0),
    survivors.filter((_, i) => i % 2 === 1),
  );
}
