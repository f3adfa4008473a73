import type { TrialResult } from "../runners/protocol.ts";
import { overlap } from "../support/collections.ts";
import { Clean, type Cleanliness, cleaner } from "./cleanliness.ts";
import { confirmFailures } from "./confirm.ts";
import { type Coverage, type PlainRun, passingTests, type Reach, usualFor } from "./coverage.ts";
import type { Mutant } from "./instrument.ts";
import {
  hasMoved,
  type IndexedKill,
  type Kill,
  keyOf,
  killsIn,
  mayBeOfBusyMachine,
  sitesIn,
  type TestRef,
} from "./kills.ts";
import { type Killer, planSteps, type Step } from "./trial-order.ts";
import type { Request, Workspace } from "./workspace.ts";

/** What became of a mutant: the failures that it caused, and the tests that ran it. */
export interface MutantResult {
  readonly kills: readonly Kill[];
  /** Empty if some test killed the mutant. */
  readonly reachedBy: readonly TestRef[];
  /** What it would have done, had it not been stopped. It then proves nothing either way. */
  readonly stoppedFrom?: string | undefined;
}

/** What a mutant's result rests on, and so what must be unchanged for the cache to give it again. */
export interface Basis {
  /** The trial that decided the result, if one did. Otherwise the result rests on every file that reaches the mutant. */
  readonly decisive?: { readonly file: string; readonly tests: readonly number[] } | undefined;
  /** Every site that ran under the mutant. */
  readonly sites: ReadonlySet<number>;
}

/** What ends the testing of a mutant: any `failure`, or only a failed `assertion`. */
export type Goal = "failure" | "assertion";

export function meetsGoal(goal: Goal, kills: readonly Kill[]): boolean {
  return kills.some(({ failure }) => goal === "failure" || failure.cause === "assertion");
}

export interface TestingOptions {
  readonly goal: Goal;
  /** Give each result its whole `Basis`. */
  readonly trace?: boolean;
  /** Run only the tests that reach a mutant. A kill is as real as ever, but a survivor is not proven. */
  readonly reachingTestsOnly?: boolean;
  /** The caller confirms the kills that matter to it, so they need not come again here. */
  readonly isTentative?: boolean;
  /** With `reachingTestsOnly`: the mutants for which a short wait is enough, since a hang is confirmed elsewhere. */
  isImpatientWith?(mutant: Mutant): boolean;
  /** Picks the tests that a mutant is tried on by itself, from those that could kill it. */
  narrow?(mutant: Mutant, tests: readonly Reach[]): readonly Reach[];
  /** The test to try first, in place of the one that killed the mutant's neighbour. */
  likelyKiller?(mutant: Mutant): Killer | undefined;
}

/** How far a mutant has come without a kill. */
export interface Unfinished {
  /** The tests that reach it, and that it has not been seen to pass. */
  readonly untried: readonly Reach[];
  /** Every site that has run under it. */
  readonly sites: ReadonlySet<number>;
}

interface MutantOptions {
  readonly soFar?: Unfinished | undefined;
  readonly hint?: Killer | undefined;
  /** From `Clean.process` on, every failure has a control of its own. Default: `Clean.files`. */
  readonly clean?: Cleanliness;
  /** The mutant is on from the moment that the runner starts. */
  readonly isEarly?: boolean;
  /** Begin with this file, whole, and stop there if it passes. */
  readonly onlyFile?: PlainRun | undefined;
  /** Called between two steps, with the killer so far, if the worker should be replaced. */
  beforeRestart?(killer: Killer | undefined): Promise<void>;
}

export interface TestedMutant {
  readonly mutantResult: MutantResult;
  readonly basis: Basis;
  readonly killer?: Killer | undefined;
  /** Its site never ran, which the state of a living worker can explain. */
  readonly needsProcess?: boolean;
  readonly isEarly: boolean;
}

export function testsOf(reach: readonly Reach[]): TestRef[] {
  return reach.flatMap(({ plainRun: { file, outcomes }, tests }) =>
    tests.map((index) => ({ file, name: outcomes[index]?.name ?? "" })),
  );
}

/** How often a kill must come again. A test that has once failed and then passed is believed less. */
const REPEATS = { usual: 1, ofUnsteady: 6 };

