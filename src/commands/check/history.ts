import { groupBy, without } from "../../support/collections.ts";
import { type Age, ageOf } from "../../verdicts/lineage.ts";
import { snapshotKeyOf } from "./changed-tests.ts";
import type { Comparison } from "./comparison.ts";
import type { RanTest } from "./ran.ts";

/** Which run of the old tests each run of the new ones is, and how far it has changed. */
export interface History {
  readonly ages: ReadonlyMap<RanTest, Age>;
  readonly successors: ReadonlyMap<RanTest, RanTest>;
}

/** Whether the text alone cannot tell if this test was there at the base. */
export function needsOldRun({ file, written, row }: RanTest, { ancestors, before }: Comparison): boolean {
  if (!written) return before.files.has(file);
  const old = ancestors.get(written)?.written;
  if (!old) return false;
  // Rows may also come from a loop over something else that the test relies on.
  const isComputed = written.tables === 0 && ageOf(written, old) === "adjacent";
  return isComputed || (String(written.rows) !== String(old.rows) && !row);
}

/** Pairs the runs of one written test with those of its ancestor: by row, by values, by name, and else by position. */
function pairRuns(now: readonly RanTest[], old: readonly RanTest[], hasSameRows: boolean): Map<RanTest, RanTest> {
  const predecessors = new Map<RanTest, RanTest>();
  const signs: ((test: RanTest) => string | undefined)[] = [
    ({ row }) => row,
    ({ outcome }) => outcome.row,
    ({ outcome }) => outcome.name,
    ({ outcome }) => outcome.name.split(" > ").at(-1),
    () => (hasSameRows ? "any" : undefined),
  ];
  for (const sign of signs) {
    const claimed = new Set(predecessors.values());
    const groups = groupBy(
      old.filter((test) => !claimed.has(test)),
      sign,
    );
    groups.delete(undefined);
    for (const test of now) {
      const found = predecessors.has(test) ? undefined : groups.get(sign(test))?.shift();
      if (found) predecessors.set(test, found);
    }
  }
  return predecessors;
}

/** `old` holds the runs of the old tests, for the files that were run. */
export function traceHistory(now: readonly RanTest[], old: readonly RanTest[], comparison: Comparison): History {
  const { ancestors, snapshotKeys, bystanders, before } = comparison;
  const ages = new Map<RanTest, Age>();
  const successors = new Map<RanTest, RanTest>();
  const oldRuns = groupBy(old, ({ written, file }) => written ?? file);

  for (const [owner, runs] of groupBy(now, ({ written, file }) => written ?? file)) {
    const written = typeof owner === "string" ? undefined : owner;
    const ancestor = written && ancestors.get(written)?.written;
    const earlier = oldRuns.get(written ? (ancestor ?? "") : owner);
    const hasSameRows = Boolean(written && ancestor && without(written.rows, ancestor.rows).length === 0);
    const predecessors = pairRuns(runs, earlier ?? [], hasSameRows && written?.rows.length === ancestor?.rows.length);

    const names = new Set(runs.map(({ outcome }) => outcome.name));

    for (const test of runs) {
      const predecessor = predecessors.get(test);
      if (predecessor) successors.set(predecessor, test);
      let age: Age = written
        ? ageOf(written, ancestor)
        : predecessor || (!earlier && old.length === 0 && before.files.has(test.file))
          ? "adjacent"
          : "new";
      if (ancestor && !hasSameRows) {
        const isOldRow = test.row
          ? ancestor.rows.includes(test.row)
          : !earlier || (predecessor && predecessor.outcome.row === test.outcome.row);
        if (!isOldRow) age = predecessor ? "edited" : "new";
        // Without the row's own text, one that kept its name may still hold new values.
        else if (!test.row && age === "same") age = "adjacent";
      }
      // Rows that are computed show only as runs that have joined the old ones.
      if (earlier && !predecessor && earlier.every(({ outcome }) => names.has(outcome.name))) age = "new";
      const key = snapshotKeyOf(test.outcome.name);
      const hasNewSnapshot = snapshotKeys.get(test.file)?.some((each) => each === key || each.startsWith(`${key}:`));
      if (age !== "new" && hasNewSnapshot) age = "edited";
      ages.set(test, age === "same" && bystanders.has(test.file) ? "adjacent" : age);
    }
  }

  // A test that has moved into a helper keeps nothing but its full name.
  const claimed = new Set(successors.values());
  const unclaimed = new Map(
    old.filter((test) => !successors.has(test)).map((test) => [`${test.file} ${test.key}`, test]),
  );
  for (const test of now) {
    const predecessor = unclaimed.get(`${test.file} ${test.key}`);
    if (!predecessor || claimed.has(test) || ages.get(test) !== "new") continue;
    successors.set(predecessor, test);
    ages.set(test, "edited");
  }
  return { ages, successors };
}
