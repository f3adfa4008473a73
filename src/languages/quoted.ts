// Tells a file's own code from code that it only quotes, as a generator of projects does.
import { createRequire } from "node:module";
import { isTooDeep } from "./javascript/nesting.ts";
import type { Range, TextFile } from "./language.ts";
import { tokenize } from "./python/tokens.ts";

function quotedInJavaScript({ path, text }: TextFile): Range[] {
  if (isTooDeep(text)) return [];
  // The parser takes a while to load, and few files need it here.
  const { parseSync, Visitor } = createRequire(import.meta.url)("oxc-parser") as typeof import("oxc-parser");
  const { program, comments } = parseSync(path, text, { lang: /\.[cm]?ts$/.test(path) ? "ts" : "tsx" });
  const ranges: Range[] = [...comments];
  new Visitor({
    TemplateElement: ({ start, end }) => void ranges.push({ start: start + 1, end }),
    Literal: (node) => void (/["']/.test(String(node.value)) && ranges.push({ start: node.start + 1, end: node.end })),
  }).visit(program);
  return ranges.sort((a, b) => a.start - b.start);
}

/** The text without its comments, and without the strings that could hold code. It is only fit to be searched. */
export function withoutQuoted(file: TextFile): string {
  const { path, text } = file;
  const ranges = path.endsWith(".py")
    ? tokenize(text).filter(({ kind }) => kind === "literal" || kind === "comment")
    : quotedInJavaScript(file);
  const starts = [0, ...ranges.map(({ end }) => end)];
  return starts.map((start, i) => text.slice(start, ranges[i]?.start)).join("");
}
