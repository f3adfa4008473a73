// Where a file holds JavaScript, and of what dialect.
import type { ParserOptions } from "oxc-parser";
import type { Range, TextFile } from "../language.ts";

const SCRIPT_BLOCK = /<!--[\s\S]*?-->|^[ \t]*(<script\b(?:"[^"]*"|'[^']*'|[^>"'])*>)([\s\S]*?)<\/script\s*>/dgm;

export function isComponent(path: string): boolean {
  return /\.(vue|svelte)$/.test(path);
}

export function scriptsOf({ path, text }: TextFile): (Range & { lang: ParserOptions["lang"] })[] {
  const langOf = (name: string): ParserOptions["lang"] => (/tsx$/.test(name) ? "tsx" : /ts$/.test(name) ? "ts" : "jsx");
  if (!isComponent(path)) return [{ start: 0, end: text.length, lang: langOf(path) }];
  return [...text.matchAll(SCRIPT_BLOCK)].flatMap(({ 1: tag, 2: code, indices }) => {
    const [start, end] = indices?.[2] ?? [0, 0];
    if (!tag || !code?.trim() || /\btype=["']?[^\s>]*json/.test(tag)) return [];
    return [{ start, end, lang: langOf(/\blang=["']?(\w+)/.exec(tag)?.[1] ?? "js") }];
  });
}
