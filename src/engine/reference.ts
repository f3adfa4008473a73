import type { Outcome, TrialResult } from "../runners/protocol.ts";
import { FIRST_SITE } from "../support/signals.ts";
import { World } from "./world.ts";

const namesWith = ({ outcomes }: TrialResult, wanted: Outcome["status"]): Set<string> =>
  new Set(outcomes.flatMap(({ name, status }) => (status === wanted ? [name] : [])));

/** Whether two runs of a file came to the same. Names are counted, since a worker may spell a row's title its own way. */
export function agree(a: TrialResult, b: TrialResult): boolean {
  const shapeOf = (result: TrialResult): string =>
    String([
      namesWith(result, "pass").size,
      namesWith(result, "fail").size,
      Boolean(result.loadFailure),
      namesWith(result, "fail").size === 0 && Boolean(result.outsideFailure),
    ]);
  return shapeOf(a) === shapeOf(b);
}

/** The names of the tests that pass in a run, wherever they occur in it. */
export function passingIn(result: TrialResult): Set<string> {
  const failing = namesWith(result, "fail");
  return new Set([...namesWith(result, "pass")].filter((name) => !failing.has(name)));
}

/** What the project's own command makes of a world's test files, with nothing instrumented. */
export class Reference {
  readonly world: World;
  readonly #results = new Map<string, Promise<TrialResult>>();
  readonly #passingAlone = new Map<string, Promise<Set<string>>>();

  constructor({ engine, content, listings }: World) {
    this.world = new World(engine, { ...content, overlay: new Map(), siteCount: FIRST_SITE }, listings);
  }

  /** Starts one run for all of `files`, ahead of their being asked for. */
  start(files: readonly string[]): void {
    const pending = files.filter((file) => !this.#results.has(file));
    if (pending.length === 0) return;
    const all = this.world.withWorkspace((workspace) => workspace.runPlainly(pending));
    for (const file of pending) {
      const result = all.then((results) => results.get(file) as TrialResult);
      // Whoever asks for it gets the error.
      result.catch(() => {});
      this.#results.set(file, result);
    }
  }

  has(file: string): boolean {
    return this.#results.has(file);
  }

  of(file: string): Promise<TrialResult> {
    this.start([file]);
    return this.#results.get(file) as Promise<TrialResult>;
  }

  /** The tests that pass where the file is run with no other. */
  passingAlone(file: string): Promise<Set<string>> {
    return this.#passingAlone.getOrInsertComputed(file, async () => {
      const results = await this.world.withWorkspace((workspace) => workspace.runPlainly([file]));
      return passingIn(results.get(file) as TrialResult);
    });
  }

  again(file: string): Promise<TrialResult> {
    this.#results.delete(file);
    return this.of(file);
  }
}
