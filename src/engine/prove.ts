// Finds, for each of several tests, one switch under which it fails.
import type { Outcome, Switch } from "../runners/protocol.ts";
import { Clean, type Cleanliness } from "./cleanliness.ts";
import { confirmFailures, repeatsFor } from "./confirm.ts";
import { type Coverage, type PlainRun, usualFor } from "./coverage.ts";
import type { Workspace } from "./workspace.ts";

/** A test that has yet to show that it can fail. */
export interface Candidate<Mutant extends Switch> {
  readonly plainRun: PlainRun;
  readonly index: number;
  /** Likeliest first. */
  readonly mutants: readonly Mutant[];
  /** A `crash` is taken only if the next few mutants bring nothing `certain`. */
  worthOf(outcome: Outcome, mutant: Mutant): "certain" | "crash" | undefined;
  /** Whether a rejection that the mutant leaves unhandled is a crash of the test that ran. */
  ownsRejections?(mutant: Mutant): boolean;
}

export interface Proof<Mutant> {
  mutant?: Mutant | undefined;
  /** A failure did not come again. */
  isUnsteady?: boolean;
  /** What a mutant would have done, had it not been stopped. */
  stoppedFrom?: string;
  /** The mutants under which the test did not fail in any way that could count. */
  readonly useless: Mutant[];
}

/** Most tests fall to their first few mutants; only a longer search is worth starting more workers for. */
const MS_IN_ONE_WORKSPACE = 2000;
const MUTANTS_AFTER_A_CRASH = 15;

class Search<Mutant extends Switch> {
  readonly candidate: Candidate<Mutant>;
  readonly proof: Proof<Mutant> = { useless: [] };
  #untried: Set<Mutant>;
  #crashed: Mutant | undefined;

  constructor(candidate: Candidate<Mutant>) {
    this.candidate = candidate;
    this.#untried = new Set(candidate.mutants);
  }

  get next(): Mutant | undefined {
    return this.proof.mutant ? undefined : this.#untried.values().next().value;
  }

