import { chainOf, type FunctionNode, isTransparent, keyName, type Node } from "./syntax.ts";

/** The name that a function or class goes by, and the node where that name stands. `ancestors` ends at its parent. */
export function nameOf(node: Node, ancestors: readonly Node[], text: string): { name: string; at: Node } | undefined {
  const parent = ancestors.findLast((ancestor) => !isTransparent(ancestor));
  const ownName = "id" in node && node.id?.type === "Identifier" ? node.id.name : undefined;
  switch (parent?.type) {
    case "VariableDeclarator":
      if (parent.id.type === "Identifier") return { name: parent.id.name, at: parent };
      break;
    case "MethodDefinition":
    case "PropertyDefinition":
    case "Property": {
      const name = keyName(parent.key, parent.computed) ?? `[${text.slice(parent.key.start, parent.key.end)}]`;
      return { name, at: parent.key };
    }
    case "AssignmentExpression": {
      const path = chainOf(parent.left).filter((part) => !/^(module|exports|this|prototype|\?)$/.test(part));
      return { name: path.join(".") || ownName || "default", at: parent };
    }
    case "ExportDefaultDeclaration":
      return { name: ownName ?? "default", at: node };
  }
  return ownName === undefined ? undefined : { name: ownName, at: node };
}

/** Whether there is nothing to take away: no statement, a bare return, or a lone throw. */
export function isStub({ body }: FunctionNode): boolean {
  const isNothing = (node: Node | null): boolean => !node || (node.type === "Identifier" && node.name === "undefined");
  if (body?.type !== "BlockStatement") return isNothing(body);
  const [first, ...rest] = body.body.filter((statement) => !isDirective(statement) && !isSuperCall(statement));
  if (!first) return true;
  const isBareReturn = first.type === "ReturnStatement" && isNothing(first.argument);
  return rest.length === 0 && (first.type === "ThrowStatement" || isBareReturn);
}

export function isDirective(statement: Node): boolean {
  return statement.type === "ExpressionStatement" && typeof statement.directive === "string";
}

export function isSuperCall(node: Node): boolean {
  if (node.type === "ExpressionStatement") return isSuperCall(node.expression);
  return node.type === "CallExpression" && node.callee.type === "Super";
}

/** Names of methods that only describe an object to a person. */
export function isPresentation(name: string): boolean {
  return /^\[.*\b(inspect|toStringTag)\b.*\]$/i.test(name);
}
