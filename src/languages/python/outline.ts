import { digest } from "../../support/hash.ts";
import type { Outline, TextFile, Unit } from "../language.ts";
import { parseSource } from "./parse.ts";
import {
  declaredNames,
  definitionOf,
  descendants,
  field,
  fingerprint,
  isImport,
  isProse,
  type Node,
} from "./syntax.ts";

function isFunction(node: Node): boolean {
  return definitionOf(node).type === "function_definition";
}

function pathOf(node: Node | undefined): string[] {
  if (!node) return [];
  return [...pathOf(node.parent), ...(/^(function|class)_definition$/.test(node.type) ? declaredNames(node) : [])];
}

function isWiring(statement: Node): boolean {
  const isTypeChecking =
    statement.type === "if_statement" && /TYPE_CHECKING$/.test(field(statement, "condition")?.text ?? "");
  return isImport(statement) || isProse(statement) || isTypeChecking || statement.text.startsWith("__all__");
}

/** The statements of a module, with those under its `if` and `try` statements. */
function moduleLevel(root: Node): Node[] {
  return descendants(root, ({ type }) => /^(module|block|(if|try|with)_statement|\w+_clause)$/.test(type));
}

export function outline(file: TextFile): Outline {
  const { root, lines } = parseSource(file);
  const unit = (node: Node): Unit => {
    const body = isFunction(node) ? [] : (field(definitionOf(node), "body")?.children ?? []);
    return {
      start: node.start,
      end: node.end,
      line: lines.lineAt(node.start),
      fingerprint: digest(
        fingerprint(node, (inner) => isImport(inner) || (isFunction(inner) && inner !== definitionOf(node))),
      ),
      declares: [node, ...body.filter((member) => !isFunction(member))].flatMap(declaredNames),
      ...(isFunction(node) && { name: pathOf(definitionOf(node)).join(".") }),
    };
  };
  const functions = descendants(root).filter((node) => isFunction(node) && node.field !== "definition");
  const statements = root.children.filter((statement) => !isFunction(statement) && !isWiring(statement));
  return { units: [...statements, ...functions].map(unit), exports: moduleLevel(root).flatMap(declaredNames) };
}
