import { diffArrays } from "diff";
import { changedPaths } from "../git/tree.ts";
import { splitLines } from "../languages/text.ts";
import type { Files } from "./files.ts";

const MAX_EDITS = 5000;

/** The lines of `after` that `before` lacks. Lines that only moved, or changed their indentation, are not among them. */
export function changedLines(before: Files, after: Files, paths: readonly string[]): Map<string, Set<number>> {
  const linesOf = (files: Files, path: string): string[] =>
    splitLines(files.text(path) ?? "").map((line) => line.trim());
  const removed = changedPaths(before.tree, after.tree).filter((path) => !after.has(path) && before.has(path));
  before.preload([...paths, ...removed]);
  const shared = (path: string, lines: ReadonlySet<string>): number =>
    linesOf(before, path).filter((line) => lines.has(line)).length;

  return new Map(
    paths.map((path) => {
      const now = linesOf(after, path);
      const present = new Set(now);
      const origin = before.has(path) ? path : removed.find((each) => shared(each, present) > now.length / 2);
      const parts = diffArrays(origin ? linesOf(before, origin) : [], now, { maxEditLength: MAX_EDITS }) ?? [
        { added: true, removed: false, count: now.length },
      ];
      const changed = new Set<number>();
      let line = 1;
      for (const part of parts.filter((each) => !each.removed)) {
        if (part.added) for (let i = 0; i < part.count; i++) changed.add(line + i);
        line += part.count;
      }
      return [path, changed];
    }),
  );
}
