import { readFileSync, writeFileSync } from "node:fs";

/** Bun takes all three for its own module. */
const SPECIFIER = /(\b(?:from|import|require)\s*\(?\s*)["'](?:bun:test|@jest\/globals|vitest)["']/g;
const GLOBALS = [
  "test",
  "it",
  "describe",
  "expect",
  "beforeAll",
  "afterAll",
  "beforeEach",
  "afterEach",
  "xtest",
  "xit",
  "xdescribe",
  "jest",
  "vi",
];
const FACADE = 'globalThis[Symbol.for("redproof.bun")]';

/** The module that stands in for bun:test. */
export function facadeModule(names: readonly string[]): string {
  return `export const { ${names.filter((name) => name !== "default").join(", ")} } = ${FACADE};\nexport default ${FACADE};\n`;
}

/** Points a file of the snapshot at the facade. Bun lets no plugin replace its own modules, or the globals of a test file. */
export function rewire(path: string, facadePath: string, isTest: boolean): void {
  const text = readFileSync(path, "utf8");
  if (text.includes(FACADE)) return;
  const declared = String(
    text.match(/^\uFEFF?(?:import\b[^"';]*|(?:export )?(?:const|let|var|function|class)\b[^=(\n]*)/gm),
  );
  const isFree = (name: string): boolean =>
    new RegExp(`(?<![\\w$.])${name}\\s*[.(]`).test(text) && !new RegExp(`\\b${name}\\b`).test(declared);
  const globals = isTest ? GLOBALS.filter(isFree) : [];
  const rewired = text.replace(SPECIFIER, (_, start) => start + JSON.stringify(facadePath));
  if (globals.length > 0)
    writeFileSync(path, rewired.replace(/^\uFEFF?(#!.*\n)?/, `$1const { ${globals} } = ${FACADE}; `));
  else if (rewired !== text) writeFileSync(path, rewired);
}