const namesOf = (kills: readonly Kill[]): string[] => kills.map(({ test }) => test.name);
const hasHang = (kills: readonly Kill[]): boolean => kills.some(({ failure }) => failure.cause === "hang");

/** Takes one mutant through its steps, and controls each failure. */
export class MutantTester {
  readonly #coverage: Coverage;
  readonly #options: TestingOptions;
  /** Whether a selection of tests passes with no mutant on. */
  readonly #controls = new Map<string, boolean>();
  /** The tests whose failure under some mutant did not come again. */
  readonly #unsteady = new Set<string>();
  #mayPreload = true;

  constructor(coverage: Coverage, options: TestingOptions) {
    this.#options = options;
    this.#coverage = coverage;
  }

  async stillPass(workspace: Workspace, killers: readonly Killer[]): Promise<boolean> {
    for (const [plainRun, found] of Map.groupBy(killers, (killer) => killer.plainRun)) {
      const tests = [...new Set(found.map(({ index }) => index))];
      if (
        !(await this.#passes(workspace, { plainRun, tests }, Clean.files)) &&
        !(await this.#passes(workspace, { plainRun }, Clean.files))
      )
        return false;
    }
    return true;
  }

  /** Tries kills again, and gives the last result. Tests whose failure does not come again are believed less from then on. */
  async repeat(
    kills: readonly Kill[],
    plainRun: PlainRun,
    repeats: number,
    run: () => Promise<TrialResult>,
  ): Promise<TrialResult | undefined> {
    let last: TrialResult | undefined;
    const withFault = async (failed: readonly Kill[]): Promise<readonly Kill[]> => {
      last = await run();
      return overlap(namesOf(failed), namesOf(killsIn(last, plainRun))) ? failed : [];
    };
    const { unsteady } = await confirmFailures(kills, { withFault, repeats });
    for (const { test } of unsteady) this.#unsteady.add(keyOf(test));
    return last;
  }

  isUnsteady(test: TestRef): boolean {
    return this.#unsteady.has(keyOf(test));
  }

  isOver(kills: readonly Kill[]): boolean {
    return meetsGoal(this.#options.goal, kills);
  }

  #request({ plainRun, tests }: Step, clean: Cleanliness): Request {
    const { file, unreliable } = plainRun;
    return {
      file,
      tests,
      ignore: [...unreliable],
      clean: cleaner(clean, plainRun.clean),
      usual: usualFor(plainRun, tests),
    };
  }

  async #passes(workspace: Workspace, step: Step, clean: Cleanliness, start?: Partial<Request>): Promise<boolean> {
    const result = await workspace.run({ ...this.#request(step, clean), until: "failure", ...start });
    return killsIn(result, step.plainRun).length === 0;
  }

  /** Whether the tests that ran under a mutant pass without it: one may need another that was left out, or mind preloading. */
  async #control(workspace: Workspace, step: Step, result: TrialResult, preloads = false): Promise<boolean> {
    if (!step.tests && !preloads) return true;
    const last = result.outcomes.at(-1)?.index ?? Infinity;
    const tests = (step.tests ?? [...step.plainRun.outcomes.keys()]).filter((index) => index <= last);
    const key = `${step.plainRun.file} ${tests} ${preloads}`;
    const start = { early: preloads, preloads };
    const passes = this.#controls.get(key) ?? (await this.#passes(workspace, { ...step, tests }, Clean.files, start));
    if (!passes && !step.tests) this.#mayPreload = false;
    return this.#controls.getOrInsertComputed(key, () => passes);
  }

  /**
   * A crash does not meet the goal, and the run of the whole file will show it again with no control needed.
   * A hang is worth knowing of at once, since it shortens the wait for the next.
   */
  #needsWholeFile({ plainRun, tests }: Step, result: TrialResult): boolean {
    const found = killsIn(result, plainRun);
    return tests !== undefined && !result.loadFailure && !this.isOver(found) && !hasHang(found);
  }

  /** Runs a step under a mutant. A failure that changes its verdict is given only if it comes again. */
  async #runRepeating(workspace: Workspace, step: Step, request: Request, hasCrashed: boolean): Promise<TrialResult> {
    const { plainRun } = step;
    const result = await workspace.run(request);
    const isUnfinished = result.outcomes.some((outcome) => outcome.failure && hasMoved(outcome, plainRun));
    if (isUnfinished && request.until && killsIn(result, plainRun).length === 0)
      return this.#runRepeating(workspace, step, { ...request, until: undefined }, hasCrashed);

    const kills = killsIn(result, plainRun);
    const isDecisive = this.isOver(kills) || !(hasCrashed || this.#needsWholeFile(step, result));
    const repeats = this.#repeatsFor(kills, plainRun, request, isDecisive);
    // A quick test that hung by chance passes at once the next time, so its repeat need not wait as long.
    const isImpatient = kills.every((kill) => hasHang([kill]) && !mayBeOfBusyMachine(kill, plainRun));
    const again = isImpatient ? { ...request, hasHung: true, shortensLimitsAfterHang: true } : request;
    const run = (): Promise<TrialResult> => workspace.run(again);
    let last = (await this.repeat(kills, plainRun, repeats, run)) ?? result;
    // Another test has failed in its place. Either the file fails at random, or the mutant makes it.
    const hasShifted = !overlap(namesOf(kills), namesOf(killsIn(last, plainRun)));
    for (let i = 0; hasShifted && i < REPEATS.ofUnsteady && killsIn(last, plainRun).length > 0; i++) last = await run();
    return isImpatient && !hasShifted ? result : last;
  }

  #repeatsFor(kills: readonly IndexedKill[], plainRun: PlainRun, request: Request, isDecisive: boolean): number {
    const { reachingTestsOnly, isTentative } = this.#options;
    if (kills.some((kill) => mayBeOfBusyMachine(kill, plainRun)))
      return Number(!(request.hasHung && reachingTestsOnly));
    if (isTentative || !isDecisive || kills.some(({ failure }) => failure.isEndless)) return 0;
    return kills.some(({ test }) => this.isUnsteady(test)) ? REPEATS.ofUnsteady : REPEATS.usual;
  }

