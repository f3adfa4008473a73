import { type Node, type Program, parseSync, visitorKeys } from "oxc-parser";
import { digest } from "../../support/hash.ts";
import type { Range, TextFile, Waiver } from "../language.ts";
import { Lines, tooDeep, unreadable } from "../text.ts";
import { findWaivers } from "../waivers.ts";
import { isTooDeep } from "./nesting.ts";
import { scriptsOf } from "./scripts.ts";

export type { Node };
export type NodeOf<Type extends Node["type"]> = Node & { type: Type };
export type FunctionNode = NodeOf<"FunctionDeclaration" | "FunctionExpression" | "ArrowFunctionExpression">;

export interface Parsed extends TextFile {
  readonly lines: Lines;
  /** The whole file, or each script block of a component. */
  readonly scripts: readonly (Range & { readonly program: Program })[];
  readonly comments: readonly Range[];
}

export function refuseDeepNesting({ path, text }: TextFile): void {
  if (isTooDeep(text)) throw tooDeep(path);
}

export function parse(file: TextFile): Parsed {
  refuseDeepNesting(file);
  const lines = new Lines(file.text);
  const comments: Range[] = [];
  const scripts = scriptsOf(file).map(({ start, end, lang }) => {
    // Blanks in front keep offsets true to the whole file.
    const code = " ".repeat(start) + file.text.slice(start, end);
    const result = parseSync(file.path, code, { lang, sourceType: "unambiguous" });
    const [error] = result.errors;
    // CommonJS may return at the top level.
    const accepted = error ? parseSync(file.path, code, { lang, sourceType: "commonjs" }) : result;
    if (error && accepted.errors.length > 0) {
      throw unreadable(`${file.path}:${lines.lineAt(error.labels[0]?.start ?? 0)}`, error.message.replace(/\.$/, ""));
    }
    for (const comment of accepted.comments) comments.push(comment);
    return { start, end, program: accepted.program };
  });
  return { ...file, lines, scripts, comments };
}

export function childrenOf(node: Node): Node[] {
  const children: Node[] = [];
  for (const key of visitorKeys[node.type] ?? []) {
    const value = (node as unknown as Record<string, Node | (Node | null)[] | null>)[key];
    if (Array.isArray(value)) {
      for (const child of value) if (child) children.push(child);
    } else if (value) children.push(value);
  }
  return children;
}

/** A node and everything under it, in source order; `enter` can keep the walk out of a node's children. */
export function descendants(root: Node, enter: (node: Node) => boolean = () => true): Node[] {
  const found: Node[] = [];
  const pending = [root];
  for (let node = pending.pop(); node; node = pending.pop()) {
    found.push(node);
    if (enter(node)) for (const child of childrenOf(node).reverse()) pending.push(child);
  }
  return found;
}

export function isFunction(node: Node | undefined): node is FunctionNode {
  const type = node?.type;
  return type === "FunctionDeclaration" || type === "FunctionExpression" || type === "ArrowFunctionExpression";
}

const TRANSPARENT = new Set([
  "ParenthesizedExpression",
  "TSAsExpression",
  "TSSatisfiesExpression",
  "TSNonNullExpression",
  "TSTypeAssertion",
  "TSInstantiationExpression",
]);

/** Brackets and type casts, which do nothing at run time. */
export function isTransparent(node: Node): boolean {
  return TRANSPARENT.has(node.type);
}

export function unwrap(node: Node): Node {
  return isTransparent(node) ? unwrap((node as NodeOf<"ParenthesizedExpression">).expression) : node;
}

const RUNNING_TYPESCRIPT = /^TS(Enum|Module|ParameterProperty|ExportAssignment)/;

export function isTypeOnly(node: Node): boolean {
  if ("declare" in node && node.declare) return true;
  if (node.type === "MethodDefinition") return !node.value.body;
  if (node.type === "ExportNamedDeclaration" && node.declaration) return isTypeOnly(node.declaration);
  return node.type.startsWith("TS") && !isTransparent(node) && !RUNNING_TYPESCRIPT.test(node.type);
}

