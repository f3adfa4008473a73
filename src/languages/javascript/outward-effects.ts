// Finds the statements that may change the state of a package: by its own name, an alias, a helper or a parameter.
import { isBuiltin } from "node:module";
import type { OutwardEffect, Surroundings, TextFile } from "../language.ts";
import { chainOf, declaredNames, descendants, isFunction, keyName, type Node, parse, unwrap } from "./syntax.ts";

/** Relative paths, and the usual aliases for a project's own folders. */
const OWN_MODULE = /^([./~#]|@\/)/;
/** What a hook gives or does lasts no longer than its component. */
const HOOK = /^use[A-Z]/;

const nodesOf = (file: TextFile): Node[] => parse(file).scripts.flatMap(({ program }) => descendants(program));
const isHookCall = (node: Node): boolean => HOOK.test(chainOf(node).at(-1) ?? "");

/** The variable, or the field of `this`, that a chain of members and calls begins with. */
function rootOf(node: Node): string {
  const [first, second] = chainOf(node);
  return first === "this" ? `this.${second}` : (first as string);
}

function isWholeName(target: Node): boolean {
  const chain = chainOf(target);
  return chain.length === (chain[0] === "this" ? 2 : 1);
}

/** The names that a node gives a value, each with that value. */
function bindingsOf(node: Node): [string, Node][] {
  const all = (names: string[], value: Node | null | undefined): [string, Node][] =>
    value ? names.map((name) => [name, unwrap(value)]) : [];
  if (node.type === "VariableDeclarator") return all(declaredNames(node), node.init);
  if (node.type === "AssignmentExpression") return all(isWholeName(node.left) ? [rootOf(node.left)] : [], node.right);
  if (node.type === "MethodDefinition" || node.type === "PropertyDefinition")
    return all([`this.${keyName(node.key, node.computed)}`], node.value);
  if (node.type === "TSParameterProperty")
    return declaredNames(node.parameter).flatMap((name) => all([`this.${name}`], node.parameter));
  return all(declaredNames(node), node.type === "FunctionDeclaration" ? node : undefined);
}

/** The names that are imported or required from the modules that `counts` accepts. */
function importedNames(nodes: readonly Node[], counts: (specifier: string) => boolean): string[] {
  const isCounted = (node: Node | undefined): boolean =>
    node?.type === "Literal" && !isBuiltin(String(node.value)) && counts(String(node.value));
  const requires = (node: Node): boolean =>
    node.type === "CallExpression" && chainOf(node.callee).join() === "require" && isCounted(node.arguments[0]);
  return nodes.flatMap((node) => {
    if (node.type === "ImportDeclaration") return isCounted(node.source) ? declaredNames(node) : [];
    const init = node.type === "VariableDeclarator" && node.init;
    return init && descendants(init, (inner) => !isFunction(inner)).some(requires) ? declaredNames(node) : [];
  });
}

/** The names of the functions and classes that these nodes call with something from a package. */
function receiversIn(nodes: readonly Node[]): string[] {
  const names = new Set(importedNames(nodes, (specifier) => !OWN_MODULE.test(specifier)));
  const isHanded = (node: Node): boolean =>
    node.type === "ObjectExpression"
      ? node.properties.some((each) => each.type === "Property" && isHanded(each.value))
      : !/^(Call|New)Expression$/.test(node.type) && names.has(rootOf(node));
  return nodes.flatMap((node) =>
    (node.type === "CallExpression" || node.type === "NewExpression") && node.arguments.some(isHanded)
      ? chainOf(node).slice(-1)
      : [],
  );
}

export const packageReceivers = (file: TextFile): string[] => receiversIn(nodesOf(file));

function parametersOf(nodes: readonly Node[], receivers: ReadonlySet<string>): string[] {
  const constructors = nodes
    .filter((node) => node.type === "ClassDeclaration" && receivers.has(node.id?.name ?? ""))
    .flatMap((node) => descendants(node, (inner) => !isFunction(inner)))
    .flatMap((node) => (node.type === "MethodDefinition" && node.kind === "constructor" ? node.value : []));
  const functions = nodes.flatMap(bindingsOf).filter(([name]) => receivers.has(name.replace("this.", "")));
  return [...constructors, ...functions.map(([, value]) => value)]
    .flatMap((node) => (isFunction(node) ? node.params : []))
    .flatMap((node) => declaredNames(node.type === "TSParameterProperty" ? node.parameter : node));
}

/** The root of what a statement calls or assigns into. */
function targetOf(statement: Node): string | undefined {
  if (statement.type !== "ExpressionStatement") return undefined;
  const node = unwrap(statement.expression);
  if (node.type === "AssignmentExpression") return isWholeName(node.left) ? undefined : rootOf(node.left);
  return isHookCall(node) ? undefined : rootOf(node);
}

export function outwardEffects(file: TextFile, { receivers, modulesUsePackages }: Surroundings): OutwardEffect[] {
  const nodes = nodesOf(file);
  const statements = nodes.filter(isFunction).flatMap((within) =>
    (within.body ? descendants(within.body, (node) => !isFunction(node)) : []).flatMap((statement) => {
      const target = targetOf(statement);
      return target ? { statement, within, target } : [];
    }),
  );
  const bindings = nodes.flatMap(bindingsOf);
  const shares = (value: Node): boolean => value.type !== "NewExpression" && !isHookCall(value);
  const aliases = Map.groupBy(bindings, ([, value]) => shares(value) && rootOf(value));
  const namesOfFunctions = Map.groupBy(bindings, ([, value]) => value);
  const byTarget = Map.groupBy(statements, ({ target }) => target);

  const outward = new Set([
    ...importedNames(nodes, (specifier) => modulesUsePackages || !OWN_MODULE.test(specifier)),
    ...parametersOf(nodes, new Set([...receivers, ...receiversIn(nodes)])),
  ]);
  for (const name of outward) {
    const helpers = (byTarget.get(name) ?? []).flatMap(({ within }) => namesOfFunctions.get(within) ?? []);
    for (const [other] of [...(aliases.get(name) ?? []), ...helpers]) outward.add(other);
  }
  return statements
    .filter(({ target }) => outward.has(target))
    .map(({ statement: { start, end }, within }) => ({ start, end, within: { start: within.start, end: within.end } }));
}
