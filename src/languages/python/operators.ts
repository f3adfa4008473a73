import { mutateRegex } from "../regex.ts";
import { argumentsOf, dottedName, field, type Node } from "./syntax.ts";

/** Gives the expressions that could stand in the place of this one. */
type Operator = (node: Node) => readonly string[];

function pairs(...swaps: string[]): Map<string, string> {
  const halves = swaps.map((swap) => swap.split("|") as [string, string]);
  return new Map(halves.flatMap(([a, b]) => [[a, b] as const, [b, a] as const]));
}

const ARITHMETIC = new Map([
  ...pairs("+|-", "*|/", "<<|>>"),
  ["&", "|"],
  ["|", "&"],
  ["^", "&"],
  ["//", "/"],
  ["%", "/"],
  ["**", "*"],
]);
const EQUALITY = pairs("==|!=", "<|>=", ">|<=", "is|is not", "in|not in");
const BOUNDARY = pairs("<|<=", ">|>=");
const NAME_SWAPS = new Map([
  ...pairs("min|max", "any|all"),
  ["deepcopy", "copy"],
  ["sorted", "list"],
  ["reversed", "iter"],
]);
const METHOD_SWAPS = new Map([
  ...pairs(
    "lower|upper",
    "lstrip|rstrip",
    "find|rfind",
    "ljust|rjust",
    "index|rindex",
    "startswith|endswith",
    "removeprefix|removesuffix",
    "partition|rpartition",
  ),
  ["strip", "lstrip"],
  ["deepcopy", "copy"],
]);
const SPLITS = pairs("split|rsplit");

/** The node's text with one of its parts replaced. */
function replacing(node: Node, part: Node, text: string): string {
  return node.text.slice(0, part.start - node.start) + text + node.text.slice(part.end - node.start);
}

function isText(node: Node | undefined): boolean {
  if (node?.type === "binary_operator") return node.children.some(isText);
  return node?.type === "string" || node?.type === "concatenated_string";
}

function comparison(swaps: Map<string, string>): Operator {
  return (node) =>
    node.type !== "comparison_operator"
      ? []
      : node.tokens.flatMap((token) => {
          const swap = swaps.get(token.type);
          return swap ? [replacing(node, token, swap)] : [];
        });
}

export function isCondition(node: Node): boolean {
  const { parent } = node;
  const isOfExpression = parent?.type === "conditional_expression" && parent.children[1] === node;
  return node.field === "condition" || parent?.type === "if_clause" || isOfExpression;
}

function condition(node: Node): string[] {
  if (/^(true|false)$/.test(node.type)) return [];
  const { parent } = node;
  if (parent?.type === "while_statement" && node.field === "condition") return ["False"];
  if (isCondition(node)) return ["True", "False"];
  // The other value would only repeat a mutant of the whole expression.
  if (node.type !== "comparison_operator" || parent?.type !== "boolean_operator") return [];
  return [parent.tokens[0]?.type === "and" ? "True" : "False"];
}

function isPattern(node: Node): boolean {
  const call = node.parent?.parent;
  return call?.type === "call" && /^re\.(?!escape)/.test(dottedName(call)) && argumentsOf(call)[0] === node;
}

function string(node: Node): string[] {
  if (!/^(concatenated_)?string$/.test(node.type) || isPattern(node)) return [];
  const prefix = /^r?b/i.test(node.text) ? "b" : "";
  const isEmpty = node.type === "string" && node.children.length === 2;
  const content = node.type === "string" && node.children.length === 3 ? node.children[1] : undefined;
  // A comparison that ignores case, or a message that only a loose match reads, shows up under another case.
  const plain = content?.type === "string_content" && !content.text.includes("\\") ? content : undefined;
  const recased = plain && [plain.text.toUpperCase(), plain.text.toLowerCase()].find((text) => text !== plain.text);
  const isOperand = node.parent?.type === "comparison_operator";
  return [
    isEmpty ? `${prefix}"redproof"` : `${prefix}""`,
    ...(plain && recased && isOperand ? [replacing(node, plain, recased)] : []),
  ];
}

function method(node: Node): string[] {
  const callee = node.type === "call" ? field(node, "function") : undefined;
  const name = callee?.type === "attribute" ? field(callee, "attribute") : callee;
  if (!name) return [];
  // Without a limit, both directions of a split give the same pieces; `sorted` with a key has no plain twin.
  const count = argumentsOf(node).length;
  const swap =
    name === callee
      ? NAME_SWAPS.get(name.text)
      : (METHOD_SWAPS.get(name.text) ?? (count > 1 ? SPLITS.get(name.text) : undefined));
  if (name.text === "sorted" && count > 1) return [];
  return swap && !(name === callee && swap === "copy")
    ? [replacing(node, name, swap)]
    : swap
      ? [replacing(node, name, '__import__("copy").copy')]
      : [];
}