/** The names along a chain of members and calls: `it.skip.each(rows)` gives it, skip, each. */
export function chainOf(node: Node): string[] {
  const inner = unwrap(node);
  switch (inner.type) {
    case "Identifier":
      return [inner.name];
    case "ThisExpression":
      return ["this"];
    case "MetaProperty":
      return [inner.meta.name, inner.property.name];
    case "MemberExpression":
      return [...chainOf(inner.object), keyName(inner.property, inner.computed) ?? "?"];
    case "CallExpression":
    case "NewExpression":
      return chainOf(inner.callee);
    case "TaggedTemplateExpression":
      return chainOf(inner.tag);
    case "ChainExpression":
      return chainOf(inner.expression);
    case "AwaitExpression":
      return chainOf(inner.argument);
    default:
      return ["?"];
  }
}

export function keyName(key: Node, computed: boolean): string | undefined {
  if (key.type === "Literal") return String(key.value);
  if (key.type === "PrivateIdentifier") return `#${key.name}`;
  return key.type === "Identifier" && !computed ? key.name : undefined;
}

/** The names that a statement declares. */
export function declaredNames(node: Node): string[] {
  switch (node.type) {
    case "Identifier":
      return [node.name];
    case "VariableDeclaration":
    case "ObjectPattern":
    case "ArrayPattern":
    case "RestElement":
      return childrenOf(node).flatMap(declaredNames);
    case "Property":
      return declaredNames(node.value);
    case "AssignmentPattern":
      return declaredNames(node.left);
    case "ImportDeclaration":
      return node.specifiers.map((specifier) => specifier.local.name);
    case "ExportNamedDeclaration":
      return node.declaration ? declaredNames(node.declaration) : [];
    case "VariableDeclarator":
    case "FunctionDeclaration":
    case "ClassDeclaration":
    case "TSEnumDeclaration":
      return node.id ? declaredNames(node.id) : [];
    default:
      return [];
  }
}

const MEANINGFUL = ["name", "operator", "kind", "computed", "async", "generator", "static", "prefix", "delegate"];

/** Equal for syntax that differs only in comments, formatting, quotes, types and `var` or `const`. `elide` leaves subtrees out. */
export function fingerprint(root: Node, elide: (node: Node) => boolean = () => false): string {
  const counts = (node: Node): boolean => !isTypeOnly(node) && !elide(node) && node.type !== "EmptyStatement";
  const tokens: unknown[] = [];
  const pending = [root];
  for (let next = pending.pop(); next; next = pending.pop()) {
    const node = unwrap(next);
    if (node.type === "BlockStatement" && node.body.length === 1) {
      pending.push(node.body[0] as Node);
      continue;
    }
    const fields = node as unknown as Record<string, unknown>;
    const children = childrenOf(node).filter(counts);
    tokens.push(node.type, children.length);
    for (const key of node.type === "VariableDeclaration" && !node.kind.includes("using") ? [] : MEANINGFUL)
      if (fields[key] && typeof fields[key] !== "object") tokens.push(key, fields[key]);
    if (node.type === "Literal") tokens.push(typeof node.value === "string" ? [node.value] : String(node.value));
    if (node.type === "TemplateElement") tokens.push(node.value.raw.replaceAll("\r\n", "\n"));
    if (node.type === "JSXText") tokens.push(node.value.replace(/\s+/g, " ").trim());
    if ((node.type === "MemberExpression" || node.type === "CallExpression") && node.optional) tokens.push("?.");
    if (node.type === "ForStatement") tokens.push(!node.init, !node.test, !node.update);
    if (node.type === "ArrayPattern") tokens.push(node.elements.map((element) => !element));
    for (const child of children) pending.push(child);
  }
  return digest(tokens);
}

export function waiversOf({ text, lines, comments, scripts }: Parsed): Waiver[] {
  return findWaivers(text, lines, comments, () => scripts.flatMap(({ program }) => descendants(program).slice(1)));
}
