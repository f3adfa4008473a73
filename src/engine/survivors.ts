// A mutant that the tests which reach it have missed may still fail a test that reads what those cached. Or it may live
// on what an earlier trial left behind. So it must also pass its files whole, in a new process. Many share each process.
import type { TrialResult } from "../runners/protocol.ts";
import { sum } from "../support/collections.ts";
import { Clean } from "./cleanliness.ts";
import { type Coverage, type PlainRun, usualFor } from "./coverage.ts";
import { testsAffectedBy } from "./differences.ts";
import type { Mutant } from "./instrument.ts";
import { killsIn, sitesIn } from "./kills.ts";
import type { MutantTester, TestedMutant } from "./mutant-tester.ts";
import type { Workspace } from "./workspace.ts";

export type Settle = (mutant: Mutant, tested: TestedMutant) => void;

const WORTH_REHEARSING_MS = 500;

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

function runWith(
  workspace: Workspace,
  on: readonly Survivor[],
  plainRun: PlainRun,
  tests?: number[],
): Promise<TrialResult> {
  const [first, ...others] = on.map(({ mutant: { site, choice } }) => ({ site, choice }));
  const { file, unreliable, clean } = plainRun;
  return workspace.run({
    file,
    tests,
    mutant: first && { ...first, others },
    early: on[0]?.tested.isEarly,
    trace: true,
    ignore: [...unreliable],
    until: unreliable.size > 0 ? undefined : "failure",
    clean,
    usual: usualFor(plainRun, tests),
  });
}

const isBad = (result: TrialResult, plainRun: PlainRun): boolean =>
  Boolean(result.stoppedFrom) || killsIn(result, plainRun).length > 0;

/**
 * Finds the survivor whose joining makes a test fail, and keeps it from those before it. Nothing is returned if the
 * failure does not come again in this worker, or comes with no mutant on.
 */
async function findCulprit(
  workspace: Workspace,
  on: readonly Survivor[],
  plainRun: PlainRun,
  result: TrialResult,
): Promise<{ culprit: Survivor; failsAlone: boolean } | undefined> {
  const index = killsIn(result, plainRun)[0]?.index;
  // Switching other early mutants on takes a new process each time, as halving the group does.
  if (index === undefined || on[0]?.tested.isEarly || workspace.takesPlainWay(plainRun.file)) return undefined;
  const hits = new Set(sitesIn(result));
  const ran = on.filter(({ mutant }) => hits.has(mutant.site));
  const fails = async (some: readonly Survivor[]): Promise<boolean> =>
    isBad(await runWith(workspace, some, plainRun, [index]), plainRun);
  if (!(await fails(ran)) || (await fails([]))) return undefined;
  let [passing, failing] = [0, ran.length];
  while (failing - passing > 1) {
    const middle = (passing + failing) >> 1;
    if (await fails(ran.slice(0, middle))) failing = middle;
    else passing = middle;
  }
  const culprit = ran[passing];
  if (!culprit) return undefined;
  separate([culprit], ran.slice(0, passing));
  return { culprit, failsAlone: passing === 0 || (await fails([culprit])) };
}

/** Some survivors that are on together. */
class GroupRun {
  /** Each one that failed a file with no other to blame. */
  readonly suspects = new Map<Survivor, PlainRun>();
  readonly #workspace: Workspace;
  readonly #members: Set<Survivor>;

  constructor(workspace: Workspace, { members }: Group) {
    this.#workspace = workspace;
    this.#members = new Set(members);
  }

  get #files(): Set<PlainRun> {
    return new Set([...this.#members].flatMap(({ open }) => [...open]));
  }

  /** Gives those that the file has failed for, or whose site it did not run, and sees that they get other company. */
  async #misfits(plainRun: PlainRun, result: TrialResult, ran: ReadonlySet<number>): Promise<Survivor[]> {
    const reaching = [...this.#members].filter(({ files }) => files.has(plainRun));
    const [only] = reaching;
    if (isBad(result, plainRun)) {
      const found =
        reaching.length === 1 && only
          ? { culprit: only, failsAlone: true }
          : await findCulprit(this.#workspace, reaching, plainRun, result);
      if (found?.failsAlone) this.suspects.getOrInsert(found.culprit, plainRun);
      if (!found) halve(reaching);
      return found ? [found.culprit] : reaching;
    }
    const hiding = reaching.filter(({ mutant }) => reaching.length === 1 || ran.has(mutant.site));
    const hidden = reaching.filter((each) => each.open.has(plainRun) && !hiding.includes(each));
    // The outermost of those that hide another has run itself.
    if (hiding.length > 0) separate(hidden, hiding);
    else halve(reaching);
    return hidden;
  }

  /** Where the tests take less than a new process does, a used one first sorts out the members that do not fit. */
  async rehearse(): Promise<void> {
    const files = this.#files;
    const testMs = sum([...files], ({ outcomes }) => sum(outcomes, ({ ms }) => ms));
    const isFree = (plainRun: PlainRun): boolean =>
      this.#workspace.hasUnusedWorkerFor(plainRun.file) || plainRun.clean >= Clean.process;
    if (this.#members.size < 2 || testMs > WORTH_REHEARSING_MS || files.values().some(isFree)) return;
    for (const plainRun of files)
      for (let isOver = false; !isOver && this.#files.has(plainRun);) {
        const result = await runWith(this.#workspace, [...this.#members], plainRun);
        const misfits = await this.#misfits(plainRun, result, new Set(sitesIn(result)));
        for (const each of misfits) this.#members.delete(each);
        isOver = !isBad(result, plainRun) || misfits.length === 0;
      }
  }

  /** Runs the members' open files in a new process. */
  async perform(): Promise<void> {
    const workspace = this.#workspace;
    const all = [...this.#members];
    const renewed = new Set<unknown>();
    const sites = new Set<number>();
    await workspace.restoreFiles();
    for (const plainRun of this.#files) {
      const [suite] = workspace.copy.content.project.suitesOf(plainRun.file);
      if (!renewed.has(suite) && !workspace.hasUnusedWorkerFor(plainRun.file)) workspace.restart();
      renewed.add(suite);
      const result = await runWith(workspace, all, plainRun);
      if (result.needsRestart) workspace.restart();
      const ran = new Set(sitesIn(result));
      for (const site of ran) sites.add(site);
      const misfits = await this.#misfits(plainRun, result, all[0]?.tested.isEarly ? sites : ran);
      // The search for a culprit has run the code without some members, and may have left that behind.
      if (isBad(result, plainRun)) renewed.delete(suite);
      else for (const member of all) if (!misfits.includes(member)) member.open.delete(plainRun);
    }
    for (const member of all) for (const site of sites) member.sites.add(site);
  }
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
  const endPassed = (survivors: Iterable<Survivor>): void => {
    for (const survivor of survivors)
      if (unsettled.has(survivor) && survivor.open.size === 0)
        end(survivor, { ...survivor.tested, basis: { sites: survivor.sites } });
  };
  endPassed(unsettled);
  while (unsettled.size > 0)
    await coverage.world.each(groupsOf([...unsettled]), async (workspace, group) => {
      const run = new GroupRun(workspace, group);
      if (!group.isEarly) await run.rehearse();
      await run.perform();
      for (const [survivor, onlyFile] of run.suspects) {
        const { isEarly } = survivor.tested;
        const alone = await tester.test(workspace, survivor.mutant, { clean: Clean.process, isEarly, onlyFile });
        if (alone.mutantResult.kills.length > 0 || alone.mutantResult.stoppedFrom) end(survivor, alone);
        else survivor.open.delete(onlyFile);
      }
      endPassed(group.members);
    });
}
