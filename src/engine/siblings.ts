// pytest imports every test file before it runs any, so a file may pass only for what another one imports. Importing
// them all takes long, and is done only for a file that is seen to need it.
import type { Project } from "../project/project.ts";
import type { TrialResult } from "../runners/protocol.ts";
import { confirmFailures } from "./confirm.ts";

/** Runs the file in a new process, with no mutant on. `failing` are the tests in question, if they are known. */
type Run = (loadsSiblings: boolean, failing?: readonly number[]) => Promise<TrialResult>;

const FAILURE_TO_LOAD = "";

function failingIn({ outcomes, loadFailure }: TrialResult): string[] {
  return loadFailure ? [FAILURE_TO_LOAD] : outcomes.flatMap(({ name, failure }) => (failure ? [name] : []));
}

async function failsOnlyAlone(run: Run, alone: TrialResult): Promise<boolean> {
  const indices = alone.outcomes.flatMap(({ index, failure }) => (failure ? [index] : []));
  const failingAmong = (loadsSiblings: boolean) => async (names: readonly string[]) => {
    // To pass, a test may need an earlier one of its own file as well.
    const failing = failingIn(await run(loadsSiblings, loadsSiblings ? undefined : indices));
    return names.filter((name) => failing.includes(name) || failing.includes(FAILURE_TO_LOAD));
  };
  const runs = { withFault: failingAmong(false), withoutFault: failingAmong(true), repeats: 2 };
  const { confirmed } = await confirmFailures(failingIn(alone), runs);
  return confirmed.length > 0;
}

export function mayNeedSiblings(project: Project, file: string): boolean {
  return project.suitesOf(file).some(({ runner }) => runner.loadsFilesFirst);
}

/** Which test files need the other files of their suite to be loaded first. */
export class Siblings {
  readonly #needy = new Set<string>();
  readonly #examined = new Map<Project, Map<string, Promise<void>>>();

  areNeededBy(file: string): boolean {
    return this.#needy.has(file);
  }

  /** Finds out, unless that has been done in this state of the project. `alone` is a run of it with no other loaded. */
  examine(project: Project, file: string, run: Run, alone?: TrialResult): Promise<void> {
    return this.#examined.getOrInsert(project, new Map()).getOrInsertComputed(file, async () => {
      if (await failsOnlyAlone(run, alone ?? (await run(false)))) this.#needy.add(file);
    });
  }
}
