import type { TestStep } from "./language.ts";

/** What each language tells about a statement of a test. */
export interface Reader<Node> {
  /** With the blocks inside it left out. */
  fingerprint(statement: Node): string;
  /** The statements of each outermost block inside it. */
  blocksIn(statement: Node): (readonly Node[])[];
  kindOf(statement: Node): "assertion" | "declaration" | "branch" | undefined;
  declaredNames(statement: Node): string[];
  textOf(statement: Node): string;
}

const MOCKS = /mock|spy|stub|patch|fake/i;
const BLOCK_END: TestStep = { fingerprint: "end", size: 1, endsBlock: true };

/** The names that a statement declares, if it does nothing but check and name values. */
function declaredIfOnlyChecks<Node>(statement: Node, reader: Reader<Node>): string[] | undefined {
  const kind = reader.kindOf(statement);
  if (kind === "assertion") return [];
  if (kind === "declaration") return MOCKS.test(reader.textOf(statement)) ? undefined : reader.declaredNames(statement);
  if (kind !== "branch") return undefined;
  const inner = reader.blocksIn(statement).flatMap((block) => block.map((each) => declaredIfOnlyChecks(each, reader)));
  return inner.length > 0 && inner.every((names) => names !== undefined) ? inner.flat() : undefined;
}

/** A test's statements at every depth, in order. */
export function stepsOf<Node>(statements: readonly Node[], reader: Reader<Node>): TestStep[] {
  return statements.flatMap((statement) => {
    const inner = reader.blocksIn(statement).flatMap((block) => [...stepsOf(block, reader), BLOCK_END]);
    const onlyChecks = declaredIfOnlyChecks(statement, reader);
    return [{ fingerprint: reader.fingerprint(statement), size: inner.length + 1, onlyChecks }, ...inner];
  });
}
