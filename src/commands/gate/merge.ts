import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Change } from "../../git/change.ts";
import type { Repository } from "../../git/repository.ts";
import { changedPaths, withPathsFrom } from "../../git/tree.ts";
import type { Answer, Finding } from "../../verdicts/result.ts";

/** The commits being merged in. During `pre-merge-commit` only the environment names them. */
function mergedCommits({ gitDir }: Repository): string[] {
  const path = join(gitDir, "MERGE_HEAD");
  const named = Object.keys(process.env).flatMap((name) => /^GITHEAD_([0-9a-f]+)$/.exec(name)?.[1] ?? []);
  return existsSync(path) ? (readFileSync(path, "utf8").match(/[0-9a-f]+/g) ?? []) : named;
}

/** The change against each parent. In a merge, it is only the files that differ from all of them. */
export function changesAgainstParents(repository: Repository, change: Change): Change[] {
  const others = mergedCommits(repository).map((commit) => ({
    ...change,
    base: repository.treeOf(commit),
    baseName: commit.slice(0, 7),
  }));
  if (others.length === 0) return [change];
  const differing = others.map(({ base }) => new Set(changedPaths(base, change.head)));
  const own = changedPaths(change.base, change.head).filter((path) => differing.every((paths) => paths.has(path)));
  return [change, ...others].map((each) => ({ ...each, base: withPathsFrom(change.head, each.base, own) }));
}

/** What holds against one parent only came in with another, and is not the merge's doing. */
export function inCommon(first: Answer, others: readonly Answer[]): Answer {
  const keyOf = ({ rule, file, subject }: Finding): string => `${rule} ${file} ${subject}`;
  const findings = first.findings.filter((finding) =>
    others.every((other) => other.findings.some((each) => keyOf(each) === keyOf(finding))),
  );
  const isOldToSome = (id: string): boolean =>
    others.some(({ tests = [] }) => (tests.find((test) => test.id === id)?.age ?? "unchanged") === "unchanged");
  return { ...first, findings, tests: first.tests?.filter(({ id }) => !isOldToSome(id)) };
}
