// Finds the statements that may change something which their file did not make, such as the state of a dependency.
import type { OutwardEffect, TextFile } from "../language.ts";
import { chainOf, declaredNames, descendants, isFunction, keyName, type Node, parse, unwrap } from "./syntax.ts";

/** What a hook gives or does lasts no longer than its component. */
const HOOK = /^use[A-Z]/;

/** The variable, or the field of `this`, that a chain of members and calls begins with. */
function rootOf(node: Node): string {
  const [first, second] = chainOf(node);
  return first === "this" ? `this.${second}` : (first as string);
}

/** The names that a node binds, each with its value where that is in sight. */
function bindingsOf(node: Node): [string, Node | null | undefined][] {
  const all = (names: string[], value?: Node | null): [string, Node | null | undefined][] =>
    names.map((name) => [name, value]);
  if (node.type === "ImportDeclaration") return all(declaredNames(node));
  if (node.type === "VariableDeclarator") return all(declaredNames(node), node.init);
  if (node.type === "AssignmentExpression") return isBinding(node.left) ? all([rootOf(node.left)], node.right) : [];
  if (node.type === "MethodDefinition" || node.type === "PropertyDefinition")
    return node.value ? all([`this.${keyName(node.key, node.computed)}`], node.value) : [];
  if (node.type === "TSParameterProperty") return all(declaredNames(node.parameter).map((name) => `this.${name}`));
  if (!isFunction(node)) return [];
  return [...all(declaredNames(node), node), ...all(node.params.flatMap(declaredNames))];
}

function isBinding(target: Node): boolean {
  const chain = chainOf(target);
  return chain.length === (chain[0] === "this" ? 2 : 1);
}

function isMadeHere(value: Node | null | undefined): boolean {
  const node = value && unwrap(value);
  if (!node) return false;
  const isHook = node.type === "CallExpression" && HOOK.test(chainOf(node).at(-1) ?? "");
  return isHook || isFunction(node) || /^(Literal|(Array|Object|New)Expression)$/.test(node.type);
}

/** The root of what a statement calls or assigns into. */
function targetOf(statement: Node): string | undefined {
  if (statement.type !== "ExpressionStatement") return undefined;
  const node = unwrap(statement.expression);
  if (node.type === "AssignmentExpression") return isBinding(node.left) ? undefined : rootOf(node.left);
  return HOOK.test(chainOf(node).at(-1) ?? "") ? undefined : rootOf(node);
}

export function outwardEffects(file: TextFile): OutwardEffect[] {
  const nodes = parse(file).scripts.flatMap(({ program }) => descendants(program));
  const bindings = nodes.flatMap(bindingsOf);
  const foreign = new Set(bindings.filter(([, value]) => !isMadeHere(value)).map(([name]) => name));
  const statements = nodes.filter(isFunction).flatMap((within) =>
    (within.body ? descendants(within.body, (node) => !isFunction(node)) : []).flatMap((statement) => {
      const target = targetOf(statement);
      return target ? { statement, within, target } : [];
    }),
  );
  // Whatever calls a function with such a statement has one too.
  const byTarget = Map.groupBy(statements, ({ target }) => target);
  const byValue = Map.groupBy(bindings, ([, value]) => value);
  for (const name of foreign)
    for (const { within } of byTarget.get(name) ?? [])
      for (const [caller] of byValue.get(within) ?? []) foreign.add(caller);
  return statements
    .filter(({ target }) => foreign.has(target))
    .map(({ statement: { start, end }, within }) => ({ start, end, within: { start: within.start, end: within.end } }));
}
