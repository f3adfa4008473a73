import { byKey } from "../runners/identity.ts";
import { type Effort, type Outcome, stopsTrial, type Trial, type TrialResult } from "../runners/protocol.ts";

type Selection = Pick<Trial, "tests" | "ignore" | "until">;

function joinEfforts(a: Effort, b: Effort): Effort {
  return { hits: [...new Set([...a.hits, ...b.hits])], fuel: Math.max(a.fuel, b.fuel), ms: Math.max(a.ms, b.ms) };
}

function weightOf({ status, failure }: Outcome): number {
  return ["skip", "pass", "fail"].indexOf(status) + Number(failure?.cause === "assertion");
}

function join(a: TrialResult, b: TrialResult): TrialResult {
  const runs = [...Map.groupBy([...a.outcomes, ...b.outcomes], ({ index }) => index).values()];
  const outcomes = runs.map((each) =>
    each.reduce((one, other) => ({ ...(weightOf(other) > weightOf(one) ? other : one), ...joinEfforts(one, other) })),
  );
  return {
    outcomes: outcomes.sort((one, other) => one.index - other.index),
    shared: joinEfforts(a.shared, b.shared),
    startup: [...a.startup, ...b.startup],
    loadFailure: a.loadFailure ?? b.loadFailure,
    outsideFailure: a.outsideFailure ?? b.outsideFailure,
    cpuMs: Math.max(a.cpuMs, b.cpuMs),
    needsRestart: a.needsRestart || b.needsRestart,
    stoppedFrom: a.stoppedFrom ?? b.stoppedFrom,
  };
}

/**
 * A test file that several of its runner's projects run, seen as one. Tests of the same name are one test, which fails
 * if it fails in any project.
 */
export class Variants {
  readonly #count: number;
  readonly #positions = new Map<string, number>();
  /** For each project, where each of its tests stands among those of all. Its first run, which is whole, settles that. */
  readonly #lists = new Map<number, readonly number[]>();

  constructor(count: number) {
    this.#count = count;
  }

  #learn(variant: number, { outcomes }: TrialResult): readonly number[] {
    const list = [...byKey(outcomes).keys()].map((key) =>
      this.#positions.getOrInsertComputed(key, () => this.#positions.size),
    );
    if (list.length > 0) this.#lists.set(variant, list);
    return list;
  }

  async run(
    { tests, ignore, until }: Selection,
    runIn: (own: Selection & { variant: number }) => Promise<TrialResult>,
  ): Promise<TrialResult> {
    const results: TrialResult[] = [];
    for (let variant = 0; variant < this.#count; variant++) {
      const known = this.#lists.get(variant);
      const own = (all: readonly number[] | undefined): number[] | undefined =>
        all && known?.flatMap((position, index) => (all.includes(position) ? [index] : []));
      const result = await runIn({ variant, tests: own(tests), ignore: own(ignore) });
      const list = known ?? this.#learn(variant, result);
      // A mutant can make tests that were not there.
      const placed = (each: Outcome): Outcome => ({
        ...each,
        index: list[each.index] ?? this.#positions.size + each.index,
      });
      const outcomes = result.outcomes.map(placed);
      results.push({ ...result, outcomes });
      if (result.stoppedFrom || outcomes.some((each) => stopsTrial({ until, ignore }, each))) break;
    }
    return results.reduce(join);
  }
}
