// Finds the statements that may change the state of a package. Its objects can be injected anywhere, so only a statement
// whose target is plainly something else is left out.
import type { OutwardEffect, TextFile } from "../language.ts";
import { chainOf, declaredNames, descendants, isFunction, keyName, type Node, parse, unwrap } from "./syntax.ts";

/** What a hook gives or does lasts no longer than its component. */
const HOOK = /^use[A-Z]/;
const LITERAL = /^(ArrayExpression|ObjectExpression|Literal|TemplateLiteral)$/;

type Accepts = (specifier: string) => boolean;

const nodesOf = (file: TextFile): Node[] => parse(file).scripts.flatMap(({ program }) => descendants(program));
const isHookCall = (node: Node): boolean => HOOK.test(chainOf(node).at(-1) ?? "");

/** The names along a chain of members and calls, where a field of `this` is one name. */
function pathOf(node: Node): [string, ...string[]] {
  const [first = "?", ...rest] = chainOf(node);
  return first === "this" ? [`this.${rest[0]}`, ...rest.slice(1)] : [first, ...rest];
}

/** The names that a node declares or assigns, each with its value where the text shows one. */
function bindingsOf(node: Node): [string, Node | undefined][] {
  const all = (names: string[], value?: Node | null): [string, Node | undefined][] =>
    names.map((name) => [name, value ? unwrap(value) : undefined]);
  if (node.type === "VariableDeclarator") return all(declaredNames(node), node.init);
  if (node.type === "AssignmentExpression")
    return all(pathOf(node.left).length === 1 ? pathOf(node.left) : [], node.right);
  if (node.type === "PropertyDefinition")
    return node.value ? all([`this.${keyName(node.key, node.computed)}`], node.value) : [];
  if (isFunction(node)) return all([node, ...node.params].flatMap(declaredNames));
  return node.type === "ImportDeclaration" || node.type === "ClassDeclaration" ? all(declaredNames(node)) : [];
}

/** The names that are imported or required from the modules that `accepts` picks. */
function importedNames(nodes: readonly Node[], accepts: Accepts): string[] {
  const isAccepted = (node: Node | undefined): boolean => node?.type === "Literal" && accepts(String(node.value));
  const requires = (node: Node): boolean =>
    node.type === "CallExpression" && chainOf(node.callee).join() === "require" && isAccepted(node.arguments[0]);
  return nodes.flatMap((node) => {
    if (node.type === "ImportDeclaration") return isAccepted(node.source) ? declaredNames(node) : [];
    const init = node.type === "VariableDeclarator" && node.init;
    return init && descendants(init, (inner) => !isFunction(inner)).some(requires) ? declaredNames(node) : [];
  });
}

/** The values that a node stores, returns, or gives to a function that `isOwn` knows by the start of its name. */
function valuesHandedBy(node: Node, isOwn: (name: string) => boolean): (Node | null)[] {
  if (node.type === "CallExpression" || node.type === "NewExpression")
    return isOwn(pathOf(node)[0]) ? node.arguments : [];
  if (node.type === "AssignmentExpression") return pathOf(node.left).length > 1 ? [node.right] : [];
  if (node.type === "Property") return [node.value];
  if (node.type === "ArrayExpression") return node.elements;
  if (node.type === "JSXExpressionContainer") return [node.expression];
  return node.type === "ReturnStatement" ? [node.argument] : [];
}

/** Whether a file passes on something from a package. What a call gives may be an object that the package keeps. */
export function handsOnPackage(file: TextFile, isPackage: Accepts): boolean {
  const nodes = nodesOf(file);
  const bindings = nodes.flatMap(bindingsOf);
  const held = new Set(importedNames(nodes, isPackage));
  const isHeld = (node: Node): boolean => held.has(pathOf(node)[0]);
  for (const [name, value] of bindings) if (value && isHeld(value)) held.add(name);
  const own = new Set(bindings.map(([name]) => name)).difference(held);
  const isOwn = (name: string): boolean => own.has(name) || name.startsWith("this.");
  return nodes.some((node) => valuesHandedBy(node, isOwn).some((value) => value && isHeld(value)));
}

export function outwardEffects(file: TextFile): OutwardEffect[] {
  const nodes = nodesOf(file);
  const bindings = Map.groupBy(nodes.flatMap(bindingsOf), ([name]) => name);
  const isGlobal = (name: string): boolean => !bindings.has(name) && !/^(this\.|\?|require$)/.test(name);
  const isMadeHere = (value: Node): boolean =>
    LITERAL.test(value.type) || isHookCall(value) || (value.type === "NewExpression" && isGlobal(pathOf(value)[0]));
  const isOutward = (statement: Node): boolean => {
    const node = statement.type === "ExpressionStatement" && unwrap(statement.expression);
    if (!node || node.type === "UpdateExpression" || isHookCall(node)) return false;
    const [root, ...members] = pathOf(node.type === "AssignmentExpression" ? node.left : node);
    if (isGlobal(root) || (node.type === "AssignmentExpression" && members.length === 0)) return false;
    // A list that is made here may still hold a package's object.
    return members.length > 1 || !bindings.get(root)?.every(([, value]) => value && isMadeHere(value));
  };
  return nodes
    .filter(isFunction)
    .flatMap(({ body, start, end }) =>
      (body ? descendants(body, (node) => !isFunction(node)) : [])
        .filter(isOutward)
        .map((statement) => ({ start: statement.start, end: statement.end, within: { start, end } })),
    );
}
