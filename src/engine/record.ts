// Makes the recorded run of one test file, in a way that gives the outcomes of the project's own command.
import type { Outcome, TrialResult } from "../runners/protocol.ts";
import { runAroundStops } from "./around-stops.ts";
import { Clean, type Cleanliness } from "./cleanliness.ts";
import { modeOf } from "./copy.ts";
import { recordOldCode } from "./old-code.ts";
import { agree, passingIn, type Reference } from "./reference.ts";
import { failuresOf, type Workspace } from "./workspace.ts";
import type { World } from "./world.ts";

export interface Recording {
  readonly result: TrialResult;
  readonly clean: Cleanliness;
  /** The names of the tests on which identical runs disagreed. */
  readonly flaky: readonly string[];
  readonly uninstrumentedOnly: readonly Outcome[];
}

const skipsIn = ({ outcomes }: TrialResult): number => outcomes.filter(({ status }) => status === "skip").length;

function differing(a: TrialResult, b: TrialResult): string[] {
  const isSame = (one: Outcome, i: number): boolean =>
    b.outcomes[i]?.name !== one.name || b.outcomes[i].status === one.status;
  return a.outcomes.filter((one, i) => !isSame(one, i)).map(({ name }) => name);
}

/** A failure or a skip in a used worker is looked at again in a fresh one. */
async function recordInWorker({ content }: World, workspace: Workspace, file: string): Promise<Recording> {
  const wasUnused = workspace.hasUnusedWorkerFor(file);
  const first = await runAroundStops(workspace, { file, record: true });
  if (first.stoppedFrom) return { result: first, clean: Clean.files, flaky: [], uninstrumentedOnly: [] };
  const failures = failuresOf(first).length;
  // A dependency such as dotenv sets its variables only for the first file that loads it.
  const maySkipWrongly = !wasUnused && skipsIn(first) > 0 && /\benv\b/.test(content.project.files.text(file) ?? "");
  if (failures === 0 && !maySkipWrongly)
    return { result: first, clean: Clean.files, flaky: [], uninstrumentedOnly: [] };

  const again = await workspace.run({ file, record: true, clean: Clean.process });
  const needsFresh = !wasUnused && (failuresOf(again).length < failures || skipsIn(again) < skipsIn(first));
  return {
    result: { ...(needsFresh ? again : first), startup: [...first.startup, ...again.startup] },
    clean: needsFresh ? Clean.process : Clean.files,
    flaky: wasUnused ? differing(first, again) : [],
    uninstrumentedOnly: [],
  };
}

/** The tests that fail in `result`, and pass with nothing instrumented. */
function uninstrumentedOnlyIn(result: TrialResult, plain: TrialResult): Outcome[] {
  const passing = passingIn(plain);
  const failing = result.loadFailure ? plain.outcomes : result.outcomes.filter(({ failure }) => failure);
  return failing
    .filter(({ name }) => passing.has(name))
    .map((each) => ({ ...each, status: "pass", failure: undefined }));
}

/** Instrumented code is not type-checked, so it can pass where the project's own command fails. */
function withFailuresOf(plain: TrialResult, result: TrialResult): TrialResult {
  if (plain.loadFailure) return { ...result, outcomes: [], loadFailure: plain.loadFailure };
  const failures = new Map(plain.outcomes.flatMap(({ name, failure }) => (failure ? [[name, failure] as const] : [])));
  const outcomes = result.outcomes.map(
    (each): Outcome => (failures.has(each.name) ? { ...each, status: "fail", failure: failures.get(each.name) } : each),
  );
  return { ...result, outcomes, outsideFailure: plain.outsideFailure };
}

/** Any failure is confirmed the plain way, and so is a file that `reference` has been started on. */
export async function record(
  world: World,
  reference: Reference,
  workspace: Workspace,
  file: string,
): Promise<Recording> {
  const { engine, content } = world;
  if (content.project !== engine.project)
    return { result: await recordOldCode(workspace, file), clean: Clean.files, flaky: [], uninstrumentedOnly: [] };
  const living = await recordInWorker(world, workspace, file);
  const isQuiet = failuresOf(living.result).length + living.flaky.length === 0;
  if ((isQuiet && !reference.has(file)) || living.result.stoppedFrom) return living;
  const first = await reference.of(file);
  const lackedSiblings = failuresOf(first).length > 0 && (await workspace.needsSiblings(file));
  const plain = lackedSiblings ? await reference.again(file) : first;
  // A stand-in for a file that cannot be parsed is in the world, and not in its reference.
  const isOfChange = modeOf(content, engine) !== "contained";
  if (agree(living.result, plain) && living.flaky.length === 0) return living;
  if (!isOfChange && uninstrumentedOnlyIn(living.result, plain).length === 0) return living;

  const hasDoubt = living.flaky.length > 0 || failuresOf(plain).length > 0;
  const flaky = hasDoubt ? differing(plain, await reference.again(file)) : [];
  if (flaky.length > 0) return { ...living, flaky };
  const result = await workspace.run({ file, record: true, clean: Clean.plainWay });
  const uninstrumentedOnly = uninstrumentedOnlyIn(result, plain);
  if (uninstrumentedOnly.length > 0 && agree(result, living.result))
    return {
      ...living,
      uninstrumentedOnly: uninstrumentedOnlyIn(living.result, plain).filter(({ name }) => !living.flaky.includes(name)),
    };
  engine.takePlainWay(file);
  return { result: isOfChange ? withFailuresOf(plain, result) : result, clean: Clean.files, flaky, uninstrumentedOnly };
}
