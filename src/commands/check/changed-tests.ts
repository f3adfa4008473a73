import { posix } from "node:path";
import { languageNameOf } from "../../languages/index.ts";
import type { Project } from "../../project/project.ts";
import type { ParsedTests } from "../../project/written-tests.ts";
import { without } from "../../support/collections.ts";
import type { FiledTest } from "../../verdicts/lineage.ts";

export function filedTests(parsed: ParsedTests): FiledTest[] {
  return [...parsed].flatMap(([file, { facts }]) => facts.tests.map((written) => ({ file, written })));
}

export function isStoredSnapshot(path: string): boolean {
  return /\.(snap|snapshot|ambr)$/.test(path);
}

/** The test file whose snapshots a file stores. */
export function ownerOfSnapshot(path: string): string {
  const { dir, name, ext } = posix.parse(path);
  return posix.join(dir.replace(/(^|\/)__snapshots__$/, ""), ext === ".ambr" ? `${name}.py` : name);
}

/** The keys of the entries that are new or different in a stored snapshot, without separators. */
export function changedSnapshotKeys(before: string, after: string): string[] {
  const entriesOf = (text: string): string[] =>
    text
      .replaceAll("\r", "")
      .split(/^(?=exports\[`|# name: )/m)
      .map((entry) => entry.trim());
  const keys = without(entriesOf(after), entriesOf(before)).flatMap(
    (entry) => /^exports\[`((?:\\.|[^`])*) \d+`\]|^# name: (.*)/.exec(entry)?.slice(1) ?? [],
  );
  return keys.filter(Boolean).map(snapshotKeyOf);
}

/** Runners join titles with different separators. */
export function snapshotKeyOf(name: string): string {
  return name.replace(/[\s>.\\]/g, "");
}

/** Test files that name one of these helpers in an import. */
export function importersOf(project: Project, helpers: readonly string[]): string[] {
  const stems = new Set(
    helpers
      .map((path) => posix.parse(path))
      .map(({ name, dir }) => (/^(index|__init__)$/.test(name) ? posix.basename(dir) : name)),
  );
  if (stems.size === 0) return [];
  const imports = (text: string): string[] =>
    [...text.matchAll(/["']\.[^"'\n]*?([^/"'\n]+?)(?:\.[cm]?[jt]sx?)?["']|^(?:from|import) (?:[\w.]*\.)?(\w+)/gm)].map(
      (match) => match[1] ?? match[2] ?? "",
    );
  const tests = [...project.files.tree.keys()].filter(
    (path) => languageNameOf(path) && /test|spec/i.test(path) && project.roleOf(path) === "test",
  );
  project.files.preload(tests);
  return tests.filter(
    (path) => !helpers.includes(path) && imports(project.files.text(path) ?? "").some((stem) => stems.has(stem)),
  );
}
