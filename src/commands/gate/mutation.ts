import { commitOf, defaultBase, findChange } from "../../git/change.ts";
import type { Repository } from "../../git/repository.ts";
import type { Tree } from "../../git/tree.ts";
import type { Project } from "../../project/project.ts";
import { UserError } from "../../support/errors.ts";
import type { Answer, Gate } from "../../verdicts/result.ts";
import { type Scope, scopeSince } from "../scope.ts";
import type { CommonOptions } from "../session.ts";

export const MUTATION_OFF: Gate = { name: "mutation", status: "pass", detail: "off until mutation.enabled is set" };

/** The lines that differ from every one of the bases. */
function scopeAgainst(project: Project, bases: readonly Tree[]): Scope {
  const [first, ...others] = bases.map((base) => scopeSince(project, base)) as [Scope, ...Scope[]];
  const isOwn = (file: string, line: number): boolean => others.every(({ lines }) => lines?.get(file)?.has(line));
  const lines = new Map(
    [...(first.lines ?? [])].map(([file, all]) => [file, new Set([...all].filter((line) => isOwn(file, line)))]),
  );
  return { ...first, lines, files: first.files.filter((file) => lines.get(file)?.size) };
}

export async function runMutationGate(
  project: Project,
  bases: readonly [Tree, ...Tree[]],
  options: CommonOptions,
): Promise<Answer> {
  const { enabled, timeoutMs } = project.config.mutation ?? {};
  if (!enabled) return { findings: [], gates: [MUTATION_OFF] };
  const { mutateScope } = await import("../mutate.ts");
  const maxSeconds =
    timeoutMs === undefined ? options.maxSeconds : Math.min(timeoutMs / 1000, options.maxSeconds ?? Infinity);
  // Debt is what the base already knew of; a change cannot add its own.
  const answer = await mutateScope(
    project,
    scopeAgainst(project, bases),
    { ...options, maxSeconds },
    project.at(bases[0]),
  );
  if (answer.error)
    throw new UserError(answer.error.message, {
      remedy:
        'Raise "mutation.timeoutMs" in .redproof/config.json, or run again: what is judged already is in the cache.',
    });
  return {
    ...answer,
    gates: [{ name: "mutation", status: answer.findings.some(({ blocking }) => blocking) ? "block" : "pass" }],
  };
}

/** What a pushed commit is compared with: the remote's copy, and the default base, so that work merged or rebased in is left out. */
export function basesOfPush(repository: Repository, local: string, remote: string | undefined): [Tree, ...Tree[]] {
  const known = remote && commitOf(repository, remote);
  const fromRemote = known ? [findChange(repository, { base: known, head: local }).base] : [];
  let trunk: Tree[] = [];
  try {
    const { base, baseCommit } = findChange(repository, { base: defaultBase(repository), head: local });
    if (baseCommit !== commitOf(repository, local) || !known) trunk = [base];
  } catch (error) {
    if (!known) throw error;
  }
  return [...fromRemote, ...trunk] as [Tree, ...Tree[]];
}
