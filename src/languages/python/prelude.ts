import type { Wrapper } from "../language.ts";
import { insertion, PROBE_HOME } from "../text.ts";
import { isProse, type Node, type Parsed } from "./syntax.ts";

/** A worker puts the probe among the builtins. Any other process, such as a test's child, loads it by path. */
export const FIND_PROBE = `hasattr(__import__("builtins"), "__rp__") or __import__("runpy").run_path(${PROBE_HOME} + "/probe.py")`;

export function preludeOf({ root, text }: Parsed): Wrapper[] {
  const first = root.children.find((node, i) => !(i === 0 && isProse(node)) && node.type !== "future_import_statement");
  const load = (site: number): string => `${FIND_PROBE}; __rp__(${site})`;
  return [
    first
      ? insertion(first.start, (site) => load(site) + (isCompound(first) ? "\n" : "; "))
      : insertion(text.length, (site) => `\n${load(site)}\n`),
  ];
}

function isCompound({ type }: Node): boolean {
  return /^(if|for|while|try|with|match)_statement$|_definition$/.test(type);
}

/** The blanks before a statement that begins its line. */
export function indentOf(node: Node, { text, lines }: Parsed): string | undefined {
  const before = text.slice(lines.startOfLineAt(node.start), node.start);
  return /^\s*$/.test(before) ? before : undefined;
}

/** Puts a statement first in a block, after its docstring. A block on its header's line gets a line of its own. */
export function leadingStatement(block: Node, file: Parsed, statement: (site: number) => string): Wrapper | undefined {
  const [first] = block.children;
  const next = block.children.find((node, i) => i > 0 || !isProse(node));
  if (!first || !next) return undefined;
  const indent = indentOf(first, file);
  if (indent !== undefined) {
    const at = indentOf(next, file) === undefined ? first.start : next.start;
    return insertion(at, (site) => `${statement(site)}\n${indent}`);
  }
  const header = file.text.slice(file.lines.startOfLineAt(block.parent?.start ?? 0));
  const deeper = `\n${/^[ \t]*/.exec(header)?.[0]} `;
  return insertion(first.start, (site) => deeper + statement(site) + deeper);
}
