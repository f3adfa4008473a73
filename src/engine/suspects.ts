// A failure in a file that stays loaded may come from the mutant, from chance, or from what an earlier trial left.
import type { TrialResult } from "../runners/protocol.ts";
import type { Mutant } from "./instrument.ts";
import { type IndexedKill, killsIn, mayBeOfBusyMachine, sitesIn } from "./kills.ts";
import type { LoadedFile } from "./loaded-file.ts";
import { type MutantTester, meetsGoal, type TestedMutant, type TestingOptions } from "./mutant-tester.ts";

/** A failure that is a kill if it comes again on a new load. */
export interface Suspect {
  readonly mutant: Mutant;
  readonly kill: Required<IndexedKill>;
  readonly result: TrialResult;
}

/** Tells which failures in one loaded file are kills. */
export class Suspects {
  readonly #loaded: LoadedFile;
  readonly #options: TestingOptions;
  readonly #tester: MutantTester;

  constructor(loaded: LoadedFile, options: TestingOptions, tester: MutantTester) {
    this.#loaded = loaded;
    this.#options = options;
    this.#tester = tester;
  }

  /** Gives the next result, if the test fails in it too. */
  async #repeated({ kill }: Suspect, run: () => Promise<TrialResult>): Promise<TrialResult | undefined> {
    const { plainRun } = this.#loaded;
    const last = await this.#tester.repeat([kill], plainRun, 1, run);
    return last && !last.stoppedFrom && meetsGoal(this.#options.goal, killsIn(last, plainRun)) ? last : undefined;
  }

  /** A hang that is no doing of a busy machine has shown itself by passing its limits. */
  #isSureHang({ kill }: Suspect): boolean {
    return kill.failure.cause === "hang" && !mayBeOfBusyMachine(kill, this.#loaded.plainRun);
  }

  #isTakenOnTrust(suspect: Suspect): boolean {
    return Boolean(this.#options.isTentative) && !mayBeOfBusyMachine(suspect.kill, this.#loaded.plainRun);
  }

  /** The failure in a result, if its test then runs as recorded without the mutant, and fails with it once more. */
  async in(mutant: Mutant, result: TrialResult): Promise<Suspect | undefined> {
    const loaded = this.#loaded;
    const found = killsIn(result, loaded.plainRun).find((each) => meetsGoal(this.#options.goal, [each]));
    // These repeats are too few for a test that has failed by chance before.
    if (found?.index === undefined || this.#tester.isUnsteady(found.test)) return undefined;
    const { index } = found;
    const suspect = { mutant, kill: { ...found, index }, result };
    if (!(await loaded.control(index))) return undefined;
    if (this.#isSureHang(suspect) || this.#isTakenOnTrust(suspect)) return suspect;
    return (await this.#repeated(suspect, () => loaded.runWith(mutant, [index], this.#options))) && suspect;
  }

  /**
   * A test may fail only on what its own last run left, as under a mutant that skips a reset. So it must fail on a new
   * load too. `ran` are the sites that have run under the mutant so far.
   */
  async confirm(suspect: Suspect, ran: ReadonlySet<number>): Promise<TestedMutant | undefined> {
    const [{ plainRun }, { mutant, kill }] = [this.#loaded, suspect];
    // An endless loop is known by its steps, so its repeat need not wait as long.
    const options = kill.failure.isEndless ? { ...this.#options, isImpatientWith: () => true } : this.#options;
    const last = this.#isTakenOnTrust(suspect)
      ? suspect.result
      : await this.#repeated(suspect, () => this.#loaded.runInOrder(mutant, kill.index, options));
    if (!last || !sitesIn(last).includes(mutant.site)) return undefined;
    return {
      mutantResult: { kills: killsIn(last, plainRun).map(({ test, failure }) => ({ test, failure })), reachedBy: [] },
      basis: { decisive: { file: plainRun.file, tests: [kill.index] }, sites: ran.union(new Set(sitesIn(last))) },
      killer: { plainRun, index: kill.index },
      isEarly: false,
    };
  }
}
