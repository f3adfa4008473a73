// An exemption turns a block into a notice that names it. Each is here because real, honest commits need it.
import type { WrittenTest } from "../../languages/language.ts";
import { without } from "../../support/collections.ts";
import type { TestFailure } from "./evidence.ts";
import type { Facts } from "./first-runs.ts";
import type { Judged } from "./new-test.ts";
import type { Test } from "./tests.ts";

/** Gives what completes "it has no witness, but …", if it applies. `all` are the verdicts of the tests by themselves. */
type Exemption = (facts: Facts, judged: Judged, all: readonly Judged[]) => string | undefined;

const hasWitness = ({ verdict }: Judged): boolean => verdict === "good" || verdict === "guard";

/** Where rows cannot be told apart, it is enough that the other test has all those that this one gained. */
function sharesRow({ row, written }: Test, ancestor: WrittenTest, other: Test): boolean {
  const gained = row ? [row] : without((written as WrittenTest).rows, ancestor.rows);
  return (
    gained.length > 0 && without(gained, other.row ? [other.row] : (other.written as WrittenTest).rows).length === 0
  );
}

/** A test that is inherited, or that a helper defines, has no text in its own file. Its runs share its title. */
function bodyOf({ written, run }: Test): WrittenTest | string | undefined {
  return written ?? run.name.split(" > ").at(-1);
}

export const NEW_TEST_EXEMPTIONS: Readonly<Record<string, Exemption>> = {
  /** A new row of a table that several old tests run over is there for one of them. */
  "shared-row"({ lineage }, { test }, all) {
    const ancestor = lineage.ancestors.get(test.written)?.written;
    const others = all.filter(
      (other) => hasWitness(other) && other.test.written && other.test.written !== test.written,
    );
    const twin = ancestor && others.find((other) => sharesRow(test, ancestor, other.test));
    return twin && `its row is there for "${twin.test.run.name}", which shares the table`;
  },

  /** A table lists the harmless inputs beside those that matter, and a shared test runs for every class. */
  "other-rows"(_, { test }, all) {
    const twin = all.find((other) => hasWitness(other) && bodyOf(other.test) === bodyOf(test));
    return twin && `the same test has one as "${twin.test.run.name}"`;
  },
};

/** For an old test, in a suite that makes warnings errors: the source itself says that what the test uses is on its way out. */
export function isDeprecation({ cause, isFromSource, message }: TestFailure): boolean {
  return cause === "error" && Boolean(isFromSource) && /^\w*DeprecationWarning:/.test(message);
}
