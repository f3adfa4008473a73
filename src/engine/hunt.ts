import { languageNameOf } from "../languages/index.ts";
import { applyMutation } from "../languages/text.ts";
import type { Effort, Failure, TrialResult } from "../runners/protocol.ts";
import { chunks, entryOf, groupBy, sum } from "../support/collections.ts";
import type { Mutant } from "./instrument.ts";
import type { Lane, Request } from "./lane.ts";
import { type Killer, planSteps, type Step } from "./steps.ts";
import { type Baseline, passingTests, type Reach, type Survey, usualFor } from "./survey.ts";

export interface TestRef {
  readonly file: string;
  /** Empty for a failure outside any test. */
  readonly name: string;
}

export interface Catch {
  readonly test: TestRef;
  readonly failure: Failure;
}

/** What became of a mutant: the failures that it caused, and the tests that ran it. */
export interface Hunt {
  readonly catches: readonly Catch[];
  /** Empty if something caught it. */
  readonly reachedBy: readonly TestRef[];
}

/** What a hunt's answer rests on. */
export interface Grounds {
  /** The trial that ended it, if one did. Otherwise it rests on every file that reaches the mutant. */
  readonly decisive?: { readonly file: string; readonly tests: readonly number[] } | undefined;
  /** Every site that ran under the mutant. */
  readonly sites: ReadonlySet<number>;
}

export type Report = (mutant: Mutant, hunt: Hunt, grounds?: Grounds) => void;

/** `failure`: any failure ends a hunt. `assertion`: it goes on past crashes. */
export type Goal = "failure" | "assertion";

export interface HuntOptions {
  /** Give each answer with all its grounds. */
  readonly trace?: boolean;
  /** Run only the tests that reach a mutant. A kill is as real as ever, but a survivor is not proven. */
  readonly isHasty?: boolean;
}

interface Pursuit {
  readonly hunt: Hunt;
  readonly grounds: Grounds;
  readonly killer?: Killer | undefined;
  /** The living worker cannot be trusted with this mutant. */
  readonly isDoubtful?: boolean;
}

export function testsOf(reach: readonly Reach[]): TestRef[] {
  return reach.flatMap(({ baseline: { file, outcomes }, tests }) =>
    tests.map((index) => ({ file, name: outcomes[index]?.name ?? "" })),
  );
}

