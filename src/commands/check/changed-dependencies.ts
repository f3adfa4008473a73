import type { Files } from "../../project/files.ts";
import { without } from "../../support/collections.ts";

/** `"name": "^1.2"` in package.json, and `name>=1.2` or `name = "^1.2"` in Python's manifests. */
const DECLARATION =
  /"((?:@[\w.-]+\/)?[\w.-]+)"\s*:\s*"(?:[~^<>=]*\s*\d|npm:|git)[^"]*"|([A-Za-z][\w.-]*)(?:\[[^\]\n]*\])?\s*(?:[<>=~!]=|[<>]|= *"[~^<>=]*)\s*\d[^\n"']*/g;
const NAME = String.raw`((?:@[\w.-]+/)?[\w.-]+)`;
const LOCK_ENTRIES = {
  npm: String.raw`node_modules/${NAME}": \{\s*"version": "([^"]*)"`,
  pnpm: String.raw`^  ['/]*${NAME}@(\d[\w.-]*)`,
  yarn: String.raw`^"?${NAME}@.*:\s+version:? "?([\w.-]*)`,
  bun: String.raw`\["${NAME}@(\d[^"]*)"`,
  uvAndPoetry: String.raw`^name = "${NAME}"\s*version = "([^"]*)"`,
};
const LOCKED = new RegExp(Object.values(LOCK_ENTRIES).join("|"), "gm");

/** Distribution names and import names differ in case and punctuation. */
export function normalizePackageName(name: string): string {
  return name
    .toLowerCase()
    .replace(/^python-|^py(?=yaml)/, "")
    .replace(/[-_.]/g, "");
}

/** The outside packages whose version these manifests changed. A package that is only added is not among them. */
export function changedDependencies(before: Files, after: Files, manifests: readonly string[]): Set<string> {
  const entriesIn = (files: Files): { name: string; text: string }[] =>
    manifests.flatMap((path) => {
      const matches = (files.text(path) ?? "").matchAll(/lock/.test(path) ? LOCKED : DECLARATION);
      return [...matches].map(([whole, ...groups]) => {
        const [name = "", version = whole] = groups.filter(Boolean);
        return { name: normalizePackageName(name), text: `${name} ${version.replace(/\s/g, "")}` };
      });
    });
  const [old, now] = [entriesIn(before), entriesIn(after)];
  const kept = new Set(now.map(({ name }) => name));
  return new Set(
    without(old, now, ({ text }) => text)
      .map(({ name }) => name)
      .filter((name) => kept.has(name)),
  );
}
