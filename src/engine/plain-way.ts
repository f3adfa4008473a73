// The plain way: the project's own command in a fresh process, with a reporter added. It needs none of a runner's internals.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { type CommandLine, suiteLine } from "../project/command-lines.ts";
import type { Suite } from "../project/suite.ts";
import { byKey } from "../runners/identity.ts";
import type { SwitchFile } from "../runners/inside/probe.ts";
import { readObservations } from "../runners/observations.ts";
import type { Failure, Observation, Outcome, TrialResult } from "../runners/protocol.ts";
import { FIRST_SITE, Signal, Words } from "../support/signals.ts";
import { Child } from "./child.ts";
import type { Copy } from "./copy.ts";
import type { Engine } from "./engine.ts";

export interface Exit {
  readonly hasPassed: boolean;
  readonly ending: Failure;
  /** The end of what it printed. */
  readonly output: string;
}

export interface SuiteRun extends Exit {
  readonly observations: readonly Observation[];
  /** The sites that any of its processes reached. */
  readonly hits: readonly number[];
  readonly ms: number;
}

export interface SuiteRequest extends SwitchFile {
  /** Without it, all that the suite runs. */
  readonly files?: readonly string[] | undefined;
  readonly loadsSiblings?: boolean | undefined;
  readonly limitMs: number;
}

export async function runLine(
  engine: Engine,
  copy: Copy,
  line: CommandLine,
  limitMs: number,
  isLimited = false,
): Promise<Exit> {
  await engine.makeRoom();
  const child = new Child(engine, copy.zone, copy.command(line));
  child.isLimited = isLimited;
  const ending = await child.finish(limitMs);
  engine.throwIfStopped();
  engine.scratch.throwIfFull();
  return { hasPassed: child.exitCode === 0, ending, output: copy.readable(child.takeOutput()) };
}

/** With paths from the repository root. */
export function observationsIn({ root, content }: Copy, log: string): Observation[] {
  // A title that holds a path must read the same in every world.
  const asInCheckout = (text: string): string => text.replaceAll(root, () => content.project.files.repository.root);
  return readObservations(log).map(({ file, name, failure, ...rest }) => ({
    ...rest,
    file: file && relative(root, file).replaceAll(sep, "/"),
    name: name && asInCheckout(name),
    failure: failure && { ...failure, message: asInCheckout(failure.message) },
  }));
}

export async function runPlainly(engine: Engine, copy: Copy, suite: Suite, request: SuiteRequest): Promise<SuiteRun> {
  const { files, loadsSiblings, limitMs, limits } = request;
  const installation = engine.installationOf(suite, copy);
  await engine.preparations.prepare(copy, suite);
  copy.notePrepared();
  const [log, hitsPath] = [copy.freshPath(), join(copy.home, "hits")];
  const paths = files?.map((file) => join(copy.root, file));
  writeFileSync(`${log}.files`, JSON.stringify(paths ?? null));
  writeFileSync(hitsPath, "");
  copy.setSwitch(request);
  const cwd = join(copy.root, suite.dir, suite.command.dir);
  const launch = installation.observed({ log, cwd, isTrial: true, files: paths, loadsSiblings });
  const start = performance.now();
  const exit = await runLine(engine, copy, suiteLine(suite, launch), limitMs, Boolean(limits));
  launch.afterwards?.();

  const hits = existsSync(hitsPath) ? (readFileSync(hitsPath, "latin1").match(/\d+/g) ?? []) : [];
  writeFileSync(hitsPath, "");
  copy.setSwitch({});
  return {
    ...exit,
    observations: observationsIn(copy, log),
    hits: [...new Set(hits.map(Number))],
    ms: performance.now() - start,
  };
}

/** The runner failed, and its report does not say why. Falling short of a coverage threshold is no test's failure. */
function unexplainedFailure({ hasPassed, ending, output, observations }: SuiteRun): Failure | undefined {
  if (ending.cause === "hang") return ending;
  const isExplained =
    observations.some(({ failure }) => failure) || (observations.length > 0 && /coverage/i.test(output));
  if (hasPassed || isExplained) return undefined;
  const cause = /^\W*\w*(Error|Exception)\b.*/im.exec(output)?.[0].trim() ?? output.slice(-600);
  return { cause: "exit", message: cause || ending.message };
}

/** What a failure says, if it was this test that met a placeholder. */
const WORDS_OF_SIGNAL = new Map<number, string>([
  [Signal.missing, Words.missing],
  [Signal.shown, Words.shown],
]);

function outcomeOf(
  { name = "", status, failure, row }: Observation,
  index: number,
  signals: readonly number[],
): Outcome {
  // The probe's own errors tell what a worker would know from its hits.
  const message = failure?.message ?? "";
  const isEndless = message.includes(Words.endless) || message.startsWith("OutOfFuel");
  const isOwn = (site: number): boolean => message.includes(WORDS_OF_SIGNAL.get(site) ?? "");
  return {
    index,
    name,
    status,
    row,
    failure: failure && isEndless ? { ...failure, cause: "hang", isEndless } : failure,
    hits: failure ? signals.filter(isOwn) : [],
    fuel: 0,
    ms: 0,
  };
}

/** One file's part of the runs of its suites. Which test reached a site is not known, so all of them share it. */
export function resultOf(runs: readonly SuiteRun[], file: string): TrialResult {
  const seen = runs
    .flatMap(({ observations }) => observations)
    .filter((each) => !each.isPart && [file, ""].includes(each.file));
  const hits = [...new Set(runs.flatMap((run) => run.hits))];
  const signals = hits.filter((site) => site < FIRST_SITE);
  const outcomes = seen.filter(({ name }) => name !== undefined).map((each, i) => outcomeOf(each, i, signals));
  const reported = seen.find(({ name }) => name === undefined);
  const outside = (reported && outcomeOf(reported, 0, []).failure) ?? runs.map(unexplainedFailure).find(Boolean);
  return {
    outcomes,
    shared: { hits, fuel: 0, ms: Math.max(0, ...runs.map(({ ms }) => ms)) },
    startup: [],
    cpuMs: 0,
    ...(outcomes.length === 0 ? { loadFailure: outside } : { outsideFailure: outside }),
  };
}

/** Revises each failing outcome of `result`, unless `other` shows that test passing or failing in other words. */
function whereFailsAlike(
  result: TrialResult,
  other: TrialResult,
  revise: (outcome: Outcome, failure: Failure) => Outcome,
): TrialResult {
  const others = byKey(other.outcomes);
  const outcomes = [...byKey(result.outcomes)].map(([key, outcome]) => {
    const [{ failure }, again] = [outcome, others.get(key)];
    return failure && (!again || again.failure?.message === failure.message) ? revise(outcome, failure) : outcome;
  });
  return { ...result, outcomes };
}

/** Reporters do not say which failures came out of hooks. Those do that come again in a run of empty tests. */
export function withHookFailures(result: TrialResult, ofEmptyTests: TrialResult): TrialResult {
  return whereFailsAlike(result, ofEmptyTests, (outcome, failure) => ({
    ...outcome,
    failure: { ...failure, failsWhenEmpty: true },
  }));
}

/** Nor do they say which test ran a `throw` of the source. One did not if a trap on every `throw` leaves its failure as it was. */
export function withOwnThrows(result: TrialResult, withTraps: TrialResult): TrialResult {
  return whereFailsAlike(result, withTraps, (outcome) => ({
    ...outcome,
    hits: outcome.hits.filter((site) => site !== Signal.thrown),
  }));
}