const BATCH_SIZE = 24;
/** A test that takes this long can pass its runner's time limit on a busy machine, whatever the mutant does. */
const SLOW_TEST_MS = 250;
/** A worker cannot tell the globals that such source adds on loading from a dependency's, and keeps them. */
const SETS_GLOBALS =
  /\b(globalThis|global|window|self|(Object|Array)\.prototype)(\.\w+|\[.*\]) *(\?\?|\|\|)?=[^=]|(assign|definePropert\w+)\((globalThis|global|window)\b/;

/**
 * Neighbouring mutants go to one lane together, where the last killer is tried first. The split depends on the source
 * alone, so the order of tests, and with it every verdict, is the same for any number of jobs or shards.
 */
export function batchesOf(mutants: readonly Mutant[], goal: Goal): Mutant[][] {
  const groups = groupBy(mutants, ({ source, mutation }) =>
    goal === "assertion" ? source : (mutation.within ?? source),
  );
  return [...groups.values()].flatMap((group) => chunks(group, goal === "assertion" ? BATCH_SIZE / 4 : BATCH_SIZE));
}

/** Finds a test that fails under each mutant, or shows that none does. */
export class Hunter {
  readonly #survey: Survey;
  readonly #goal: Goal;
  readonly #options: HuntOptions;
  /** Whether a selection of tests passes with no mutant on. */
  readonly #controls = new Map<string, boolean>();

  constructor(survey: Survey, goal: Goal, options: HuntOptions = {}) {
    this.#options = options;
    this.#survey = survey;
    this.#goal = goal;
  }

  async run(batches: readonly (readonly Mutant[])[], report: Report): Promise<void> {
    const escaped: [Mutant, Hunt][] = [];
    const settle: Report = (mutant, hunt, grounds) => {
      if (!this.#isOver(hunt.catches) && this.#sensitiveTo(mutant).length > 0) escaped.push([mutant, hunt]);
      else report(mutant, hunt, grounds);
    };
    await this.#survey.world.each(batches, (lane, batch) => this.#runBatch(lane, batch, settle));
    await this.#survey
      .plainWorld()
      .each(escaped, async (lane, [mutant, hunt]) => report(mutant, await this.#byHand(lane, mutant, hunt)));
  }

  async #runBatch(lane: Lane, batch: readonly Mutant[], report: Report): Promise<void> {
    let killer: Killer | undefined;
    let unconfirmed: [Mutant, Pursuit][] = [];
    for (const mutant of batch) {
      const pursuit = await this.#pursue(lane, mutant, killer, false);
      killer = pursuit.killer ?? killer;
      unconfirmed.push([mutant, pursuit]);
      if (!lane.isWorn && !pursuit.isDoubtful && mutant !== batch.at(-1)) continue;

      // An earlier mutant may have left something behind that fails tests. Kills stand only if their tests still pass.
      const isSound = await this.#stillPass(
        lane,
        unconfirmed.flatMap(([, each]) => each.killer ?? []),
      );
      if (!isSound) await lane.discard();
      else if (lane.isWorn) lane.renew();
      for (const [each, first] of unconfirmed) {
        const needsRedoing = first.isDoubtful || (!isSound && first.hunt.catches.length > 0);
        if (first.isDoubtful && this.#meetsLitter(each)) await lane.discard();
        const { hunt, grounds } = needsRedoing ? await this.#pursue(lane, each, first.killer, true) : first;
        report(each, hunt, grounds);
      }
      unconfirmed = [];
    }
  }

  async #stillPass(lane: Lane, killers: readonly Killer[]): Promise<boolean> {
    for (const [baseline, found] of groupBy(killers, (killer) => killer.baseline)) {
      const tests = [...new Set(found.map(({ index }) => index))];
      if (!(await this.#passes(lane, { baseline, tests }, false)) && !(await this.#passes(lane, { baseline }, false)))
        return false;
    }
    return true;
  }

  #isOver(catches: readonly Catch[]): boolean {
    return catches.some(({ failure }) => this.#goal === "failure" || failure.cause === "assertion");
  }

  #request({ baseline, tests }: Step, isCareful: boolean): Request {
    const { file, needsFresh, unreliable } = baseline;
    return { file, tests, ignore: [...unreliable], fresh: isCareful || needsFresh, usual: usualFor(baseline, tests) };
  }

  #catchesIn(
    { outcomes, loadFailure, strayFailure }: TrialResult,
    { file, unreliable, strayFailure: usualStray }: Baseline,
  ): (Catch & { index?: number })[] {
    const outside = loadFailure ?? (usualStray ? undefined : strayFailure);
    return [
      ...outcomes.flatMap(({ index, name, failure }) =>
        failure && !unreliable.has(index) ? [{ test: { file, name }, failure, index }] : [],
      ),
      // Only a test can state what code should do.
      ...(outside
        ? [
            {
              test: { file, name: "" },
              failure: outside.cause === "assertion" ? { ...outside, cause: "error" as const } : outside,
            },
          ]
        : []),
    ];
  }

  async #passes(lane: Lane, step: Step, isCareful: boolean): Promise<boolean> {
    return (
      this.#catchesIn(await lane.run({ ...this.#request(step, isCareful), until: "failure" }), step.baseline).length ===
      0
    );
  }

  /** Whether the tests that ran under a mutant pass without it: one may need another that was left out. */
  async #control(lane: Lane, step: Step, result: TrialResult): Promise<boolean> {
    if (!step.tests) return true;
    const last = result.outcomes.at(-1)?.index ?? Infinity;
    const tests = step.tests.filter((index) => index <= last);
    const key = `${step.baseline.file} ${tests}`;
    const passes = this.#controls.get(key) ?? (await this.#passes(lane, { ...step, tests }, false));
    return entryOf(this.#controls, key, () => passes);
  }

  /** One step under a mutant. Nothing is returned if its tests fail without the mutant too. */
  async #take(lane: Lane, step: Step, mutated: Partial<Request>, isCareful: boolean): Promise<TrialResult | undefined> {
    const run = (): Promise<TrialResult> => lane.run({ ...this.#request(step, isCareful), ...mutated });
    let result = await run();
    const isSlow = (index: number): boolean => (step.baseline.outcomes[index]?.ms ?? 0) > SLOW_TEST_MS;
    if (result.outcomes.some(({ index, failure }) => failure?.cause === "hang" && isSlow(index))) result = await run();
    const found = this.#catchesIn(result, step.baseline);
    if (found.length === 0) return result;
    // A mere crash does not end this hunt, and the run of the whole file will show it again, with no control needed.
    if (step.tests && !this.#isOver(found)) return undefined;
    if (!isCareful) return (await this.#control(lane, step, result)) ? result : undefined;
    if (await this.#passes(lane, step, true)) return result;

    // This mutant, or an earlier one, may have damaged the copy. In a new one the control can go first.
    await lane.discard();
    const failures = this.#catchesIn(await lane.run(this.#request(step, true)), step.baseline);
    if (failures.length > 0 && !step.tests) this.#distrust(step.baseline, failures);
    if (failures.length > 0) return undefined;
    const inCleanCopy = await run();
    await lane.discard();
    return inCleanCopy;
  }

  /** With `isCareful`, every trial has a process of its own, and every failure a control. */
  async #pursue(
    lane: Lane,
    mutant: Mutant,
    hint: Killer | undefined,
    isCareful: boolean,
    isEarly = this.#survey.isEarly(mutant.site),
  ): Promise<Pursuit> {
    const { site, choice } = mutant;
    const reach = this.#survey.reach(site);
    const catches: Catch[] = [];
    let killer: Killer | undefined;
    let decisive: Grounds["decisive"];
    const sites = new Set<number>();
    const steps = planSteps(this.#survey, mutant, hint, this.#options.isHasty);
    for (const step of steps) {
      const { baseline } = step;
      const mutated = { mutant: { site, choice }, early: isEarly, until: this.#goal, trace: this.#options.trace };
      const result = await this.#take(lane, step, mutated, isCareful);
      if (!result && !step.tests) return this.#pursue(lane, mutant, hint, true, isEarly);
      if (!result) {
        // Without the tests that they need, these prove nothing either way.
        if (this.#options.isHasty) steps.push({ baseline });
        continue;
      }
      for (const { hits } of [result.shared, ...result.outcomes, { hits: result.startup }])
        for (const hit of hits) sites.add(hit);
      const found = this.#catchesIn(result, baseline);
      if (found.length === 0 || (catches.length > 0 && !this.#isOver(found))) continue;
      catches.push(...found.map(({ test, failure }) => ({ test, failure })));
      const best = found.find((each) => this.#isOver([each])) ?? found[0];
      killer = { baseline, index: best?.index ?? step.tests?.[0] ?? passingTests(baseline)[0] ?? 0 };
      if (!this.#isOver(catches)) continue;
      decisive = { file: baseline.file, tests: result.outcomes.map(({ index }) => index) };
      break;
    }

    const hasRun = reach.length === 0 || sites.has(site);

    // It can have been in a process that outlives trials, such as a server started for the whole run.
    if (!hasRun && catches.length === 0 && isCareful && !isEarly) return this.#pursue(lane, mutant, hint, true, true);
    const reachedBy = catches.length > 0 || !hasRun ? [] : testsOf(reach);
    return {
      hunt: { catches, reachedBy },
      grounds: { decisive, sites },
      killer,
      isDoubtful: catches.length === 0 && (!hasRun || this.#meetsLitter(mutant) || this.#setsGlobals(mutant)),
    };
  }

  #meetsLitter({ site }: Mutant): boolean {
    return this.#survey.reach(site).some(({ baseline }) => baseline.litters);
  }

  #setsGlobals({ site, source }: Mutant): boolean {
    const runsOnLoading = this.#survey.reach(site).some(({ baseline }) => baseline.shared.hits.includes(site));
    return runsOnLoading && languageNameOf(source.path) === "javascript" && SETS_GLOBALS.test(source.text);
  }

  /** A whole file failed with no mutant on, in a clean copy. If running alone does not cure that, its failing tests stop counting. */
  #distrust(baseline: Baseline, failures: readonly { index?: number }[]): void {
    const { engine } = this.#survey.world;
    if (engine.throttle.limit > 1) engine.serialize(`${baseline.file} failed while it ran beside other tests`);
    else
      for (const index of failures.flatMap((each) => each.index ?? passingTests(baseline)))
        baseline.unreliable.add(index);
  }

  #sensitiveTo({ source }: Mutant): Baseline[] {
    const loads = (baseline: Baseline): boolean =>
      baseline.loadFailure !== undefined ||
      this.#survey.isEarly(source.loadSite) ||
      [baseline.shared, ...baseline.outcomes].some(({ hits }) => hits.includes(source.loadSite));
    return [...this.#survey.baselines.values()].filter((baseline) => baseline.sensitive.length > 0 && loads(baseline));
  }

  /** For tests that cannot bear instrumented code, the mutation is made in the file itself. */
  async #byHand(lane: Lane, mutant: Mutant, hunt: Hunt): Promise<Hunt> {
    const catches = [...hunt.catches];
    const reachedBy = [...hunt.reachedBy];
    await lane.withEdit(mutant.source, applyMutation(mutant.source.text, mutant.mutation), async () => {
      for (const baseline of this.#sensitiveTo(mutant)) {
        const { file, sensitive } = baseline;
        const usual = { fuel: 0, ms: 1000, totalMs: sum(sensitive, ({ ms }) => ms) + usualFor(baseline).totalMs };
        const { outcomes, loadFailure } = await lane.run({ file, fresh: true, usual });
        if (loadFailure) catches.push({ test: { file, name: "" }, failure: { ...loadFailure, cause: "error" } });
        const reaches = ({ hits }: Effort = baseline.shared): boolean => hits.includes(mutant.site);
        for (const { index, name } of sensitive)
          if (reaches() || reaches(baseline.outcomes[index])) reachedBy.push({ file, name });
        for (const { index, name, failure } of outcomes) {
          if (failure && sensitive.some((test) => test.index === index))
            catches.push({ test: { file, name }, failure });
        }
      }
    });
    return { catches, reachedBy: catches.length > 0 ? [] : reachedBy };
  }
}
