import { parseSync } from "oxc-parser";
import type { References, TextFile } from "../language.ts";
import { isPathLike } from "../text.ts";
import { scriptsOf } from "./scripts.ts";
import { refuseDeepNesting } from "./syntax.ts";

/** `require`, a mock and a child process all take a string, so every string counts. Comments may add a few. */
const STRING = /(?=(?:"([^"\n]*)"|'([^'\n]*)'|`([^`\n]*)`))/g;
const REQUIRED = /\b(?:require|import)\s*\(\s*["']([^"'\n]+)["']/g;
const SEARCHES = /import\.meta\.glob|require\.context|\b(readdir|glob)(Sync)?\(|\b(import|require)\(\s*[^"'\s]/;

/** Reads the parser's list of imports, which is far quicker to get than the syntax tree. */
export function references(file: TextFile): References {
  const { path, text } = file;
  refuseDeepNesting(file);
  const imports = scriptsOf(file).flatMap(({ start, end, lang }) => {
    const { staticImports, staticExports } = parseSync(path, text.slice(start, end), { lang }).module;
    return [
      ...staticImports.filter(({ entries }) => entries.length === 0 || entries.some(({ isType }) => !isType)),
      ...staticExports.flatMap(({ entries }) => entries.filter(({ isType }) => !isType)),
    ].flatMap(({ moduleRequest }) => moduleRequest?.value ?? []);
  });
  const rest = text.replace(/\bfrom\s*["'].*/g, "");
  return {
    imports: [...imports, ...[...text.matchAll(REQUIRED)].map(([, specifier]) => specifier as string)],
    strings: [...rest.matchAll(STRING)].map(([, ...quoted]) => quoted.join("")).filter(isPathLike),
    searches: SEARCHES.test(text),
  };
}
