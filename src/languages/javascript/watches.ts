// Where it can be told, without switching a mutant on, that it would have given another value.
import type { Range, Watch, Wrapper } from "../language.ts";
import type { Place } from "./operators.ts";
import { chainOf, descendants, type Node } from "./syntax.ts";

const COMPARISON = /^([=!]==?|[<>]=?)$/;
const READING =
  /^((This|Parenthesized|Logical|Member|Chain|Binary|Unary|Conditional)Expression|(Private)?Identifier|Literal|TS\w+)$/;

/** What a constant in this expression's place would leave out. */
function skippedWith(expression: Node): Watch["skips"] {
  const isRead = (node: Node): boolean =>
    node.type === "CallExpression"
      ? chainOf(node.callee).join(".") === "Array.isArray"
      : READING.test(node.type) && !("operator" in node && node.operator === "delete");
  return descendants(expression).every(isRead) ? "reads" : "code";
}

/** Whether only the node's truth counts. `ancestors` ends with its parent. */
function isTested(node: Node, ancestors: readonly Node[], depth = 1): boolean {
  const parent = ancestors.at(-depth) as Node;
  const passesOn =
    parent.type === "LogicalExpression" ? parent.operator !== "??" : parent.type === "ParenthesizedExpression";
  if (passesOn) return isTested(parent, ancestors, depth + 1);
  if (parent.type === "UnaryExpression") return parent.operator === "!";
  return "test" in parent && parent.test === node && parent.type !== "SwitchCase";
}

/** Reports that a condition came out so. */
export function reportOf(node: Node, outcome: boolean): Wrapper {
  const close = (site: number): string => (outcome ? `) && !__rp(${site}))` : `) || !!__rp(${site}))`);
  return { start: node.start, end: node.end, open: () => "((", close };
}

/** `<` and `<=` differ for equal operands. Those are read once more, so they must be plain. */
function ofBoundary({ node, textOf }: Place): Watch | undefined {
  if (node.type !== "BinaryExpression") return undefined;
  const operands = [node.left, node.right].map((operand: Range) => textOf(operand));
  if (!operands.every((text) => /^(-?[\d._]+|[\p{L}_$][\p{L}\w$]*(\.length)?)$/u.test(text))) return undefined;
  const mayBeEqual = [...operands.map((text) => `typeof ${text} == "object"`), operands.join(" == ")].join(" || ");
  const open = (site: number): string => `((${mayBeEqual}) && __rp(${site}), `;
  return { start: node.start, end: node.end, open, close: ")", skips: "nothing" };
}

/** Brackets would end the short circuit of an earlier link, or take a method from its object. */
function ofOptionalLink({ node, textOf }: Place): Watch | undefined {
  const subject =
    node.type === "MemberExpression" ? node.object : node.type === "CallExpression" ? node.callee : undefined;
  if (!subject || textOf(subject).includes("?.") || (node.type === "CallExpression" && subject.type !== "Identifier"))
    return undefined;
  const close = (site: number): string => `) ?? void __rp(${site}))`;
  return { start: subject.start, end: subject.end, open: () => "((", close, skips: "nothing" };
}

/** Gives the watch of each mutation of one expression, where there is one. They go inside the expression's switch. */
export function watchesAt(
  place: Place,
  ancestors: readonly Node[],
): (operator: string, replacement: string) => Watch | undefined {
  const { node } = place;
  const byOutcome = new Map<boolean, Watch>();
  const differsOn = (outcome: boolean): Watch | undefined =>
    isTested(node, ancestors) || (node.type === "BinaryExpression" && COMPARISON.test(node.operator))
      ? byOutcome.getOrInsertComputed(outcome, () => ({ ...reportOf(node, outcome), skips: skippedWith(node) }))
      : undefined;
  return (operator, replacement) => {
    if (operator === "condition") return differsOn(replacement === "false");
    if (operator === "logical" && "operator" in node && node.operator !== "??")
      return differsOn(node.operator === "||");
    if (operator === "boundary") return ofBoundary(place);
    return operator === "optional-chaining" ? ofOptionalLink(place) : undefined;
  };
}
