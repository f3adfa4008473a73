import type { Range } from "../language.ts";
import { resourceRanges } from "../resources.ts";
import { isDirective } from "./functions.ts";
import { chainOf, childrenOf, descendants, isTypeOnly, type Node, type NodeOf, type Parsed } from "./syntax.ts";

const LOGGING =
  /^(console\.\w+|(.+\.)?[_#]?(log|logger|consola)\.(trace|debug|log|info|warn|error|fatal)|debug(log)?)$/i;
/** Calls whose arguments a bundler or a component compiler reads without running them. */
const READ_STATICALLY =
  /^(require(\.resolve)?|import\.meta\.\w+|withDefaults|define(Props|Emits|Options|Model|Slots))$/;

export function isLogging(node: Node): boolean {
  if (node.type === "ExpressionStatement" || node.type === "ChainExpression") return isLogging(node.expression);
  if (node.type === "BlockStatement") return node.body.length > 0 && node.body.every(isLogging);
  return node.type === "CallExpression" && LOGGING.test(chainOf(node.callee).join("."));
}

/** Whether nothing in this node may be wrapped. */
export function isLeftAlone(node: Node, parent: Node): boolean {
  switch (node.type) {
    case "ImportDeclaration":
    case "ImportExpression":
    case "ExportAllDeclaration":
    case "TSEnumDeclaration":
    case "Decorator":
      return true;
    case "ExportNamedDeclaration":
      return !node.declaration || isTypeOnly(node);
    case "ExpressionStatement":
      return isDirective(node);
    case "IfStatement":
      return chainOf(node.test).join(".") === "import.meta.vitest";
    case "NewExpression":
      return chainOf(node.callee).join() === "URL" && node.arguments.some((arg) => chainOf(arg)[0] === "import");
    case "CallExpression":
      return node.callee.type !== "CallExpression" && READ_STATICALLY.test(chainOf(node.callee).join("."));
    case "Literal":
      if (parent.type === "JSXAttribute" || parent.type === "TSModuleDeclaration") return true;
      return "key" in parent && parent.key === node;
    default:
      return isTypeOnly(node);
  }
}

/** The name of the Svelte rune that is called. Runes must stand where the compiler expects them. */
export function runeOf({ callee }: NodeOf<"CallExpression">): string | undefined {
  return /^\$(\w+)$/.exec(chainOf(callee)[0] ?? "")?.[1];
}

/** Whether this expression must stay as it is, though what is inside it may change. */
export function keepsItsShape(node: Node, parent: Node): boolean {
  if (node.type === "CallExpression") return /^(effect|inspect)$/.test(runeOf(node) ?? "");
  if (node.type !== "ObjectExpression") return false;
  if (parent.type === "AssignmentExpression") return chainOf(parent.left).join(".") === "module.exports";
  return parent.type === "ExportDefaultDeclaration";
}

const BUILDS_ON_VALUE = /^((Logical|Binary|Unary|Parenthesized|Chain|TSNonNull|TSAs)Expression)$/;

export function resourcesIn({ text, scripts }: Parsed): Range[] {
  if (!/\benv\b|:\/\/|dbname=|sqlite:/.test(text)) return [];
  const nodes = scripts.flatMap(({ program }) => descendants(program));
  const parents = new Map(nodes.flatMap((parent) => childrenOf(parent).map((child) => [child, parent] as const)));
  return resourceRanges(text, nodes, {
    isString: ({ type }) => type === "Literal" || type === "TemplateLiteral",
    isEnvironment: (node) =>
      node.type === "MemberExpression" && /^(process|import\.meta|Bun|Deno)\.env$/.test(chainOf(node).join(".")),
    outerOf(node) {
      const outer = parents.get(node);
      const isLink =
        (outer?.type === "MemberExpression" && outer.object === node) ||
        (outer?.type === "CallExpression" && outer.callee === node);
      // Defaults can also be given where the variables are taken apart.
      const isTakenApart = outer?.type === "VariableDeclarator" && outer.id.type === "ObjectPattern";
      return isLink || isTakenApart || BUILDS_ON_VALUE.test(outer?.type ?? "") ? outer : undefined;
    },
  });
}
