// Tells a file's own code from code that it only quotes, as a generator of projects does.
import { createRequire } from "node:module";
import { isTooDeep } from "./javascript/nesting.ts";
import { scriptsOf } from "./javascript/scripts.ts";
import type { Range, TextFile } from "./language.ts";
import { tokenize } from "./python/tokens.ts";

function quotedInJavaScript(file: TextFile): Range[] {
  if (isTooDeep(file.text)) return [];
  // The parser takes a while to load, and few files need it here.
  const { parseSync, Visitor } = createRequire(import.meta.url)("oxc-parser") as typeof import("oxc-parser");
  return scriptsOf(file).flatMap(({ start: offset, end, lang }) => {
    const { program, comments } = parseSync(file.path, file.text.slice(offset, end), { lang });
    const ranges: Range[] = [...comments];
    new Visitor({
      TemplateElement: ({ start, end }) => void ranges.push({ start: start + 1, end }),
      Literal: (node) =>
        void (/["']/.test(String(node.value)) && ranges.push({ start: node.start + 1, end: node.end })),
    }).visit(program);
    return ranges
      .map(({ start, end }) => ({ start: offset + start, end: offset + end }))
      .sort((a, b) => a.start - b.start);
  });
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
