// An exemption turns a block into a notice that names it. Each is here because real, honest commits need it.
import type { WrittenTest } from "../../languages/language.ts";
import { without } from "../../support/collections.ts";
import type { TestFailure } from "./evidence.ts";
import type { Facts } from "./first-runs.ts";
import type { Judged } from "./new-test.ts";
import { ask, forAll } from "./questions.ts";
import type { Test } from "./tests.ts";

/** Gives what completes "…, but …", if it applies. */
type Exemption<Subject extends unknown[]> = (facts: Facts, ...subject: Subject) => string | undefined;

const hasWitness = ({ verdict }: Judged): boolean => verdict === "good" || verdict === "guard";

/** Where rows cannot be told apart, it is enough that the other test has all those that this one gained. */
function sharesRow({ row, written }: Test, ancestor: WrittenTest, other: Test): boolean {
  const gained = row ? [row] : without((written as WrittenTest).rows, ancestor.rows);
  return (
    gained.length > 0 && without(gained, other.row ? [other.row] : (other.written as WrittenTest).rows).length === 0
  );
}

/** Those of `others` that run the test's body. One that is inherited, or that a helper defines, has no text in its own file. */
function withSameBody({ evidence }: Facts, test: Test, others: readonly Test[]): Test[] {
  const alike = others.filter(({ written }) => written === test.written);
  if (test.written || alike.length === 0) return alike;
  const [own, ...bodies] = forAll([test, ...alike], ({ id }) => ask(evidence, "body", { test: id }));
  return alike.filter((_, i) => own && bodies[i] === own);
}

/** For a test with no witness. `all` are the verdicts of the tests by themselves. */
export const NEW_TEST_EXEMPTIONS: Readonly<Record<string, Exemption<[judged: Judged, all: readonly Judged[]]>>> = {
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
  "other-rows"(facts, { test }, all) {
    const proven = all.filter(hasWitness).map((other) => other.test);
    const [twin] = withSameBody(facts, test, proven);
    return twin && `the same test has one as "${twin.run.name}"`;
  },
};

export const LOST_TEST_EXEMPTIONS: Readonly<Record<string, Exemption<[failure: TestFailure]>>> = {
  /** In a suite that makes warnings errors, a deprecation fails every old test of what is on its way out. */
  deprecated(_, { isDeprecation, isFromSource }) {
    return isDeprecation && isFromSource ? "the source itself has deprecated what it uses" : undefined;
  },
};

/** The reason and the name of the first exemption that applies. */
export function exemptionIn<Subject extends unknown[]>(
  table: Readonly<Record<string, Exemption<Subject>>>,
  facts: Facts,
  ...subject: Subject
): string | undefined {
  for (const [name, excuse] of Object.entries(table)) {
    const why = !facts.evidence.settings.withoutExemptions?.includes(name) && excuse(facts, ...subject);
    if (why) return `${why} (exemption ${name})`;
  }
  return undefined;
}
