import type { Range } from "../language.ts";
import { mutateRegex } from "../regex.ts";
import { isSuperCall } from "./functions.ts";
import { chainOf, isTransparent, keyName, type Node, unwrap } from "./syntax.ts";

/** An expression where it stands. */
export interface Place {
  readonly node: Node;
  readonly parent: Node;
  textOf(range: Range): string;
}

/** Gives the expressions that could stand in the place of this one. */
type Operator = (place: Place) => readonly string[];

function pairs(...swaps: string[]): Map<string, string> {
  const halves = swaps.map((swap) => swap.split(" ") as [string, string]);
  return new Map(halves.flatMap(([a, b]) => [[a, b] as const, [b, a] as const]));
}

const ARITHMETIC = new Map([
  ...pairs("+ -", "* /", "<< >>", "& |"),
  ["%", "*"],
  ["**", "*"],
  ["^", "&"],
  [">>>", "<<"],
]);
const EQUALITY = pairs("=== !==", "== !=", "< >=", "> <=");
const BOUNDARY = pairs("< <=", "> >=");
const LOGICAL = new Map([...pairs("&& ||"), ["??", "&&"]]);
const METHOD_SWAPS = pairs(
  "startsWith endsWith",
  "some every",
  "toLowerCase toUpperCase",
  "toLocaleLowerCase toLocaleUpperCase",
  "trimStart trimEnd",
  "padStart padEnd",
  "min max",
  "floor ceil",
  "setDate setTime",
  "setFullYear setMonth",
  "setHours setMinutes",
  "setSeconds setMilliseconds",
  "setUTCFullYear setUTCMonth",
  "setUTCHours setUTCMinutes",
  "setUTCSeconds setUTCMilliseconds",
);
const DROPPED_METHODS = /^(charAt|filter|reverse|slice|sort|substr|substring|trim|toSorted|toReversed)$/;

function isText(node: Node): boolean {
  if (node.type === "BinaryExpression") return node.operator === "+" && (isText(node.right) || isText(node.left));
  return node.type === "TemplateLiteral" || (node.type === "Literal" && typeof node.value === "string");
}

/** What is assigned to. The syntax tree leaves out the brackets of `(a as number)++`. */
function targetText(target: Node, textOf: Place["textOf"]): string {
  return /^TS(As|Satisfies|TypeAssertion)/.test(target.type) ? `(${textOf(target)})` : textOf(target);
}

/** `left operator right`, with brackets where the new operator would bind the operands differently. */
function joined({ node, textOf }: Place, operator: string | undefined): string[] {
  if (!operator || !("left" in node && "right" in node && "operator" in node)) return [];
  const rebinds = node.type !== "AssignmentExpression" && /^(&&?|\|\|?|\?\?|\^)$/.test(node.operator);
  const operand = (side: Node): string => (rebinds && side.type === node.type ? `(${textOf(side)})` : textOf(side));
  const left = node.type === "AssignmentExpression" ? targetText(node.left, textOf) : operand(node.left);
  return [`${left} ${operator} ${operand(node.right)}`];
}

function binary(swaps: Map<string, string>): Operator {
  return (place) => (place.node.type === "BinaryExpression" ? joined(place, swaps.get(place.node.operator)) : []);
}

function condition({ node, parent }: Place): string[] {
  if ("test" in parent && parent.test === node && parent.type !== "SwitchCase") {
    const isLoop = parent.type !== "IfStatement" && parent.type !== "ConditionalExpression";
    return node.type === "Literal" ? [] : isLoop ? ["false"] : ["true", "false"];
  }
  const isComparison = node.type === "BinaryExpression" && EQUALITY.has(node.operator);
  if (!isComparison && !(node.type === "LogicalExpression" && node.operator !== "??")) return [];
  // The other value would only repeat a mutant of the whole expression.
  if (parent.type === "LogicalExpression" && parent.operator !== "??") return [String(parent.operator === "&&")];
  return ["true", "false"];
}

function method({ node, textOf }: Place): string[] {
  if (node.type !== "CallExpression" || node.callee.type !== "MemberExpression" || node.callee.computed) return [];
  const { object, property } = node.callee;
  const name = keyName(property, false) ?? "";
  if (DROPPED_METHODS.test(name)) return object.type === "Super" ? [] : [textOf(object)];
  const swap = METHOD_SWAPS.get(name);
  if (!swap) return [];
  return [textOf({ start: node.start, end: property.start }) + swap + textOf({ start: property.end, end: node.end })];
}

