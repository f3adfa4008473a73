import { checkedAmong, type ValueReader } from "../checked.ts";
import type { CheckedValues, TextFile, Wrapper } from "../language.ts";
import { AssertionFinder, type AssertionNode } from "./assertions.ts";
import { FIND_PROBE } from "./prelude.ts";
import { chainOf, childrenOf, descendants, fingerprint, isTypeOnly, type Node, parse, unwrap } from "./syntax.ts";

const BUILT_IN = /^(undefined|NaN|Infinity|Date|Math|performance|JSON|Boolean|Number|String)$/;
const COMPARISON = /^([=!]==?|[<>]=?|instanceof)$/;
const COMPARES = /^(Object\.is|(util\.)?isDeepStrictEqual|Bun\.deepEquals)$/;

interface Constant {
  readonly name: string;
  readonly value: Node;
  readonly block: Node;
}

function readerFor(nodes: readonly Node[]): ValueReader<Node> {
  const constants = nodes.flatMap((block) =>
    childrenOf(block)
      .flatMap((node) => (node.type === "VariableDeclaration" && node.kind === "const" ? node.declarations : []))
      .flatMap(({ id, init }): Constant[] =>
        id.type === "Identifier" && init ? [{ name: id.name, value: unwrap(init), block }] : [],
      ),
  );
  const resolved = (outer: Node): Node => {
    const node = unwrap(outer);
    const isInScope = ({ name, value, block }: Constant): boolean =>
      node.type === "Identifier" && name === node.name && value.end <= node.start && node.end <= block.end;
    const value = constants.findLast(isInScope)?.value;
    // The code under test may fill an object that it is given.
    return value && !/^(Array|Object|New)Expression$/.test(value.type) ? value : node;
  };
  const isSettled = (outer: Node): boolean => {
    const node = resolved(outer);
    if (node !== unwrap(outer)) return isSettled(node);
    if (node.type === "Identifier") return BUILT_IN.test(node.name);
    if (node.type === "Property") return isSettled(node.value);
    if (node.type === "MemberExpression" && !node.computed) return isSettled(node.object);
    if (/^(ThisExpression|ImportExpression|MetaProperty|JSX)/.test(node.type)) return false;
    return childrenOf(node).every((child) => isTypeOnly(child) || isSettled(child));
  };
  const original = (node: Node): Node => {
    const value = resolved(node);
    return value !== unwrap(node) && value.type === "Identifier" ? original(value) : node;
  };
  return {
    isSettled,
    fingerprint: (node) => fingerprint(original(node)),
    operandsOf(outer) {
      const node = unwrap(outer);
      if (node.type === "BinaryExpression" && COMPARISON.test(node.operator))
        return { joins: "comparison", operands: [node.left, node.right] };
      if (node.type === "LogicalExpression") return { joins: "logic", operands: [node.left, node.right] };
      if (node.type === "UnaryExpression" && /^(!|typeof)$/.test(node.operator))
        return { joins: "logic", operands: [node.argument] };
      if (node.type !== "CallExpression") return undefined;
      const callee = chainOf(node.callee).join(".");
      if (COMPARES.test(callee)) return { joins: "comparison", operands: node.arguments.slice(0, 2) };
      return callee === "Boolean" ? { joins: "logic", operands: node.arguments } : undefined;
    },
  };
}

/** The arguments along a chain such as `expect(a).toBe(b)`, from left to right. */
function argumentsOf(outer: Node): Node[] {
  const node = unwrap(outer);
  if (node.type === "CallExpression") return [...argumentsOf(node.callee), ...node.arguments];
  return node.type === "MemberExpression" ? argumentsOf(node.object) : [];
}

function valuesOf({ node, chain, kind }: AssertionNode, reader: ValueReader<Node>): Node[] {
  if (kind === "library") return checkedAmong(argumentsOf(node), reader);
  const links = descendants(node).filter(({ start }) => start === node.start);
  // A helper's subject is not known, so it gets another expectation: `.expect(200)`, `getByText("a")`.
  const [first] = links.flatMap((link) =>
    link.type === "CallExpression" && !(chain.includes("should") && !chainOf(link).includes("should"))
      ? link.arguments
      : [],
  );
  return kind === "helper" && first ? [first] : [];
}

function throwsAtOnce(node: Node): boolean {
  return (node.type === "BlockStatement" ? node.body[0] : node)?.type === "ThrowStatement";
}

function wrapperOf({ start, end }: Node): Wrapper {
  return { start, end, open: (site) => `${FIND_PROBE}.checked(${site}, (`, close: "))" };
}

export function checkedValues(file: TextFile): CheckedValues {
  const parsed = parse(file);
  const nodes = parsed.scripts.flatMap(({ program }) => descendants(program));
  const reader = readerFor(nodes);
  const finder = new AssertionFinder(parsed);
  const called = parsed.scripts
    .flatMap(({ program }) => finder.nodesIn(program))
    .map((each) => ({ node: each.node, values: valuesOf(each, reader), isGuess: each.kind === "helper" }));
  const written = nodes.flatMap((node) =>
    node.type === "IfStatement" && throwsAtOnce(node.consequent)
      ? [{ node, values: checkedAmong([node.test], reader), isGuess: false }]
      : [],
  );
  return [...called, ...written].map(({ node, values, isGuess }) => ({
    line: parsed.lines.lineAt(node.start),
    values: values.filter(({ type }) => type !== "SpreadElement").map(wrapperOf),
    isGuess,
  }));
}
