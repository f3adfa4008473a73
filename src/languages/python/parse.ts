import { createRequire } from "node:module";
import { Language, Parser, type TreeCursor } from "web-tree-sitter";
import { sum } from "../../support/collections.ts";
import type { Range, TextFile } from "../language.ts";
import { Lines, MAX_NESTING, tooDeep, unreadable } from "../text.ts";
import { regroup } from "./precedence.ts";
import { respell, type Spelling } from "./respell.ts";
import type { Node, Parsed } from "./syntax.ts";

await Parser.init();
const parser = new Parser();
parser.setLanguage(await Language.load(createRequire(import.meta.url).resolve("#python-grammar")));

/** A backslash where a statement may begin. The grammar reports no error there, but gets the indentation wrong. */
const CONTINUED_INDENT = /(^|[:;])[ \t]*\\$/m;
/** Expressions that can begin with an unpacking without being part of it. */
const AROUND_UNPACKING = /^(module|block|expression_statement|assignment|(expression|pattern)_list)$/;

function copyTree(cursor: TreeCursor, { path, text }: TextFile, spelling: Spelling, hasError: boolean): Parsed {
  const lines = new Lines(text);
  const comments: Range[] = [...spelling.comments];
  const nodeOf = (type: string, field: string | null, start: number, end: number, parent: Node | undefined): Node => {
    return { type, field, start, end, text: text.slice(start, end), parent, children: [], tokens: [] };
  };

  const copy = (parent: Node | undefined, depth: number): Node => {
    if (depth > MAX_NESTING) throw tooDeep(path);
    const { nodeType, currentFieldName: field, startIndex: start, endIndex: end } = cursor;
    if (hasError && (nodeType === "ERROR" || cursor.nodeIsMissing))
      throw unreadable(`${path}:${lines.lineAt(start)}`, "invalid syntax");
    const type = nodeType === "integer" && !/\d/.test(text.charAt(start)) ? "identifier" : nodeType;
    const star = parent?.start === start ? undefined : spelling.stars.get(start);
    if (star === undefined || AROUND_UNPACKING.test(type))
      return fill(nodeOf(type, field, star ?? start, end, parent), depth);
    const unpacking = nodeOf(/pattern/.test(type) ? "list_splat_pattern" : "list_splat", field, star, end, parent);
    unpacking.tokens.push(nodeOf("*", null, star, star + (text[star + 1] === "*" ? 2 : 1), unpacking));
    unpacking.children.push(fill(nodeOf(type, null, start, end, unpacking), depth));
    return unpacking;
  };

  const fill = (node: Node, depth: number): Node => {
    if (!cursor.gotoFirstChild()) return node;
    do {
      const isNamed = cursor.nodeIsNamed;
      const child = copy(node, depth + 1);
      if (child.type === "comment") comments.push(child);
      else if (child.type !== "line_continuation") (isNamed ? node.children : node.tokens).push(child);
    } while (cursor.gotoNextSibling());
    cursor.gotoParent();
    return node;
  };

  const root = copy(undefined, 0);
  if (hasError) throw unreadable(path, "invalid syntax");
  return { path, text, root, lines, layout: spelling.text, comments: comments.sort((a, b) => a.start - b.start) };
}

/** `otherwise` answers if the grammar cannot read this spelling. Without it, that is an error in the file. */
function parseSpelling(file: TextFile, spelling: Spelling, otherwise?: () => Parsed): Parsed {
  const tree = parser.parse(spelling.text);
  if (!tree) throw unreadable(file.path, "the parser gave up");
  const { hasError } = tree.rootNode;
  const cursor = tree.walk();
  try {
    return hasError && otherwise ? otherwise() : copyTree(cursor, file, spelling, hasError);
  } finally {
    cursor.delete();
    tree.delete();
  }
}

/** Code is read as it is written wherever that works, since stored mutant ids and fingerprints rest on that tree. */
export function parse(file: TextFile): Parsed {
  // Python ends a line at a lone carriage return too; the grammar does not.
  const text = file.text.replace(/\r(?!\n)/g, "\n");
  const respelled = (): Parsed => parseSpelling(file, respell(text));
  if (CONTINUED_INDENT.test(text)) return respelled();
  return parseSpelling(file, { text, comments: [], stars: new Map() }, respelled);
}

const MOST_CHARACTERS_KEPT = 500_000;
const kept = new Map<string, Parsed>();

/** The tree with its operators grouped as Python does. `check` reads each version of a file several times, so it is kept. */
export function parseSource(file: TextFile): Parsed {
  if (sum([...kept.keys()], ({ length }) => length) > MOST_CHARACTERS_KEPT) kept.clear();
  return kept.getOrInsertComputed(`${file.path}\0${file.text}`, () => {
    const parsed = parse(file);
    regroup(parsed.root, parsed.text);
    return parsed;
  });
}
