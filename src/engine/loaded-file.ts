// Loading a test file often takes far longer than its tests. So one load serves many mutants, for those tests that run
// the same way a second time.
import type { TrialResult } from "../runners/protocol.ts";
import { FIRST_SITE } from "../support/signals.ts";
import { type PlainRun, usualFor } from "./coverage.ts";
import type { Mutant } from "./instrument.ts";
import { killsIn } from "./kills.ts";
import type { TestingOptions } from "./mutant-tester.ts";
import type { Request, Workspace } from "./workspace.ts";

/** A file gets no more chances once this many of its tests have shown that they cannot be run twice, and fewer that they can. */
const FEW = 4;

/** What has been learnt of running a file's tests again without loading it again. */
export class Reruns {
  readonly exact = new Set<number>();
  readonly inexact = new Set<number>();

  get areHopeless(): boolean {
    return this.inexact.size >= FEW && this.inexact.size > this.exact.size;
  }
}

/** One test file that stays loaded in a workspace's worker, from one trial to the next. */
export class LoadedFile {
  readonly plainRun: PlainRun;
  readonly #workspace: Workspace;
  readonly #reruns: Reruns;
  #isTrusted = false;
  /** The last test that has run since the load, if all have run once and in their order. */
  #lastInOrder = Infinity;

  constructor(workspace: Workspace, plainRun: PlainRun, reruns: Reruns) {
    this.plainRun = plainRun;
    this.#workspace = workspace;
    this.#reruns = reruns;
  }

  async #run(tests: readonly number[], request: Partial<Request>): Promise<TrialResult> {
    const { file, clean } = this.plainRun;
    const loading = this.#isTrusted ? "reused" : "kept";
    const usual = usualFor(this.plainRun, tests);
    const result = await this.#workspace.run({ file, tests, clean, usual, loading, ...request });
    this.#isTrusted = true;
    this.#lastInOrder = Infinity;
    if (result.needsRestart) this.#workspace.restart();
    return result;
  }

  runWith(mutant: Mutant, tests: readonly number[], options: TestingOptions): Promise<TrialResult> {
    const { site, choice } = mutant;
    const limits = { hasHung: options.isImpatientWith?.(mutant), shortensLimitsAfterHang: true };
    return this.#run(tests, { mutant: { site, choice }, until: options.goal, trace: options.trace, ...limits });
  }

  /** Runs a test that meets nothing but what tests before it have left, as in a run of the whole file. */
  async runInOrder(mutant: Mutant, index: number, options: TestingOptions): Promise<TrialResult> {
    this.#isTrusted &&= index > this.#lastInOrder;
    const result = await this.runWith(mutant, [index], options);
    this.#lastInOrder = index;
    return result;
  }

  /** Whether the test passes with no mutant on, and reaches just what it reached when it was recorded. */
  async #runsAsRecorded(index: number): Promise<boolean> {
    const { outcomes, shared } = this.plainRun;
    const result = await this.#run([index], { until: "failure", trace: true });
    const own = new Set(outcomes[index]?.hits.filter((site) => site >= FIRST_SITE));
    const ran = new Set(result.shared.hits);
    const more = [...ran].filter((site) => site >= FIRST_SITE && !own.has(site));
    const hasPassed = !result.stoppedFrom && killsIn(result, this.plainRun).length === 0;
    return hasPassed && own.isSubsetOf(ran) && (more.length === 0 || new Set(more).isSubsetOf(new Set(shared.hits)));
  }

  /** The control of a failure. Where it fails, either a mutant has left something behind or the test itself does. */
  async control(index: number): Promise<boolean> {
    const { exact, inexact } = this.#reruns;
    const isExact = await this.#runsAsRecorded(index);
    this.#isTrusted = isExact;
    const canRerun =
      isExact || exact.has(index) || ((await this.#runsAsRecorded(index)) && (await this.#runsAsRecorded(index)));
    (canRerun ? exact : inexact).add(index);
    this.#isTrusted &&= canRerun;
    return isExact;
  }
}
