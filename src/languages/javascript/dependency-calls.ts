// A dependency stays loaded from one trial to the next, and so does whatever a call has told it.
import { isBuiltin } from "node:module";
import type { Range } from "../language.ts";
import { chainOf, declaredNames, descendants, isFunction, type Node, type Parsed, unwrap } from "./syntax.ts";

/** Relative paths, and the usual aliases for a project's own folders. */
const OWN_MODULE = /^([./~#]|@\/)/;
/** A hook's effect lasts no longer than its component. */
const HOOK = /^use[A-Z]/;

function isPackage(specifier: Node | undefined): boolean {
  const name = specifier?.type === "Literal" ? String(specifier.value) : ".";
  return !OWN_MODULE.test(name) && !isBuiltin(name);
}

function namesFromPackages(statement: Node): string[] {
  if (statement.type === "ImportDeclaration") return isPackage(statement.source) ? declaredNames(statement) : [];
  if (statement.type !== "VariableDeclaration") return [];
  const requiresPackage = (node: Node): boolean =>
    node.type === "CallExpression" && chainOf(node.callee).join() === "require" && isPackage(node.arguments[0]);
  return statement.declarations
    .filter(({ init }) => init && descendants(init, (node) => !isFunction(node)).some(requiresPackage))
    .flatMap(declaredNames);
}

/** The bodies of the functions with a statement that calls or assigns to something from a package. */
export function dependencyCallersIn({ scripts }: Parsed): Range[] {
  const names = new Set(scripts.flatMap(({ program }) => program.body.flatMap(namesFromPackages)));
  const actsOnPackage = (node: Node): boolean => {
    if (node.type !== "ExpressionStatement") return false;
    const expression = unwrap(node.expression);
    const chain = chainOf(expression.type === "AssignmentExpression" ? expression.left : expression);
    return names.has(chain[0] ?? "") && !HOOK.test(chain.at(-1) ?? "");
  };
  return (names.size > 0 ? scripts : [])
    .flatMap(({ program }) => descendants(program).filter(isFunction))
    .flatMap(({ body }) => (body && descendants(body, (node) => !isFunction(node)).some(actsOnPackage) ? body : []));
}
