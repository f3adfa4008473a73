import type { WrittenTest } from "../../languages/language.ts";
import { without } from "../../support/collections.ts";
import type { TestFile } from "./evidence.ts";

export interface FiledTest {
  readonly file: string;
  readonly written: WrittenTest;
}

/** Which written test of the base each of the change is, and the other way round. */
export interface Lineage {
  readonly ancestors: ReadonlyMap<WrittenTest | undefined, FiledTest>;
  readonly successorOf: ReadonlyMap<WrittenTest | undefined, FiledTest>;
}

export function filedTests(files: readonly TestFile[], side: "before" | "after"): FiledTest[] {
  return files.flatMap((file) => file[side]?.map((written) => ({ file: file.path, written })) ?? []);
}

/** `adjacent`: its own text is the same, but a hook, helper, mock or import that it relies on is not. */
export type Age = "new" | "edited" | "adjacent" | "same";

const titleOf = ({ written }: FiledTest): string | undefined => written.name.split(" > ").at(-1);
const bodyOf = ({ written }: FiledTest): string => `${written.statements} ${written.rows}`;
/** A test without a body, or with an empty one, is like any other such test. */
const ifSubstantial = (test: FiledTest, key: string): string | undefined =>
  test.written.statements.length > 0 ? key : undefined;

/** From the surest sign that two tests are one to the weakest. */
const SIGNS: readonly ((test: FiledTest) => string | undefined)[] = [
  (test) => `${test.file} ${test.written.name} ${bodyOf(test)}`,
  (test) => ifSubstantial(test, `${test.written.name} ${bodyOf(test)}`),
  (test) => `${test.file} ${test.written.name}`,
  (test) => ifSubstantial(test, `${test.file} ${bodyOf(test)}`),
  (test) => ifSubstantial(test, bodyOf(test)),
  (test) => test.written.name,
  (test) => `${test.file} ${titleOf(test)}`,
  (test) => ifSubstantial(test, `${test.file} ${test.written.statements}`),
  (test) => ifSubstantial(test, `${test.file} ${test.written.shape}`),
];

function shareMost(a: readonly string[], b: readonly string[]): boolean {
  return a.length - without(a, b).length > Math.max(a.length, b.length) / 2;
}

/** Renamed and edited at once: most of each one's statements are the other's, at the top or at every depth. */
function resembles({ written: a }: FiledTest, { written: b }: FiledTest): boolean {
  const nested = ({ steps }: WrittenTest): string[] =>
    steps.flatMap((step) => (step.endsBlock ? [] : step.fingerprint));
  return shareMost(a.statements, b.statements) || shareMost(nested(a), nested(b));
}

/** Pairs each test of the change with the one of the base that it was. A copy of a test that remains is new. */
export function traceLineage(files: readonly TestFile[]): Lineage {
  const [ancestors, successorOf] = [new Map<WrittenTest, FiledTest>(), new Map<WrittenTest, FiledTest>()];
  const [unclaimed, after] = [new Set(filedTests(files, "before")), filedTests(files, "after")];
  const pair = (candidatesFor: (test: FiledTest) => FiledTest | undefined): void => {
    for (const test of after) {
      const ancestor = ancestors.has(test.written) ? undefined : candidatesFor(test);
      if (!ancestor) continue;
      ancestors.set(test.written, ancestor);
      successorOf.set(ancestor.written, test);
      unclaimed.delete(ancestor);
    }
  };
  for (const sign of SIGNS) {
    const groups = Map.groupBy(unclaimed, sign);
    groups.delete(undefined);
    pair((test) => groups.get(sign(test))?.shift());
  }
  // A file that is gone may be one that is new, under another name.
  const oneSided = new Set(files.filter((file) => !file.before || !file.after).map(({ path }) => path));
  const mayShareFile = (a: FiledTest, b: FiledTest): boolean =>
    a.file === b.file || (oneSided.has(a.file) && oneSided.has(b.file));
  pair((test) => [...unclaimed].find((old) => mayShareFile(old, test) && resembles(old, test)));
  return { ancestors, successorOf };
}

function differ(a: readonly string[], b: readonly string[]): boolean {
  return without(a, b).length + without(b, a).length > 0;
}

/** The age of a written test, leaving its table's rows aside. */
export function ageOf(test: WrittenTest, ancestor: WrittenTest | undefined): Age {
  if (!ancestor) return "new";
  if (String(test.statements) !== String(ancestor.statements)) return "edited";
  return differ(test.setup, ancestor.setup) ? "adjacent" : "same";
}

/** Whether every old step is still there, with nothing before the last of them but new checks. */
function keepsAllSteps({ steps }: WrittenTest, ancestor: WrittenTest): boolean {
  let at = 0;
  return ancestor.steps.every(({ fingerprint, endsBlock }) => {
    // Working out a value can change what the rest of its block sees.
    const mayMatter = (name: string): boolean => !endsBlock || ancestor.mentions.includes(name);
    for (let step = steps[at]; step?.fingerprint !== fingerprint; step = steps[at]) {
      if (!step?.onlyChecks || step.onlyChecks.some(mayMatter)) return false;
      at += step.size;
    }
    at++;
    return true;
  });
}

/** Whether the new version might notice less than the old. Adding rows, checks, or statements at the end cannot do that. */
export function mayBeWeaker(test: WrittenTest, ancestor: WrittenTest): boolean {
  // What a statement added at the end brings in may add to the set-up as well.
  const setupHolds =
    ageOf(test, ancestor) === "edited"
      ? without(ancestor.setup, test.setup).length === 0 && !differ(test.effects, ancestor.effects)
      : !differ(test.setup, ancestor.setup);
  return !keepsAllSteps(test, ancestor) || !setupHolds || without(ancestor.rows, test.rows).length > 0;
}
