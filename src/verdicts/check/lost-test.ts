// A lost test needs a successor.
import { overlap, without } from "../../support/collections.ts";
import { firstLine } from "../../support/words.ts";
import type { Finding } from "../result.ts";
import { finding } from "../rules.ts";
import type { Reach, TestFailure, TestRun } from "./evidence.ts";
import { exemptionIn, LOST_TEST_EXEMPTIONS } from "./exemptions.ts";
import type { Facts } from "./first-runs.ts";
import { filedTests } from "./lineage.ts";
import { describeLoss, editBehind, keepsAssertions, type Loss, lossesOf, lostTestOf } from "./losses.ts";
import { type Judged, judgeAgainstBase } from "./new-test.ts";
import { ask, forAll } from "./questions.ts";
import { failedAlready, namesOneOf, outcomeIn, type Test, unitsRunBy } from "./tests.ts";

/** Whether the run shows that the test used code that is gone. Code that moved or was renamed is still there for it. */
function usedRemovedCode({ evidence }: Facts, { old, successor }: Loss, original: () => TestRun | undefined): boolean {
  const { usedPlaceholder, showedPlaceholder, cause, message } = old.run.failure as TestFailure;
  const { removedNames } = evidence.code;
  if (usedPlaceholder || (cause === "error" && namesOneOf(message, removedNames))) return true;
  // A failure may print a whole module, with removed names in it that the test never asked for.
  if (showedPlaceholder && overlap(removedNames, old.written?.mentions)) return true;
  // A route or a command goes with its tests, which never named it.
  return !successor && old.run.reach.units.length === 0 && Boolean(original()?.reach.ranRemoved);
}

/** Whether a good test meets the change where the old test does: it takes the same turn, on the base and on the change. */
function showsSameChange(good: Judged, old: Test, before: Reach | undefined): boolean {
  const [after, own] = [old.run.reach, good.test.run.reach];
  if (after.units.length > 0 && !overlap(after.units, unitsRunBy(good.test))) return false;
  const left = without(before?.branches, after.branches);
  const taken = without(after.branches, before?.branches);
  if (taken.length > 0 && !overlap(taken, own.branches)) return false;
  // A test that the base cannot run takes no turn there.
  if (taken.length > 0 && good.base.status === "missing") return true;
  if (left.length > 0) return overlap(left, good.base.run?.reach.branches);
  const changed = without(after.sites, before?.sites);
  return changed.length === 0 || overlap(changed, own.sites);
}

/** It failed before it could check anything, and has since only gained set-up: a hook, a mock, a statement. */
function hasNewSetUp({ old, successor }: Loss): boolean {
  const { cause, isInHook } = old.run.failure as TestFailure;
  if (!successor || old.file.restsOn?.isData || (cause === "assertion" && !isInHook)) return false;
  const partsOf = ({ written }: Test): string[] | undefined => written && [...written.statements, ...written.rows];
  return without(partsOf(old), partsOf(successor)).length === 0;
}

/** Whether something shows that the behaviour on which an old test now fails is meant. */
function isMeant(facts: Facts, loss: Loss, all: readonly Judged[], original: () => TestRun | undefined): boolean {
  const { old, successor } = loss;
  if (hasNewSetUp(loss)) return true;
  const own = successor && judgeAgainstBase(facts, successor);
  const tellsNewFromOld = own && /fail|missing/.test(own.base.status) && own.verdict !== "vacuous";
  if (tellsNewFromOld && (old.run.reach.units.length === 0 || overlap(old.run.reach.units, unitsRunBy(own.test))))
    return true;
  return all.some((judged) => judged.verdict === "good" && showsSameChange(judged, old, original()?.reach));
}

/** It makes the same kinds of check as it did, and runs what it ran. Only the values have followed the new code. */
function keepsItsChecks({ old, successor }: Loss): boolean {
  return (
    successor !== undefined &&
    without(old.written?.assertions, successor.written?.assertions, ({ matcher }) => matcher).length === 0 &&
    without(old.run.reach.functions, successor.run.reach.functions).length === 0 &&
    (successor.file.isEdited || !(old.run.failure as TestFailure).isInHook)
  );
}

function lostFault(facts: Facts, loss: Loss, world: "old-tests" | "original"): Finding | undefined {
  const [test, successor] = [loss.old.id, loss.successor?.id];
  const details = { world, test, successor, edit: editBehind(loss), keepsAssertions: keepsAssertions(loss) };
  const fault = ask(facts.evidence, "lostFault", details);
  if (!fault) return undefined;
  const { id, diff, place } = fault;
  const described = describeLoss(facts, lostTestOf(loss), `no test notices this fault at ${place} any more.`);
  return finding(world === "original" ? "dropped-test" : "weakened-test", { ...described, id, diff });
}

function judgeLoss(facts: Facts, loss: Loss, all: readonly Judged[]): Finding | undefined {
  const { evidence } = facts;
  const { id, run } = loss.old;
  const { failure } = run;
  if (!failure) return lostFault(facts, loss, "old-tests");

  const original = (): TestRun | undefined => outcomeIn(evidence, "original", id).run;
  if (usedRemovedCode(facts, loss, original)) return undefined;
  const faultLost = (): Finding | undefined => (keepsItsChecks(loss) ? undefined : lostFault(facts, loss, "original"));
  if (isMeant(facts, loss, all, original)) return faultLost();
  if (failedAlready(evidence, id)) return undefined;
  const plain = !failure.isEndless && outcomeIn(evidence, "old-tests", id, true).run;
  if (plain && !plain.failure) return undefined;
  const consequence = `as it was it fails on the new code: ${firstLine(failure.message)}`;
  const excuse = exemptionIn(LOST_TEST_EXEMPTIONS, facts, failure);
  if (excuse) {
    const { advice: _, ...described } = describeLoss(facts, lostTestOf(loss), `${consequence}, but ${excuse}.`);
    return faultLost() ?? finding("dropped-test", { ...described, blocking: false });
  }
  const remedy = "Put it back and mend the code, or replace it with a test of the new behaviour";
  return finding("dropped-test", describeLoss(facts, lostTestOf(loss), consequence, remedy));
}

/** Old tests with an unknown outcome, which are gone or have fewer assertions while the code that they name remains. */
function uncompared(facts: Facts): Finding[] {
  const { unknown, oldTests, lineage, evidence } = facts;
  const ran = new Set(oldTests.map(({ written }) => written));
  return [...unknown].flatMap(([testFile, reason]) =>
    filedTests([testFile], "before").flatMap(({ file, written }) => {
      const rewritten = lineage.successorOf.get(written);
      const isKept = rewritten && rewritten.written.assertions.length >= written.assertions.length;
      if (ran.has(written) || isKept) return [];
      const lost = { file, name: written.name, written, rewritten, isGone: !rewritten };
      const blocking = !overlap(written.mentions, evidence.code.removedNames);
      return finding("dropped-test", {
        ...describeLoss(facts, lost, `as it was it could not be run: ${reason}.`),
        blocking,
      });
    }),
  );
}

/** What was lost with the tests that the change removed or altered. `all` are the verdicts of the change's tests. */
export function lostTestFindings(facts: Facts, all: readonly Judged[]): Finding[] {
  const findings = forAll(lossesOf(facts), (loss) => {
    const found = judgeLoss(facts, loss, all);
    // The rows of one table lose faults together.
    return found ? { found, group: (found.id && loss.old.written) || loss } : [];
  }).flat();
  const firsts = [...Map.groupBy(findings, ({ group }) => group).values()].flatMap((same) => same.slice(0, 1));
  return [...firsts.map(({ found }) => found), ...uncompared(facts)];
}
