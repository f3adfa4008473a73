// The findings about the change as a whole.
import { someOf } from "../../support/words.ts";
import type { Finding } from "../result.ts";
import { finding } from "../rules.ts";
import type { Facts } from "./first-runs.ts";
import type { Judged } from "./new-test.ts";
import { unitsRunBy } from "./tests.ts";

const namesOf = (tests: readonly Judged[]): string =>
  someOf(
    tests.map(({ test }) => `"${test.run.name}"`),
    2,
  );

/** The tests that are new or have a new assertion or row, and that run changed code without telling it from the old. */
export function testsThatMiss({ ages, lineage }: Facts, all: readonly Judged[]): Judged[] {
  return all.filter(({ test, base, verdict, among }) => {
    const had = lineage.ancestors.get(test.written)?.written;
    const hasMore = (part: "assertions" | "rows"): boolean =>
      (test.written?.[part].length as number) > (had?.[part].length as number);
    const isNew =
      ages.get(test) === "new" || (ages.get(test) === "edited" && (hasMore("assertions") || hasMore("rows")));
    const reaches = test.run.reach.units.length > 0 || among === "changed";
    const passesWithout = base.status === "pass" || verdict === "guard";
    return isNew && reaches && passesWithout && /guard|vacuous|pre-existing/.test(verdict);
  });
}

/** A good test speaks only for the changed code that it runs. */
function unprovenFunctions(facts: Facts, missing: readonly Judged[], good: readonly Judged[]): Finding[] {
  const proven = good.flatMap(({ test }) => unitsRunBy(test));
  return facts.evidence.code.units.flatMap(({ file, line, name }, unit) => {
    const tests = missing.filter(({ test }) => test.run.reach.units.includes(unit));
    if (!name || tests.length === 0 || proven.includes(unit)) return [];
    const message = `It changed, and no test that runs it tells the new from the old: ${namesOf(tests)} would have passed without the change.`;
    return finding("unproven-change", { file, line, subject: `${name}()`, message, blocking: false });
  });
}

export function changeFindings(facts: Facts, all: readonly Judged[]): Finding[] {
  const { changedCode, isRefactor, evidence, ages } = facts;
  const {
    baseName,
    requireTests,
    wayOut = 'say so with --refactor, or with the commit type "refactor:".',
  } = evidence.settings;
  const [changed] = changedCode;
  if (!changed || isRefactor) return [];
  const [missing, good] = [testsThatMiss(facts, all), all.filter(({ verdict }) => verdict === "good")];
  if (good.length > 0) return unprovenFunctions(facts, missing, good);
  const [first] = missing;
  if (first)
    return [
      finding("unproven-change", {
        file: first.test.id.file,
        line: first.test.written?.line ?? 1,
        message: `The code changed, but no test tells the new from the old: ${namesOf(missing)} would have passed on ${baseName} too.`,
        advice: `Add a test that fails without the change. If behaviour is meant to stay the same, ${wayOut}`,
      }),
    ];
  const hasOwnTests = [...ages.values()].some((age) => age === "new" || age === "edited");
  const isBroken = [...facts.runs.values()].some(({ kind }) => kind === "unloaded");
  if (!requireTests || hasOwnTests || isBroken) return [];
  return [
    finding("missing-tests", {
      file: changed.file,
      line: changed.line,
      message: "The code changed, and no test is new or edited.",
      advice: "Add a test that fails without the change, or declare a refactor with --refactor.",
    }),
  ];
}
