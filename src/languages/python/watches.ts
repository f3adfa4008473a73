// Where it can be told, without switching a mutant on, that it would have given another value.
import type { Watch, Wrapper } from "../language.ts";
import { isCondition } from "./operators.ts";
import { descendants, dottedName, type Node } from "./syntax.ts";

const PASSES_TRUTH_ON = /^(boolean_operator|not_operator|parenthesized_expression)$/;

/** What a constant in this expression's place would leave out. */
function skippedWith(expression: Node): Watch["skips"] {
  const runsCode = (node: Node): boolean =>
    node.type === "call"
      ? !/^(len|isinstance)$/.test(dottedName(node))
      : /^(await|yield|named_expression)$/.test(node.type);
  return descendants(expression).some(runsCode) ? "code" : "reads";
}

function isTested(node: Node): boolean {
  return (
    isCondition(node) || (node.parent !== undefined && PASSES_TRUTH_ON.test(node.parent.type) && isTested(node.parent))
  );
}

/** Reports that a condition came out so. */
export function reportOf(node: Node, outcome: boolean): Wrapper {
  const open = (site: number): string => (outcome ? `(not __rp__(${site}) if (` : "(True if (");
  const close = (site: number): string => (outcome ? ") else False)" : `) else __rp__(${site}))`);
  return { start: node.start, end: node.end, open, close };
}

/** Gives the watch of each mutation of one expression, where there is one. They go inside the expression's switch. */
export function watchesAt(node: Node): (operator: string, replacement: string) => Watch | undefined {
  const byOutcome = new Map<boolean, Watch>();
  const differsOn = (outcome: boolean): Watch | undefined =>
    isTested(node)
      ? byOutcome.getOrInsertComputed(outcome, () => ({ ...reportOf(node, outcome), skips: skippedWith(node) }))
      : undefined;
  return (operator, replacement) => {
    if (operator === "condition") return differsOn(replacement === "False");
    // Python allows only 200 levels of brackets, which watches on every link of a long chain would use up.
    return operator === "logical" && isCondition(node) ? differsOn(node.tokens[0]?.type === "or") : undefined;
  };
}
