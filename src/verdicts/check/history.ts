// Which old test each test of the change is, and how far it has changed.
import type { WrittenTest } from "../../languages/language.ts";
import { overlap, without } from "../../support/collections.ts";
import type { TestFile } from "./evidence.ts";
import { type Age, ageOf, type Lineage } from "./lineage.ts";
import type { Test } from "./tests.ts";

export interface History {
  readonly ages: ReadonlyMap<Test, Age>;
  /** For each old test that still runs, what it has become. */
  readonly successors: ReadonlyMap<Test, Test>;
}

/** Whether the text alone cannot tell if this test was there at the base. */
export function needsOldRun({ file, written, row }: Test, { ancestors }: Lineage): boolean {
  if (!written) return Boolean(file.before);
  const old = ancestors.get(written)?.written;
  return old !== undefined && String(written.rows) !== String(old.rows) && !row;
}

/** Pairs the runs of one written test with those of its ancestor: by row, by values, by name, and else by position. */
function predecessorsOf(now: readonly Test[], old: readonly Test[], byPosition: boolean): Map<Test, Test> {
  const predecessors = new Map<Test, Test>();
  const signs: ((test: Test) => unknown)[] = [
    ({ row }) => row,
    ({ run }) => run.values,
    ({ run }) => run.name,
    ({ run }) => run.name.split(" > ").at(-1),
    () => byPosition || undefined,
  ];
  for (const sign of signs) {
    const claimed = new Set(predecessors.values());
    const groups = Map.groupBy(
      old.filter((test) => !claimed.has(test)),
      sign,
    );
    groups.delete(undefined);
    for (const test of now.filter((each) => !predecessors.has(each))) {
      const found = groups.get(sign(test))?.shift();
      if (found) predecessors.set(test, found);
    }
  }
  return predecessors;
}

/** Runners join the titles of a snapshot with different separators, and may add a hint. */
function hasNewSnapshot({ file, run }: Test): boolean {
  const bare = (title: string): string => title.replace(/[\s>.\\]/g, "");
  return Boolean(file.snapshots?.some((title) => `${bare(title)}:`.startsWith(`${bare(run.name)}:`)));
}

interface Past {
  readonly ancestor: WrittenTest | undefined;
  readonly predecessor: Test | undefined;
  /** The old runs of its ancestor, if those are known. */
  readonly earlier: readonly Test[] | undefined;
}

/** A loop became a table, or every row gained a column. The rows then spell out what the old test did. */
function isReshaped({ tables, rows }: WrittenTest, ancestor: WrittenTest): boolean {
  return tables > ancestor.tables || !overlap(rows, ancestor.rows);
}

/** The age of one row of a table that has gained rows. */
function ageOfRow({ row, run, written }: Test, age: Age, { ancestor, predecessor, earlier }: Past): Age {
  if (age === "edited" && isReshaped(written as WrittenTest, ancestor as WrittenTest)) return age;
  const isOld = row
    ? (ancestor as WrittenTest).rows.includes(row)
    : !earlier || (predecessor && predecessor.run.values === run.values);
  if (!isOld) return predecessor ? "edited" : "new";
  // Without the row's own text, one that kept its name may still hold new values.
  return !row && age === "same" ? "adjacent" : age;
}

function ageByText(test: Test, past: Past): Age {
  const { written } = test;
  const { ancestor, predecessor } = past;
  if (!written) return predecessor ? "adjacent" : "new";
  const age = ageOf(written, ancestor);
  return ancestor && without(written.rows, ancestor.rows).length > 0 ? ageOfRow(test, age, past) : age;
}

/** A test whose text is not known belongs with the others of its file. */
const ownerOf = ({ written, file }: Test): WrittenTest | TestFile => written ?? file;

export function traceHistory(now: readonly Test[], old: readonly Test[], { ancestors }: Lineage): History {
  const ages = new Map<Test, Age>();
  const successors = new Map<Test, Test>();
  const oldRuns = Map.groupBy(old, ownerOf);

  for (const runs of Map.groupBy(now, ownerOf).values()) {
    const [{ written, file }] = runs as [Test];
    const ancestor = ancestors.get(written)?.written;
    const earlier = oldRuns.get(written ? (ancestor as WrittenTest) : file);
    const hasSameRows =
      ancestor && String((written as WrittenTest).rows.toSorted()) === String(ancestor.rows.toSorted());
    const predecessors = predecessorsOf(runs, earlier ?? [], Boolean(hasSameRows));
    const names = new Set(runs.map(({ run }) => run.name));
    // Rows that are computed show only as runs that have joined the old ones.
    const hasOnlyGrown = earlier?.every(({ run }) => names.has(run.name));

    for (const test of runs) {
      const predecessor = predecessors.get(test);
      if (predecessor) successors.set(predecessor, test);
      const age = hasOnlyGrown && !predecessor ? "new" : ageByText(test, { ancestor, predecessor, earlier });
      const isEdited = age !== "new" && hasNewSnapshot(test);
      ages.set(test, isEdited ? "edited" : age === "same" && file.restsOn ? "adjacent" : age);
    }
  }

  // A test that has moved into a helper keeps nothing but its full name.
  const unclaimed = new Map(old.filter((test) => !successors.has(test)).map((test) => [JSON.stringify(test.id), test]));
  for (const test of now.filter((each) => ages.get(each) === "new")) {
    const predecessor = unclaimed.get(JSON.stringify(test.id));
    if (!predecessor) continue;
    successors.set(predecessor, test);
    ages.set(test, "edited");
  }
  return { ages, successors };
}