function optionalChaining({ node, textOf }: Place): string[] {
  if ((node.type !== "MemberExpression" && node.type !== "CallExpression") || !node.optional) return [];
  const subject = node.type === "MemberExpression" ? node.object : node.callee;
  const dot = node.type === "MemberExpression" && !node.computed ? "." : "";
  const rest = textOf({ start: subject.end, end: node.end });
  return [textOf(subject) + rest.replace(/^((?:\s|\/\/.*|\/\*[\s\S]*?\*\/)*)\?\./, `$1${dot}`)];
}

function isRegexArgument({ node, parent }: Place): boolean {
  const isCall = parent.type === "NewExpression" || parent.type === "CallExpression";
  return isCall && chainOf(parent.callee).join() === "RegExp" && parent.arguments[0] === node;
}

function regex(place: Place): string[] {
  const { node } = place;
  if (node.type !== "Literal") return [];
  const compiling = (pattern: string, flags = ""): string[] =>
    mutateRegex(pattern).filter((mutant) => {
      try {
        return Boolean(new RegExp(mutant, flags));
      } catch {
        return false;
      }
    });
  if ("regex" in node) return compiling(node.regex.pattern, node.regex.flags).map((p) => `/${p}/${node.regex.flags}`);
  return isRegexArgument(place) ? compiling(String(node.value)).map((pattern) => JSON.stringify(pattern)) : [];
}

function string(place: Place): string[] {
  const { node, parent } = place;
  const isSymbolName = parent.type === "CallExpression" && chainOf(parent.callee).join() === "Symbol";
  if (isSymbolName || isRegexArgument(place) || parent.type === "TaggedTemplateExpression") return [];
  if (node.type === "TemplateLiteral") return [node.end - node.start === 2 ? "`redproof`" : "``"];
  return node.type === "Literal" && typeof node.value === "string" ? [node.value === "" ? '"redproof"' : '""'] : [];
}

function array({ node, textOf }: Place): string[] {
  if (node.type === "ArrayExpression") return [node.elements.length > 0 ? "[]" : '["redproof"]'];
  const isCall = node.type === "NewExpression" || node.type === "CallExpression";
  if (!isCall || textOf(node.callee) !== "Array") return [];
  return [node.arguments.length > 0 ? "[]" : '["redproof"]'];
}

function call({ node, parent }: Place): string[] {
  if (parent.type !== "ExpressionStatement" || isSuperCall(node)) return [];
  const awaited = node.type === "AwaitExpression" ? unwrap(node.argument) : node;
  const inner = awaited.type === "ChainExpression" ? awaited.expression : awaited;
  // An immediately invoked function is a block, and is emptied as one.
  return inner.type === "CallExpression" && !isTransparent(inner.callee) ? ["undefined"] : [];
}

export const OPERATORS: Readonly<Record<string, Operator>> = {
  condition,
  arithmetic: (place) => (isText(place.node) ? [] : binary(ARITHMETIC)(place)),
  comparison: binary(EQUALITY),
  boundary: binary(BOUNDARY),
  logical: (place) => (place.node.type === "LogicalExpression" ? joined(place, LOGICAL.get(place.node.operator)) : []),
  assignment(place) {
    const { node } = place;
    if (node.type !== "AssignmentExpression" || (node.operator === "+=" && isText(node.right))) return [];
    const swap = ARITHMETIC.get(node.operator.slice(0, -1)) ?? LOGICAL.get(node.operator.slice(0, -1));
    return joined(place, swap && `${swap}=`);
  },
  unary({ node, textOf }) {
    if (node.type !== "UnaryExpression") return [];
    const swap = { "+": "-", "-": "+", "~": "", "!": "" }[node.operator as string];
    const operand = textOf(node.argument);
    return swap === undefined ? [] : [swap + (swap && /^[+-]/.test(operand) ? " " : "") + operand];
  },
  update({ node, textOf }) {
    if (node.type !== "UpdateExpression") return [];
    const swap = node.operator === "++" ? "--" : "++";
    const target = targetText(node.argument, textOf);
    return [node.prefix ? swap + target : target + swap];
  },
  boolean: ({ node }) => (node.type === "Literal" && typeof node.value === "boolean" ? [String(!node.value)] : []),
  number: ({ node }) => (node.type === "Literal" && typeof node.value === "number" ? [String(node.value + 1)] : []),
  string,
  array,
  object: ({ node }) => (node.type === "ObjectExpression" && node.properties.length > 0 ? ["{}"] : []),
  "optional-chaining": optionalChaining,
  method,
  regex,
  call,
};
