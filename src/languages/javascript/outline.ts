import { posix } from "node:path";
import { digest } from "../../support/hash.ts";
import type { Outline, TextFile, Unit } from "../language.ts";
import { MAX_NESTING, tooDeep } from "../text.ts";
import { isDirective, nameOf } from "./functions.ts";
import { FIND_PROBE } from "./prelude.ts";
import {
  chainOf,
  childrenOf,
  declaredNames,
  descendants,
  fingerprint,
  isComponent,
  isFunction,
  isTypeOnly,
  keyName,
  type Node,
  type Parsed,
  parse,
  unwrap,
} from "./syntax.ts";

function statementsOf(file: Parsed): Node[] {
  return file.scripts.flatMap(({ program }) => program.body).filter((statement) => !isTypeOnly(statement));
}

function esExports(statement: Node): string[] {
  if (statement.type === "ExportDefaultDeclaration") return isTypeOnly(statement.declaration) ? [] : ["default"];
  if (!("exportKind" in statement && statement.exportKind === "type")) {
    if (statement.type === "ExportAllDeclaration" && statement.exported)
      return [keyName(statement.exported, false) ?? ""];
    if (statement.type === "ExportNamedDeclaration") {
      const listed = statement.specifiers.filter(({ exportKind }) => exportKind !== "type");
      return [...declaredNames(statement), ...listed.map(({ exported }) => keyName(exported, false) ?? "")];
    }
  }
  return [];
}

function commonJsExports(statement: Node): string[] {
  if (statement.type !== "ExpressionStatement" || statement.expression.type !== "AssignmentExpression") return [];
  const { left, right } = statement.expression;
  const target = /^(?:module\.)?exports(?:\.([^.?]+))?$/.exec(chainOf(left).join("."));
  if (target?.[1]) return [target[1]];
  if (!target || right.type !== "ObjectExpression") return [];
  return right.properties.flatMap((each) => (each.type === "Property" && keyName(each.key, each.computed)) || []);
}

/** Imports, and exports of what is defined elsewhere: they change whenever code moves. */
function isWiring(statement: Node): boolean {
  const isReference = (node: Node): boolean => {
    const inner = unwrap(node);
    if (inner.type === "ObjectExpression")
      return inner.properties.every((each) => isReference(each.type === "Property" ? each.value : each.argument));
    if (inner.type === "MemberExpression") return chainOf(inner)[0] === "require" && isReference(inner.object);
    return (
      inner.type === "Identifier" ||
      (inner.type === "CallExpression" &&
        chainOf(inner.callee).join() === "require" &&
        inner.callee.type === "Identifier")
    );
  };
  switch (statement.type) {
    case "ImportDeclaration":
    case "ExportAllDeclaration":
    case "EmptyStatement":
      return true;
    case "ExportNamedDeclaration":
      return !statement.declaration;
    case "ExportDefaultDeclaration":
      return statement.declaration.type === "Identifier";
    case "VariableDeclaration":
      return statement.declarations.every(({ init }) => init && chainOf(init)[0] === "require" && isReference(init));
    case "ExpressionStatement": {
      const { expression } = statement;
      if (expression.type !== "AssignmentExpression") return isDirective(statement);
      return /^(module\.)?exports\b/.test(chainOf(expression.left).join(".")) && isReference(expression.right);
    }
    default:
      return false;
  }
}

export function outline(file: TextFile): Outline {
  const parsed = parse(file);
  const statements = statementsOf(parsed);
  const named = new Map<Node, string>();
  const findNamed = (node: Node, ancestors: Node[]): void => {
    const name = isFunction(node) ? nameOf(node, ancestors, file.text)?.name : undefined;
    if (name !== undefined) named.set(node, name);
    if (ancestors.push(node) > MAX_NESTING) throw tooDeep(file.path);
    for (const child of childrenOf(node)) findNamed(child, ancestors);
    ancestors.pop();
  };
  for (const statement of statements) findNamed(statement, []);

  const isOwnUnit = (node: Node): boolean => named.has(node) || node.type === "MethodDefinition";
  const unit = (node: Node, declares: string[]): Unit => ({
    start: node.start,
    end: node.end,
    line: parsed.lines.lineAt(node.start),
    fingerprint: digest(named.get(node), fingerprint(node, isOwnUnit)),
    declares,
  });
  const membersOf = (node: Node): string[] =>
    descendants(node, (inner) => !isFunction(inner)).flatMap((inner) =>
      inner.type === "PropertyDefinition" ? (keyName(inner.key, inner.computed) ?? []) : [],
    );
  const topLevel = statements
    .filter((statement) => !isWiring(statement))
    .map((statement) => ("declaration" in statement && statement.declaration) || statement)
    .filter((node) => !named.has(node))
    .map((node) => unit(node, [...declaredNames(node), ...commonJsExports(node), ...membersOf(node)]));
  const functions = [...named].map(([node, name]) => unit(node, name.split(".").slice(-1)));
  return {
    units: [...topLevel, ...functions],
    exports: statements.flatMap((statement) => [...esExports(statement), ...commonJsExports(statement)]),
  };
}

const placeholder = (name: string): string => `${FIND_PROBE}.missing(${JSON.stringify(name)})`;

export function placeholders(old: TextFile | undefined, wanted: TextFile): string {
  if (isComponent(wanted.path)) return old ? "" : `<script>${placeholder("default")};</script>\n`;
  const before = old ? statementsOf(parse(old)) : [];
  const after = statementsOf(parse(wanted));
  const isModule = (statements: Node[]): boolean => statements.some(({ type }) => /^(Import|Export)/.test(type));
  const added = (namesOf: (statement: Node) => string[]): string[] => {
    const had = new Set(before.flatMap(namesOf));
    return [...new Set(after.flatMap(namesOf))].filter((name) => !had.has(name));
  };

  const lines = [""];
  if (isModule(after) && (before.length === 0 || isModule(before))) {
    for (const [i, name] of added(esExports).entries()) {
      const exported = /^[\p{ID_Start}$_][\p{ID_Continue}$]*$/u.test(name) ? name : JSON.stringify(name);
      lines.push(`const __rp_missing${i} = ${placeholder(name)}; export { __rp_missing${i} as ${exported} };`);
    }
    const stars = added((node) =>
      node.type === "ExportAllDeclaration" && !node.exported && node.exportKind !== "type" ? [node.source.value] : [],
    );
    for (const from of stars) lines.push(`export * from ${JSON.stringify(from)};`);
    if (!old) lines.push("export {};");
  } else if (!isModule(before)) {
    if (!old) lines.push(`module.exports = ${placeholder(wanted.path)};`);
    for (const name of added(commonJsExports))
      lines.push(`module.exports[${JSON.stringify(name)}] = ${placeholder(name)};`);
  }
  return lines.join("\n;");
}

export function forward(from: string, to: TextFile): string {
  const specifier = JSON.stringify(`./${posix.relative(posix.dirname(from), to.path)}`);
  const names = statementsOf(parse(to)).flatMap(esExports);
  if (names.length === 0) return `module.exports = require(${specifier});`;
  return `export * from ${specifier};${names.includes("default") ? ` export { default } from ${specifier};` : ""}`;
}
