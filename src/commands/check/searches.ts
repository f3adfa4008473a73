// Looks for a mutant under which a test fails.
import { proveByHand } from "../../engine/by-hand.ts";
import { isUninstrumentedOnly } from "../../engine/coverage.ts";
import type { Mutant } from "../../engine/instrument.ts";
import { type Candidate, type Proof, prove } from "../../engine/prove.ts";
import type { Outcome } from "../../runners/protocol.ts";
import { Signal } from "../../support/signals.ts";
import type { Pool, Question, Search, TestFailure, Worth } from "../../verdicts/check/evidence.ts";
import { newTestsIn } from "../../verdicts/check/index.ts";
import { isElsewhere } from "../../verdicts/check/new-test.ts";
import { isAtLeast, worthUnderMutant } from "../../verdicts/check/witness.ts";
import type { Answerer, Context } from "./context.ts";
import { covering, failureIn, type RanTest, reportsBody, testIn } from "./outcomes.ts";
import { describeMutant, Selection } from "./selection.ts";
import { proveUnguarded } from "./unguarded.ts";
import type { OpenWorld } from "./worlds.ts";

type Asked = Question<"search">;

const MUTANTS_TO_REPORT = 4;

/** For each test, what came of the mutants that it has been tried on. */
const seenBy = new WeakMap<RanTest, Map<Mutant, Worth | undefined>>();

export function worthIn(world: OpenWorld, test: RanTest, outcome: Outcome, { mutation }: Mutant): Worth | undefined {
  const failure = failureIn(world, outcome, reportsBody(test));
  if (!failure) return undefined;
  const usuallyThrows = [test.outcome, test.plainRun.shared].some(({ hits }) => hits.includes(Signal.thrown));
  if (mutation.operator !== "rethrow") return worthUnderMutant(failure, usuallyThrows);
  // An error that the test made beforehand has none of the source in its stack.
  const isFromSource = failure.isFromSource || failure.isMadeByTest;
  return worthUnderMutant({ ...failure, wasThrown: true, isFromSource }, false);
}

async function search(among: Pool, questions: readonly Asked[], context: Context): Promise<[Asked, Search][]> {
  const {
    worlds,
    comparison: { code },
  } = context;
  const isAnywhere = among === "source" || isElsewhere(among);
  const world = await covering(
    await (isAnywhere ? worlds.withAllMutants() : worlds.get("change")),
    questions.map(({ test }) => test),
  );
  const isInPool = ({ source, mutation }: Mutant): boolean => {
    const unit = code.unitAt(source.path, mutation);
    return (
      among === "source" || (isElsewhere(among) ? !unit : Boolean(unit && (among === "changed" || code.isNew(unit))))
    );
  };
  const pool = world.instrumenter.mutants.filter(isInPool);
  const selection = new Selection(world, pool);

  // On instrumented code, such a test may have failed before it came to the mutant.
  const forRealEdits = (test: RanTest, ordered: readonly Mutant[]): Mutant[] => {
    const named = pool.filter((mutant) => mutant.mutation.empties && selection.isNamedBy(test, mutant));
    return [...new Set([...named, ...ordered, ...(isAnywhere ? [] : pool)])];
  };

  const found = questions.flatMap((question) => {
    const test = testIn(world, question.test);
    if (!test) return [];
    const isByHand = isUninstrumentedOnly(test.plainRun, test.outcome.index);
    const ordered = selection.inOrder(test, !isAnywhere);
    const seen = seenBy.getOrInsertComputed(test, () => new Map());
    const takesCrash = question.atLeast === "crash";
    const candidate: Candidate<Mutant> = {
      plainRun: test.plainRun,
      index: test.outcome.index,
      mutants: (isByHand ? forRealEdits(test, ordered) : ordered).filter(
        (each) => !seen.has(each) || isAtLeast(seen.get(each), question.atLeast),
      ),
      worthOf(outcome, mutant) {
        const worth = isByHand
          ? worthUnderMutant(outcome.failure as TestFailure, false)
          : worthIn(world, test, outcome, mutant);
        seen.set(mutant, worth);
        if (!isAtLeast(worth, question.atLeast)) return undefined;
        // An assertion that fails saves asking how good the test's assertions are.
        return takesCrash && worth !== "assertion" ? "crash" : "certain";
      },
      ownsRejections: ({ mutation }) => takesCrash && mutation.operator === "rethrow",
    };
    return [{ question, test, candidate, isByHand, ordered, seen }];
  });
  const switched = found.filter(({ isByHand }) => !isByHand);
  const inWorker = await (isElsewhere(among)
    ? proveUnguarded(
        context,
        world,
        switched,
        among === "alone" ? questions.map(({ test }) => test) : newTestsIn(context.evidence),
      )
    : prove(
        world.coverage,
        switched.map(({ candidate }) => candidate),
      ));
  const answers = new Map<Asked, Search>(questions.map((question) => [question, { tried: [] }]));
  for (const each of found) {
    const byHand = each.isByHand && !isElsewhere(among) && (await proveByHand(world.coverage, each.candidate));
    const proof: Proof<Mutant> = byHand || (inWorker[switched.indexOf(each)] ?? { useless: [] });
    const { mutant, useless, isUnsteady, stoppedFrom } = proof;
    for (const passed of useless) each.seen.getOrInsert(passed, undefined);
    const tried = each.ordered.filter((one) => each.seen.get(one) !== "throw").slice(0, MUTANTS_TO_REPORT);
    answers.set(each.question, {
      witness: mutant && { when: describeMutant(mutant), by: each.seen.get(mutant) ?? "crash" },
      tried: tried.map(({ id }) => id),
      isUnsteady,
      stoppedFrom,
    });
  }
  return [...answers];
}

export const answerSearches: Answerer<"search"> = async (questions, context) => {
  const answers: [Asked, Search][] = [];
  for (const [among, asked] of Map.groupBy(questions, (question) => question.among))
    answers.push(...(await search(among, asked, context)));
  return answers;
};
