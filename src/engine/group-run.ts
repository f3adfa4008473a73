// Runs whole test files with many survivors on, and finds those that do not fit in.
import type { TrialResult } from "../runners/protocol.ts";
import { sum } from "../support/collections.ts";
import { Clean } from "./cleanliness.ts";
import { type PlainRun, usualFor } from "./coverage.ts";
import { killsIn, sitesIn } from "./kills.ts";
import { type Group, halve, type Survivor, separate } from "./survivor-groups.ts";
import type { Workspace } from "./workspace.ts";

/** A new process takes at least this long, and at least as long as a file's first load. */
const NEW_PROCESS_MS = 500;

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
  const failsIn = async (tests: number[] | undefined, some: readonly Survivor[]): Promise<boolean> =>
    isBad(await runWith(workspace, some, plainRun, tests), plainRun);
  const tellsApart = async (tests?: number[]): Promise<boolean> =>
    (await failsIn(tests, ran)) && !(await failsIn(tests, []));
  const tests = (await tellsApart([index])) ? [index] : undefined;
  if (!tests && !(await tellsApart())) return undefined;
  const fails = (some: readonly Survivor[]): Promise<boolean> => failsIn(tests, some);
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
export class GroupRun {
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
    const processMs = Math.max(NEW_PROCESS_MS, ...[...files].map(({ shared }) => shared.ms));
    const isFree = (plainRun: PlainRun): boolean =>
      this.#workspace.hasUnusedWorkerFor(plainRun.file) || plainRun.clean >= Clean.process;
    if (this.#members.size < 2 || testMs > processMs || files.values().some(isFree)) return;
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
    const files = [...this.#files];
    for (const plainRun of files) {
      const on = [...this.#members];
      if (!on.some(({ open }) => open.has(plainRun))) continue;
      const [suite] = workspace.copy.content.project.suitesOf(plainRun.file);
      if (!renewed.has(suite)) await workspace.restoreFiles();
      if (!renewed.has(suite) && !workspace.hasUnusedWorkerFor(plainRun.file)) workspace.restart();
      renewed.add(suite);
      const result = await runWith(workspace, on, plainRun);
      if (result.needsRestart) workspace.restart();
      const ran = new Set(sitesIn(result));
      for (const site of ran) sites.add(site);
      const misfits = await this.#misfits(plainRun, result, on[0]?.tested.isEarly ? sites : ran);
      if (!isBad(result, plainRun)) {
        for (const member of on) if (!misfits.includes(member)) member.open.delete(plainRun);
        continue;
      }
      // The search for a culprit has run the code without some members, and may have left that behind, in files too.
      renewed.delete(suite);
      // A culprit would fail the next file too. Without it, the others get this one again.
      if (misfits.length === 1 && this.#members.delete(misfits[0] as Survivor)) files.push(plainRun);
    }
    for (const member of all) for (const site of sites) member.sites.add(site);
  }
}
