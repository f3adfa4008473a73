import { isEverDifferent } from "../engine/differences.ts";
import type { Mutant } from "../engine/instrument.ts";
import type { Project } from "../project/project.ts";
import { UserError } from "../support/errors.ts";
import { applyMinScore, judgeMutant, lackOf, mutantFinding, WITHHELD } from "../verdicts/mutation.ts";
import type { Answer, MutantRow } from "../verdicts/result.ts";
import { runMutants, type Shard, suitesFor } from "./mutation-run.ts";
import { findScope, type Scope, type ScopeOptions } from "./scope.ts";
import { type CommonOptions, openProject, openRepository, type Session, withSession } from "./session.ts";
import { withBaseline, withWaivers } from "./suppressions.ts";

export interface MutateOptions extends CommonOptions, ScopeOptions {
  /** Ids of mutants, or their beginnings. */
  readonly mutant?: readonly string[] | undefined;
  /** Block only if less than this percentage is killed. */
  readonly minScore?: number | undefined;
  readonly shard?: Shard | undefined;
  readonly updateBaseline?: boolean | undefined;
}

/** A block counts if it starts on a changed line; any other mutant, if it touches one. */
function isOnChangedLine({ source, mutation }: Mutant, { lines }: Scope): boolean {
  const changed = lines?.get(source.path);
  if (!changed) return !lines;
  const [first, last] = [source.lines.lineAt(mutation.start), source.lines.lineAt(mutation.end)];
  const covered = Array.from({ length: last - first + 1 }, (_, i) => changed.has(first + i));
  return mutation.operator === "block" ? covered[0] === true : covered.includes(true);
}

export function mutantRow(
  { id, source: { path, lines }, mutation }: Mutant,
  judgement: ReturnType<typeof judgeMutant>,
): MutantRow {
  const { start, end, operator, replacement, within } = mutation;
  const place = {
    line: lines.lineAt(start),
    column: lines.columnAt(start),
    endLine: lines.lineAt(end),
    endColumn: lines.columnAt(end),
  };
  return { id, file: path, ...place, operator, replacement, function: within?.name, ...judgement };
}

async function judge(session: Session, scope: Scope, { mutant: ids = [], shard }: MutateOptions): Promise<Answer> {
  const select = (mutants: readonly Mutant[]): Mutant[] => {
    const reported = mutants.filter((each) => !each.mutation.quiet && isOnChangedLine(each, scope));
    const unknown = ids.find((id) => !reported.some((each) => each.id.startsWith(id)));
    if (unknown)
      throw new UserError(`No mutant has the id "${unknown}".`, {
        remedy: "Its code may have changed: run `redproof mutate` again.",
      });
    return reported.filter((each) => ids.length === 0 || ids.some((id) => each.id.startsWith(id)));
  };
  const mutationRun = await runMutants(session, { goal: "failure", scope, shard, select });

  const judged = mutationRun.mutantResults.map(([mutant, mutantResult]) => {
    const bare = mutantRow(mutant, judgeMutant(mutantResult));
    const row = { ...bare, lacks: lackOf(bare, isEverDifferent(mutationRun.coverage, mutant)) };
    return { row, finding: mutantFinding(row, mutant) };
  });
  const isComplete = ids.length === 0 && !shard && !scope.lines && !mutationRun.common.error;
  const findings = withWaivers(
    session.project,
    mutationRun,
    judged.flatMap(({ finding }) => finding ?? []),
    () => isComplete,
  );
  const waived = new Set(findings.filter((finding) => finding.waived).map(({ id }) => id));
  const mutants = judged.map(({ row }): MutantRow => (waived.has(row.id) ? { ...row, verdict: "ignored" } : row));
  const isAskedFor = (each: Mutant): boolean =>
    !each.mutation.quiet && isOnChangedLine(each, scope) && ids.length === 0;
  // One shard reports them for all.
  for (const { withheld } of (shard?.index ?? 1) === 1 ? mutationRun.sources.values() : [])
    mutants.push(...withheld.filter(isAskedFor).map((mutant) => mutantRow(mutant, WITHHELD)));
  const sources = {
    ...mutationRun.common.sources,
    ...Object.fromEntries(mutants.map(({ file }) => [file, mutationRun.sources.get(file)?.text ?? ""])),
  };
  return { ...mutationRun.common, sources, mutants, findings: [...findings, ...mutationRun.common.findings] };
}

/** `debtor` is the state of the project whose baseline counts. */
export async function mutateScope(
  project: Project,
  scope: Scope,
  options: MutateOptions,
  debtor = project,
): Promise<Answer> {
  const { mutant, shard, minScore, updateBaseline, runner } = options;
  const question = [
    "mutate",
    scope.files,
    scope.named,
    [...(scope.lines ?? [])].map(([, lines]) => [...lines]),
    mutant,
    shard,
    runner,
  ];
  const judged = await withSession(project, options, (session) =>
    session.cached(question, suitesFor(session, scope), () => judge(session, scope, options)),
  );
  const answer = withBaseline("mutate", debtor, scope, judged, {
    isPartial: Boolean(mutant?.length || shard),
    update: updateBaseline,
  });
  return minScore === undefined
    ? answer
    : { ...answer, minScore, findings: applyMinScore(answer.findings, answer.mutants ?? [], minScore) };
}

export async function mutate(options: MutateOptions): Promise<Answer> {
  const repository = openRepository(options);
  const project = openProject(repository, repository.workingTree(), options);
  return mutateScope(project, findScope(project, options), options);
}
