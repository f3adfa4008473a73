import { posix } from "node:path";
import type { Destination, TextFile } from "../language.ts";
import { commonJsExports, esExports, statementsOf } from "./outline.ts";
import { FIND_PROBE } from "./prelude.ts";
import { isComponent } from "./scripts.ts";
import { declaredNames, type Node, parse } from "./syntax.ts";

const IDENTIFIER = /^[\p{ID_Start}$_][\p{ID_Continue}$]*$/u;

const placeholder = (name: string): string => `${FIND_PROBE}.missing(${JSON.stringify(name)})`;
const specifierOf = (from: string, to: string): string =>
  JSON.stringify(`./${posix.relative(posix.dirname(from), to)}`);
const isModule = (statements: readonly Node[]): boolean => statements.some(({ type }) => /^(Import|Export)/.test(type));

/** Gives a renamed method its old name back, on the class and on its instances. */
function aliasOfMethod(owner: string, old: string, now: string): string {
  const get = `Object.getOwnPropertyDescriptor(each, "${now}")`;
  return `[${owner}, ${owner}.prototype].forEach((each) => each && ${get} && Object.defineProperty(each, "${old}", ${get}))`;
}

export function placeholders(
  own: TextFile | undefined,
  wanted: TextFile,
  moved: ReadonlyMap<string, Destination> = new Map(),
): string {
  if (isComponent(wanted.path)) return own ? "" : `<script>${placeholder("default")};</script>\n`;
  const has = own ? statementsOf(parse(own)) : [];
  const needs = statementsOf(parse(wanted));
  const lacking = (namesOf: (statement: Node) => string[]): string[] => {
    const had = new Set(has.flatMap(namesOf));
    return [...new Set(needs.flatMap(namesOf))].filter((name) => !had.has(name));
  };
  const declared = new Set(has.flatMap(declaredNames));

  const lines = [""];
  if (isModule(needs) && (has.length === 0 || isModule(has))) {
    for (const [i, name] of lacking(esExports).entries()) {
      const [to, exported] = [moved.get(name), IDENTIFIER.test(name) ? name : JSON.stringify(name)];
      const from = to && !declared.has(to.name) ? ` from ${specifierOf(wanted.path, to.file)}` : "";
      if (to) lines.push(`export { ${to.name} as ${exported} }${from};`);
      else lines.push(`const __rp_missing${i} = ${placeholder(name)}; export { __rp_missing${i} as ${exported} };`);
    }
    const stars = lacking((node) =>
      node.type === "ExportAllDeclaration" && !node.exported && node.exportKind !== "type" ? [node.source.value] : [],
    );
    for (const from of stars) lines.push(`export * from ${JSON.stringify(from)};`);
    if (!own) lines.push("export {};");
  } else if (!isModule(has)) {
    if (!own) lines.push(`module.exports = ${placeholder(wanted.path)};`);
    for (const name of lacking(commonJsExports)) {
      const to = moved.get(name);
      const home = to && (to.file === wanted.path ? "module.exports" : `require(${specifierOf(wanted.path, to.file)})`);
      lines.push(`module.exports[${JSON.stringify(name)}] = ${to ? `${home}.${to.name}` : placeholder(name)};`);
    }
  }
  for (const [name, to] of moved) {
    const [[owner = "", old], [, now]] = [name.split("."), to.name.split(".")];
    if (old && now && to.file === wanted.path && declared.has(owner)) lines.push(`${aliasOfMethod(owner, old, now)};`);
  }
  return lines.join("\n;");
}

export function forward(from: string, to: TextFile): string {
  const specifier = specifierOf(from, to.path);
  const names = statementsOf(parse(to)).flatMap(esExports);
  if (names.length === 0) return `module.exports = require(${specifier});`;
  return `export * from ${specifier};${names.includes("default") ? ` export { default } from ${specifier};` : ""}`;
}
