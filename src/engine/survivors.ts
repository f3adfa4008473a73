// A mutant that the tests which reach it have missed may still fail a test that reads what those cached. Or it may live
// on what an earlier trial left behind. So it must also pass its files whole, in a new process. Many share each process.
import { Clean } from "./cleanliness.ts";
import { type Coverage, type PlainRun, usualFor } from "./coverage.ts";
import type { Mutant } from "./instrument.ts";
import { killsIn, sitesIn } from "./kills.ts";
import type { MutantTester, TestedMutant } from "./mutant-tester.ts";
import type { Workspace } from "./workspace.ts";

export type Settle = (mutant: Mutant, tested: TestedMutant) => void;

class Survivor {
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
    this.open = new Set(this.files);
    this.sites = new Set(tested.basis.sites);
  }

  /** A mutant of a block or an expression takes the place of those inside it. */
  overlaps({ mutant: other }: Survivor): boolean {
    const { site, source, mutation } = this.mutant;
    const isInside = mutation.start < other.mutation.end && other.mutation.start < mutation.end;
    return source === other.source && (site === other.site || isInside);
  }
}

class Group {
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

function groupsOf(survivors: readonly Survivor[]): Group[] {
  const groups: Group[] = [];
  for (const survivor of survivors) {
    if (groups.some((group) => group.admit(survivor))) continue;
    groups.push(new Group(survivor.tested.isEarly));
    groups.at(-1)?.admit(survivor);
  }
  return groups;
}

function separate(some: readonly Survivor[], others: readonly Survivor[]): void {
  for (const one of some)
    for (const other of others) {
      one.rivals.add(other);
      other.rivals.add(one);
    }
}

/** Neighbours are the likeliest to fail or hide one another, so they go to different halves. */
function halve(survivors: readonly Survivor[]): void {
  separate(
    survivors.filter((_, i) => i % 2 === 0),
    survivors.filter((_, i) => i % 2 === 1),
  );
}

/** Runs the members' open files with all of them on. Gives each one that failed a file with no other to blame. */
async function runGroup(workspace: Workspace, { members, isEarly }: Group): Promise<Map<Survivor, PlainRun>> {
  const all = [...members];
  const [first, ...others] = all.map(({ mutant: { site, choice } }) => ({ site, choice }));
  const suspects = new Map<Survivor, PlainRun>();
  const renewed = new Set<unknown>();
  const sites = new Set<number>();
  await workspace.restoreFiles();
  for (const plainRun of new Set(all.flatMap(({ open }) => [...open]))) {
    const { file, unreliable } = plainRun;
    const [suite] = workspace.copy.content.project.suitesOf(file);
    if (!renewed.has(suite) && !workspace.hasUnusedWorkerFor(file)) workspace.restart();
    renewed.add(suite);
    const result = await workspace.run({
      file,
      mutant: first && { ...first, others },
      early: isEarly,
      trace: true,
      ignore: [...unreliable],
      until: unreliable.size > 0 ? undefined : "failure",
      clean: plainRun.clean,
      usual: usualFor(plainRun),
    });
    if (result.needsRestart) workspace.restart();
    const ran = new Set(sitesIn(result));
    for (const site of ran) sites.add(site);
    const reaching = all.filter(({ files }) => files.has(plainRun));
    const due = reaching.filter(({ open }) => open.has(plainRun));
    if (result.stoppedFrom || killsIn(result, plainRun).length > 0) {
      if (reaching.length === 1) suspects.getOrInsert(reaching[0] as Survivor, plainRun);
      else halve(reaching);
      continue;
    }
    const hasRun = ({ mutant }: Survivor): boolean => reaching.length === 1 || (isEarly ? sites : ran).has(mutant.site);
    const [passed, hidden] = [due.filter(hasRun), due.filter((each) => !hasRun(each))];
    for (const { open } of passed) open.delete(plainRun);
    // The outermost of those that hide another has run itself.
    const hiding = reaching.filter(hasRun);
    if (hiding.length > 0) separate(hidden, hiding);
    else halve(reaching);
  }
  for (const member of members) for (const site of sites) member.sites.add(site);
  return suspects;
}

/** Settles each of these mutants: it has passed all its files, or one of them has killed it after all. */
export async function confirmSurvivors(
  coverage: Coverage,
  tester: MutantTester,
  candidates: ReadonlyMap<Mutant, TestedMutant>,
  settle: Settle,
): Promise<void> {
  const inOrder = [...candidates].sort(([a], [b]) => a.site - b.site || a.choice - b.choice);
  const unsettled = new Set(inOrder.map(([mutant, tested]) => new Survivor(coverage, mutant, tested)));
  const end = (survivor: Survivor, tested: TestedMutant): void => {
    unsettled.delete(survivor);
    settle(survivor.mutant, tested);
  };
  while (unsettled.size > 0)
    await coverage.world.each(groupsOf([...unsettled]), async (workspace, group) => {
      for (const [survivor, onlyFile] of await runGroup(workspace, group)) {
        const { isEarly } = survivor.tested;
        const alone = await tester.test(workspace, survivor.mutant, { clean: Clean.process, isEarly, onlyFile });
        if (alone.mutantResult.kills.length > 0 || alone.mutantResult.stoppedFrom) end(survivor, alone);
        else survivor.open.delete(onlyFile);
      }
      for (const survivor of group.members)
        if (unsettled.has(survivor) && survivor.open.size === 0)
          end(survivor, { ...survivor.tested, basis: { sites: survivor.sites } });
    });
}