  /** One step under a mutant. Nothing is returned if its tests fail without the mutant too. */
  async #take(
    workspace: Workspace,
    step: Step,
    mutated: Partial<Request>,
    clean: Cleanliness,
    hasCrashed: boolean,
  ): Promise<TrialResult | undefined> {
    const run = (): Promise<TrialResult> =>
      this.#runRepeating(workspace, step, { ...this.#request(step, clean), ...mutated }, hasCrashed);
    const result = await run();
    if (killsIn(result, step.plainRun).length === 0) return result;
    if (this.#needsWholeFile(step, result)) return undefined;
    if (clean < Clean.process)
      return (await this.#control(workspace, step, result, mutated.preloads)) ? result : undefined;
    if (await this.#passes(workspace, step, clean)) return result;

    // This mutant, or an earlier one, may have damaged the copy. The control and the mutant each get a new one.
    await workspace.discard();
    const failures = killsIn(await workspace.run(this.#request(step, clean)), step.plainRun);
    if (failures.length > 0 && !step.tests) this.#distrust(step.plainRun, failures);
    if (failures.length > 0) return undefined;
    await workspace.discard();
    const inCleanCopy = await run();
    await workspace.discard();
    return inCleanCopy;
  }

  async test(workspace: Workspace, mutant: Mutant, options: MutantOptions): Promise<TestedMutant> {
    const {
      hint,
      clean = Clean.files,
      isEarly = this.#coverage.isEarly(mutant.site),
      beforeRestart,
      onlyFile,
      soFar,
    } = options;
    const { site, choice } = mutant;
    const reach = this.#coverage.reach(site);
    const kills: Kill[] = [];
    let killer: Killer | undefined;
    let decisive: Basis["decisive"];
    const sites = new Set(soFar?.sites);
    const likeliest = this.#options.likelyKiller?.(mutant) ?? hint;
    const { reachingTestsOnly } = this.#options;
    const steps: Step[] = onlyFile
      ? [{ plainRun: onlyFile }]
      : planSteps(this.#coverage, mutant, soFar?.untried ?? reach, likeliest, reachingTestsOnly);
    const wholeFiles = new Set(steps.flatMap(({ plainRun, tests }) => (tests ? [] : plainRun)));
    const runWhole = (plainRun: PlainRun, at = steps.length): void => {
      if (!wholeFiles.has(plainRun)) steps.splice(at, 0, { plainRun });
      wholeFiles.add(plainRun);
    };
    for (const [position, step] of steps.entries()) {
      const { plainRun } = step;
      if (step.tests && kills.length > 0) continue;
      if (workspace.needsRestart) await beforeRestart?.(killer);
      const mutated = {
        hasHung: hasHang(kills) || this.#options.isImpatientWith?.(mutant),
        shortensLimitsAfterHang: this.#options.goal === "assertion" || reachingTestsOnly,
        mutant: { site, choice },
        early: isEarly,
        preloads: isEarly && this.#mayPreload && workspace.canPreload(plainRun.file),
        until: this.#options.goal,
        trace: this.#options.trace,
      };
      const result = await this.#take(workspace, step, mutated, clean, kills.length > 0);
      if (!result && !step.tests)
        return this.test(workspace, mutant, { hint, clean: Clean.process, isEarly, onlyFile });
      if (!result) {
        // Without the tests that they need, these prove nothing either way.
        runWhole(plainRun, position + 1);
        continue;
      }
      if (result.stoppedFrom)
        return {
          mutantResult: { kills: [], reachedBy: [], stoppedFrom: result.stoppedFrom },
          basis: { sites: new Set() },
          isEarly,
        };
      for (const hit of sitesIn(result)) sites.add(hit);
      const found = killsIn(result, plainRun);
      if (found.length === 0 || (kills.length > 0 && !this.isOver(found))) continue;
      kills.push(...found.map(({ test, failure }) => ({ test, failure })));
      const best = found.find((each) => this.isOver([each])) ?? found[0];
      killer = { plainRun, index: best?.index ?? step.tests?.[0] ?? passingTests(plainRun)[0] ?? 0 };
      if (this.isOver(kills)) {
        decisive = { file: plainRun.file, tests: result.outcomes.map(({ index }) => index) };
        break;
      }
      if (result.loadFailure && this.#endsSuite(plainRun)) break;
      // What only crashes so far has to run every file whole, in search of an assertion.
      for (const each of reach) runWhole(each.plainRun);
    }

    const hasRun = reach.length === 0 || sites.has(site);

    // The site may run only in a server that global set-up started, so start the runner again with the mutant on.
    if (!hasRun && kills.length === 0 && clean >= Clean.process && !isEarly && !onlyFile)
      return this.test(workspace, mutant, { hint, clean, isEarly: true });
    const reachedBy = kills.length > 0 || !hasRun ? [] : testsOf(reach);
    return {
      mutantResult: { kills, reachedBy },
      basis: { decisive, sites },
      killer,
      needsProcess: kills.length === 0 && !hasRun,
      isEarly,
    };
  }

  /** Whether the trial that decided a kill fails once more. */
  async killsAgain(workspace: Workspace, mutant: Mutant, tested: TestedMutant, clean: Cleanliness): Promise<boolean> {
    const { plainRun } = tested.killer as Killer;
    const result = await workspace.run({
      ...this.#request({ plainRun, tests: tested.basis.decisive?.tests }, clean),
      mutant: { site: mutant.site, choice: mutant.choice },
      early: tested.isEarly,
      until: this.#options.goal,
    });
    if (result.needsRestart) workspace.restart();
    return killsIn(result, plainRun).length > 0;
  }

  /** Whether the project's own command would run no test, were this file not to load. */
  #endsSuite({ file }: PlainRun): boolean {
    const { project } = this.#coverage.world.content;
    return project.suites().length === 1 && project.suitesOf(file).every(({ runner }) => runner.stopsAtLoadFailure);
  }

  /** A whole file failed with no mutant on, in a clean copy. If running alone does not cure that, its failing tests stop counting. */
  #distrust(plainRun: PlainRun, failures: readonly { index?: number }[]): void {
    const { engine } = this.#coverage.world;
    if (engine.throttle.limit > 1) engine.serialize(`${plainRun.file} failed while it ran beside other tests`);
    else
      for (const index of failures.flatMap((each) => each.index ?? passingTests(plainRun)))
        plainRun.unreliable.add(index);
  }
}
