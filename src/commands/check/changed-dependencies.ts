import type { Files } from "../../project/files.ts";
import { without } from "../../support/collections.ts";

/** `"name": "^1.2"` in package.json, and `name>=1.2` or `name = "^1.2"` in Python's manifests. */
const DECLARATION =
  /"((?:@[\w.-]+\/)?[\w.-]+)"\s*:\s*"(?:[~^<>=]*\s*\d|npm:|git)[^"]*"|([A-Za-z][\w.-]*)(?:\[[^\]\n]*\])?\s*(?:[<>=~!]=|[<>]|= *"[~^<>=]*)\s*\d[^\n"']*/g;
/** An entry of npm's, uv's or Poetry's lock file. */
const LOCKED =
  /node_modules\/((?:@[\w.-]+\/)?[\w.-]+)": \{\s*"version": "[^"]*"|^name = "([\w.-]+)"\s*version = "[^"]*"/gm;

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
      return [...matches].map(([text, a, b]) => ({
        name: normalizePackageName(a ?? b ?? ""),
        text: text.replace(/\s/g, ""),
      }));
    });
  const [old, now] = [entriesIn(before), entriesIn(after)];
  const kept = new Set(now.map(({ name }) => name));
  return new Set(
    without(old, now, ({ text }) => text)
      .map(({ name }) => name)
      .filter((name) => kept.has(name)),
  );
}