/** A keyword argument dropped, or one of several arguments replaced by None. */
function argument(node: Node): string[] {
  const list = node.type === "call" ? field(node, "arguments") : undefined;
  if (list?.type !== "argument_list" || /^(isinstance|issubclass|super|cast|typing\.cast)$/.test(dottedName(node)))
    return [];
  return list.children.flatMap((each) => {
    const others = list.children.filter((other) => other !== each).map(({ text }) => text);
    if (each.type === "keyword_argument") return [replacing(node, list, `(${others.join(", ")})`)];
    return /^(identifier|attribute)$/.test(each.type) && others.length > 0 ? [replacing(node, each, "None")] : [];
  });
}

function isAssignedValue(node: Node): boolean {
  const isComputed = /^(call|identifier|attribute|subscript|await|none|.*_comprehension)$/.test(node.type);
  return node.field === "right" && node.parent?.type === "assignment" && isComputed;
}

export const OPERATORS: Readonly<Record<string, Operator>> = {
  condition,
  arithmetic(node) {
    const [token] = node.type === "binary_operator" && !isText(node) ? node.tokens : [];
    const swap = token && ARITHMETIC.get(token.type);
    if (!swap) return [];
    const operands = node.children.map(({ type, text }) =>
      type === node.type && "&|".includes(swap) ? `(${text})` : text,
    );
    return [operands.join(` ${swap} `)];
  },
  comparison: comparison(EQUALITY),
  boundary: comparison(BOUNDARY),
  logical(node) {
    if (node.type !== "boolean_operator") return [];
    const operands = node.children.map(({ type, text }) => (type === node.type ? `(${text})` : text));
    return [operands.join(node.tokens[0]?.type === "and" ? " or " : " and ")];
  },
  unary(node) {
    if (node.type !== "not_operator" && node.type !== "unary_operator") return [];
    return [({ "-": "+", "+": "-" }[node.tokens[0]?.type ?? ""] ?? "") + field(node, "argument")?.text];
  },
  assignment: (node) => (isAssignedValue(node) ? [node.type === "none" ? '""' : "None"] : []),
  boolean: ({ type }) => (type === "true" ? ["False"] : type === "false" ? ["True"] : []),
  number({ type, text }) {
    if (type !== "integer" && type !== "float") return [];
    return [/^\d{1,15}$/.test(text) ? String(Number(text) + 1) : `${text} + 1`];
  },
  string,
  array({ type, children, parent }) {
    if (type === "list") return [children.length > 0 ? "[]" : '["redproof"]'];
    const isValue = children.length > 0 && parent?.type !== "subscript" && !/^except/.test(parent?.type ?? "");
    return isValue && type === "tuple" ? ["()"] : isValue && type === "set" ? ["set()"] : [];
  },
  object: ({ type, children }) => (type === "dictionary" && children.length > 0 ? ["{}"] : []),
  method,
  argument,
  regex(node) {
    const content =
      node.type === "string" && node.children.length === 3 && isPattern(node) ? node.children[1] : undefined;
    if (content?.type !== "string_content" || (!/^b?r/i.test(node.text) && content.text.includes("\\"))) return [];
    return mutateRegex(content.text).map((pattern) => replacing(node, content, pattern));
  },
  block: (node) =>
    node.parent?.type === "lambda" && node.field === "body" ? [node.type === "none" ? "0" : "None"] : [],
  call(node) {
    // A context that gives no value, such as a transaction, is there for its effect alone.
    if (node.type === "call" && node.parent?.type === "with_item") return ['__import__("contextlib").nullcontext()'];
    const isCall = (node.type === "await" ? node.children[0] : node)?.type === "call";
    return isCall && node.parent?.type === "expression_statement" ? ["None"] : [];
  },
};

/** Gives the statements that could stand in the place of this one, with the operator's name. */
export function mutateStatement(statement: Node): [operator: string, replacement: string][] {
  if (statement.type === "break_statement") return [["jump", "continue"]];
  if (statement.type === "continue_statement") return [["jump", "break"]];
  const [node] = statement.type === "expression_statement" ? statement.children : [];
  const [token] = node?.type === "augmented_assignment" ? node.tokens : [];
  if (!node || !token) return [];
  const swap = isText(field(node, "right")) ? undefined : ARITHMETIC.get(token.type.slice(0, -1));
  return [...(swap ? [`${swap}=`] : []), "="].map((operator) => ["assignment", replacing(node, token, operator)]);
}
