import { checkedAmong, type ValueReader } from "../checked.ts";
import type { Assertion, CheckedValues, TextFile, Wrapper } from "../language.ts";
import { excerpt } from "../text.ts";
import { parseSource } from "./parse.ts";
import { argumentsOf, descendants, dottedName, field, fingerprint, type Node, type Parsed } from "./syntax.ts";

export const ASSERTS = /(^|\.)(_?(assert|verify|expect)\w*|raises|warns|deprecated_call)$/;
const OF_LIBRARY = /^self\.assert[A-Z]\w*$|(^|\.)(raises|warns|assert_(not_)?(called|awaited)\w*)$/;
const TYPE_LEVEL = /(^|\.)(assert_type|reveal_type)$/;
const BUILT_IN = /^(time|math|datetime|perf_counter|monotonic|abs|bool|float|int|len|max|min|range|str|sum)$/;

function matcherOf(node: Node): string {
  if (node.type === "call") return dottedName(node).split(".").at(-1) ?? "";
  return node.children[0]?.tokens.map(({ type }) => type).join(" ") ?? "";
}

export function assertionsIn(root: Node, { lines }: Parsed): Assertion[] {
  return descendants(root).flatMap((node): Assertion[] => {
    const name = node.type === "call" ? dottedName(node) : "";
    if (node.type !== "assert_statement" && !ASSERTS.test(name) && !TYPE_LEVEL.test(name)) return [];
    const [line, text] = [lines.lineAt(node.start), excerpt(node.text)];
    return [
      { line, text, fingerprint: fingerprint(node), matcher: matcherOf(node), isTypeLevel: TYPE_LEVEL.test(name) },
    ];
  });
}

/** What a name stands for, if its function binds it once, and to nothing that the code under test could fill. */
function boundValueOf(name: Node): Node | undefined {
  let scope = name.parent;
  while (scope && scope.type !== "function_definition") scope = scope.parent;
  const nodes = scope ? descendants(scope) : [];
  const [target, ...others] = nodes.filter(
    ({ text, field: role, parent }) => text === name.text && role === "left" && !parent?.type.endsWith("_operator"),
  );
  const value =
    target?.parent?.type === "assignment" && others.length === 0 ? field(target.parent, "right") : undefined;
  const canChange = nodes.some(({ type }) => type === "nonlocal_statement");
  return value && value.end <= name.start && !canChange && !/^(list|set|dictionary)/.test(value.type)
    ? value
    : undefined;
}

function isSettled(node: Node): boolean {
  if (node.type === "attribute") return isSettled(field(node, "object") as Node);
  if (node.type !== "identifier") return node.children.every((child) => child.field === "name" || isSettled(child));
  const value = boundValueOf(node);
  return value ? isSettled(value) : BUILT_IN.test(node.text);
}

function original(node: Node): Node {
  const value = node.type === "identifier" ? boundValueOf(node) : undefined;
  return value?.type === "identifier" ? original(value) : node;
}

const READER: ValueReader<Node> = {
  isSettled,
  fingerprint: (node) => fingerprint(original(node)),
  operandsOf(node) {
    if (node.type === "comparison_operator") return { joins: "comparison", operands: node.children };
    if (/^((boolean|not)_operator|parenthesized_expression)$/.test(node.type))
      return { joins: "logic", operands: node.children };
    // Asserting a tuple is the usual slip for a condition with a message.
    if (node.type === "tuple" && node.parent?.type === "assert_statement")
      return { joins: "logic", operands: node.children.filter(({ type }) => !type.includes("splat")) };
    const asksForKind =
      node.type === "call" && /^(bool|callable|isinstance)$/.test(field(node, "function")?.text ?? "");
    return asksForKind ? { joins: "logic", operands: argumentsOf(node).slice(0, 1) } : undefined;
  },
};

function valuesOfCall(call: Node, isGuess: boolean): Node[] {
  const inputs = argumentsOf(call)
    .filter(({ type }) => !/splat|^generator_expression$/.test(type))
    .map((each) => (each.type === "keyword_argument" ? (field(each, "value") as Node) : each));
  // A helper's subject is not known, so it gets another expectation.
  if (isGuess) return inputs.slice(0, 1);
  const receiver = field(field(call, "function"), "object");
  return /assert_/.test(dottedName(call)) && receiver ? [receiver] : checkedAmong(inputs, READER);
}

function checkedBy(node: Node): { values: Node[]; isGuess: boolean } | undefined {
  const raisesAtOnce =
    node.type === "if_statement" && field(node, "consequence")?.children[0]?.type === "raise_statement";
  if (node.type === "assert_statement" || raisesAtOnce)
    return { values: checkedAmong(node.children.slice(0, 1), READER), isGuess: false };
  if (node.type !== "call" || !ASSERTS.test(dottedName(node))) return undefined;
  const isGuess = !OF_LIBRARY.test(dottedName(node));
  return { values: valuesOfCall(node, isGuess), isGuess };
}

function wrapperOf({ start, end }: Node, text: string): Wrapper {
  // A value may follow a keyword with no space between. At the start of a statement, a space would indent it.
  const gap = /\w/.test(text.charAt(start - 1)) ? " " : "";
  return { start, end, open: (site) => `${gap}__rp__.checked(${site}, (`, close: "))" };
}

export function checkedValues(file: TextFile): CheckedValues {
  const { root, text, lines } = parseSource(file);
  return descendants(root).flatMap((node) => {
    const checked = checkedBy(node);
    return checked
      ? { ...checked, line: lines.lineAt(node.start), values: checked.values.map((value) => wrapperOf(value, text)) }
      : [];
  });
}