  /** Takes the mutant off its list, if it is still to be tried. The one that crashed waits for its turn. */
  take(mutant: Mutant): boolean {
    return !this.proof.mutant && (mutant !== this.#crashed || mutant === this.next) && this.#untried.delete(mutant);
  }

  /** Whether this failure ends the search, if it is confirmed. The first crash is put back, a little way down the list. */
  accepts(worth: "certain" | "crash", mutant: Mutant): boolean {
    if (worth === "certain" || mutant === this.#crashed) return true;
    if (this.#crashed) return !this.#untried.has(this.#crashed);
    this.#crashed = mutant;
    this.#untried = new Set([...this.#untried].toSpliced(MUTANTS_AFTER_A_CRASH, 0, mutant));
    return false;
  }
}

class Prover<Mutant extends Switch> {
  readonly searches: readonly Search<Mutant>[];
  readonly #coverage: Coverage;
  readonly #needsWholeFile = new Set<PlainRun>();
  #turn = 0;

  constructor(coverage: Coverage, candidates: readonly Candidate<Mutant>[]) {
    this.#coverage = coverage;
    this.searches = candidates.map((candidate) => new Search(candidate));
  }

  /** Tests take turns, and each trial serves all those of its file that have the mutant ahead of them. */
  async work(workspace: Workspace, limitMs: number): Promise<void> {
    for (const start = performance.now(); performance.now() - start < limitMs;) {
      const open = this.searches.filter(({ next }) => next);
      const { next: mutant, candidate } = open[this.#turn++ % open.length] ?? {};
      if (!mutant || !candidate) return;
      // One that does not run the mutant itself would bring all the tests before it into the trial.
      const reaching = this.#reaching(mutant, candidate.plainRun);
      const fits = ({ plainRun, index }: Candidate<Mutant>): boolean =>
        plainRun === candidate.plainRun && (reaching.includes(index) || !reaching.includes(candidate.index));
      const group = open.filter((each) => fits(each.candidate) && each.take(mutant));
      await this.#attempt(workspace, mutant, group, candidate.plainRun.clean);
      const done = this.searches.length - open.length;
      this.#coverage.world.engine.options.onProgress?.("Trying new tests on mutants", done, this.searches.length);
    }
  }

  #reaching({ site }: Mutant, plainRun: PlainRun): readonly number[] {
    return this.#coverage.reach(site).find((reach) => reach.plainRun === plainRun)?.tests ?? [];
  }

  async #attempt(
    workspace: Workspace,
    mutant: Mutant,
    group: readonly Search<Mutant>[],
    clean: Cleanliness,
  ): Promise<void> {
    const { plainRun } = (group[0] as Search<Mutant>).candidate;
    const { site, choice } = mutant;
    const reaching = this.#reaching(mutant, plainRun);
    const isWhole =
      this.#needsWholeFile.has(plainRun) || group.some(({ candidate }) => !reaching.includes(candidate.index));
    const watchesRejections =
      !isWhole && !plainRun.outsideFailure && group.some(({ candidate }) => candidate.ownsRejections?.(mutant));
    let stoppedFrom: string | undefined;
    let hasRejection = false;
    const failuresOf = async (
      searches: readonly Search<Mutant>[],
      isOn: boolean,
      isFirst = false,
    ): Promise<Map<Search<Mutant>, Outcome | undefined>> => {
      const own = searches.map(({ candidate }) => candidate.index);
      const tests = isWhole ? [...Array(Math.max(...own) + 1).keys()] : own;
      const switched = isOn && { mutant: { site, choice }, early: this.#coverage.isEarly(site) };
      const result = await workspace.run({
        file: plainRun.file,
        tests,
        clean,
        tellsOrigins: isFirst,
        // A failure that counts is repeated, with the full limits.
        shortensLimitsAfterHang: isFirst,
        usual: usualFor(plainRun, tests),
        ...switched,
      });
      if (result.needsRestart) workspace.restart();
      stoppedFrom ??= result.stoppedFrom;
      const isRejected = Boolean(watchesRejections && result.outsideFailure && !result.outsideFailure.isInHook);
      hasRejection ||= isRejected;
      const outcomes = searches.flatMap((search) => {
        const usual = plainRun.outcomes[search.candidate.index];
        const outcome = result.outcomes.find(({ index, name }) => index === usual?.index && name === usual.name);
        // Without the mutant, only a pass will do.
        const fails = isRejected || (isOn ? outcome?.failure : outcome?.status !== "pass");
        return fails ? [[search, outcome] as const] : [];
      });
      return new Map(outcomes);
    };

    const start = performance.now();
    const failures = await failuresOf(group, true, true);
    const repeats = repeatsFor(performance.now() - start);
    // A stop and a rejection each belong to one test, and running them one by one tells which.
    if ((stoppedFrom || hasRejection) && !isWhole && group.length > 1) {
      for (const search of group) await this.#attempt(workspace, mutant, [search], clean);
      return;
    }
    const worths = new Map(
      [...failures].map(
        ([search, outcome]) =>
          [search, outcome?.failure ? search.candidate.worthOf(outcome, mutant) : "crash"] as const,
      ),
    );
    const failed = group.filter((search) => {
      const worth = worths.get(search);
      if (stoppedFrom) search.proof.stoppedFrom = stoppedFrom;
      else if (!worth) search.proof.useless.push(mutant);
      return worth && search.accepts(worth, mutant);
    });
    const { confirmed, failAnyway, unsteady } = await confirmFailures(failed, {
      withFault: async (searches) => [...(await failuresOf(searches, true)).keys()],
      withoutFault: async (searches) => [...(await failuresOf(searches, false)).keys()],
      repeats,
    });
    for (const { proof } of unsteady) proof.isUnsteady = true;
    for (const { proof } of confirmed) proof.mutant ??= mutant;
    if (failAnyway.length === 0 || (isWhole && clean >= Clean.process)) return;
    // Such a test needs the tests before it, or else a process that has run no mutant.
    this.#needsWholeFile.add(plainRun);
    await this.#attempt(workspace, mutant, failAnyway, isWhole ? Clean.process : clean);
  }
}

/** Gives the proofs in the order of the candidates. */
export async function prove<Mutant extends Switch>(
  coverage: Coverage,
  candidates: readonly Candidate<Mutant>[],
): Promise<Proof<Mutant>[]> {
  const { world } = coverage;
  const prover = new Prover(coverage, candidates);
  const isOpen = (): boolean => prover.searches.some(({ next }) => next);
  if (isOpen()) await world.withWorkspace((workspace) => prover.work(workspace, MS_IN_ONE_WORKSPACE));
  if (isOpen())
    await world.each(Array(world.engine.throttle.limit).fill(0), (workspace) => prover.work(workspace, Infinity));
  return prover.searches.map(({ proof }) => proof);
}
