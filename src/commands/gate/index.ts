import { contentOf, Ledger } from "../../gates/ledger.ts";
import { type Change, commitOf, findChange } from "../../git/change.ts";
import type { Repository } from "../../git/repository.ts";
import { type Config, loadConfig } from "../../project/config.ts";
import { Files } from "../../project/files.ts";
import { errorReport } from "../../support/errors.ts";
import { gatesOfCheck, joinAnswers, overridden } from "../../verdicts/gates.ts";
import type { Answer, Gate } from "../../verdicts/result.ts";
import { checkChange } from "../check/index.ts";
import { rolesOf } from "../check/roles.ts";
import { type CommonOptions, openProject, openRepository, withSession } from "../session.ts";
import { changesAgainstParents, inCommon } from "./merge.ts";
import { basesOfPush, MUTATION_OFF, runMutationGate } from "./mutation.ts";

const WAY_OUT = 'commit with REDPROOF_OVERRIDE="<reason>".';
const PRIMER_NOTE = ".redproof/PRIMER.md explains how to pass these gates honestly.";

/** A gate that cannot run is neither a pass nor a block. */
async function unlessUnavailable(names: readonly Gate["name"][], work: () => Promise<Answer>): Promise<Answer> {
  try {
    return await work();
  } catch (cause) {
    const { message, remedy } = errorReport(cause);
    return {
      findings: [],
      gates: names.map((name) => ({ name, status: "unavailable" })),
      error: { message: `GATE_UNAVAILABLE: ${message}`, remedy },
    };
  }
}

/** Lets a blocked commit or push go ahead if the author has given a reason, which the ledger keeps. */
function withOverride(answer: Answer, options: CommonOptions): Answer {
  const reason = [process.env.REDPROOF_OVERRIDE, process.env.GOVERNOR_OVERRIDE]
    .find((words) => words && /[\p{L}\p{N}]/u.test(words))
    ?.trim();
  const stopped = answer.gates?.filter(({ status }) => status !== "pass") ?? [];
  if (stopped.length === 0) return answer;
  if (!reason) return { ...answer, notes: [...(answer.notes ?? []), PRIMER_NOTE] };
  const ledger = new Ledger(openRepository(options));
  for (const { name } of stopped) ledger.append({ type: "override", gate: name, reason: reason.slice(0, 1000) });
  return overridden(answer, reason);
}

async function judgeCommit(options: CommonOptions): Promise<Answer> {
  const repository = openRepository(options);
  const change = findChange(repository, { base: "HEAD", staged: true });
  const project = openProject(repository, change.head, options);
  const changed = [...rolesOf(change, project.at(change.base), project)]
    .filter(([, role]) => role !== "prose")
    .map(([path]) => path);
  if (changed.length === 0)
    return { findings: [], gates: [{ name: "green", status: "pass", detail: "no code changed" }, ...gatesOfCheck([])] };

  const [{ runGreen }, { weighRecordedReds }] = await Promise.all([import("./green.ts"), import("./reds.ts")]);
  return withSession(project, options, async (session) => {
    const answers: Answer[] = [];
    for (const each of changesAgainstParents(repository, change))
      answers.push(await checkChange(session, each, { ...options, wayOut: WAY_OUT }));
    const checked = inCommon(answers[0] as Answer, answers.slice(1));
    const records = new Ledger(repository).read();
    const findings = await weighRecordedReds(
      project,
      checked,
      records,
      Boolean(options.strict || project.config.strict),
    );

    const content = contentOf(change.head);
    const last = records.findLast(
      (record) => record.type === "run" && record.content === content && (record.green || record.failed > 0),
    );
    const isRecorded = last?.type === "run" && last.green && !findings.some(({ rule }) => rule === "broken");
    const green: Answer = isRecorded
      ? {
          findings: [],
          gates: [{ name: "green", status: "pass", detail: "the ledger has a passing run of this content" }],
        }
      : await runGreen(session, changed);
    return joinAnswers([green, { ...checked, findings, gates: gatesOfCheck(findings) }]);
  });
}

export async function gateCommit(options: CommonOptions): Promise<Answer> {
  return withOverride(
    await unlessUnavailable(["green", "red-before-green", "diff-audit"], () => judgeCommit(options)),
    options,
  );
}

/** `updates` is what git gives a pre-push hook: a line for each ref. Without any, the current branch is judged. */
export async function gatePush(updates: string | undefined, options: CommonOptions): Promise<Answer> {
  const judge = async (): Promise<Answer> => {
    const repository = openRepository(options);
    const lines = updates
      ?.split("\n")
      .filter((line) => line.trim())
      .map((line) => line.trim().split(" ").slice(-3));
    const answers: Answer[] = [];
    for (const [local = "", , remote] of lines ?? [["HEAD", "", "@{upstream}"]]) {
      // A ref that is being deleted has no commit.
      const commit = commitOf(repository, local);
      if (!commit) continue;
      const project = openProject(repository, repository.treeOf(commit), options);
      if (project.config.mutation?.enabled)
        answers.push(await runMutationGate(project, basesOfPush(repository, commit, remote), options));
    }
    return answers.length > 0 ? joinAnswers(answers) : { findings: [], gates: [MUTATION_OFF] };
  };
  return withOverride(await unlessUnavailable(["mutation"], judge), options);
}

/** The base's configuration. Where it has none, the change's may set things up and tighten them, but narrow nothing. */
function trustedConfig(repository: Repository, { base, head }: Change): Config {
  const ofBase = loadConfig(new Files(repository, base).text);
  const { testGlobs: _, sourceGlobs: __, packageRoot: ___, ...harmless } = loadConfig(new Files(repository, head).text);
  return Object.keys(ofBase).length > 0 ? ofBase : harmless;
}

export function gateCi(base: string | undefined, options: CommonOptions): Promise<Answer> {
  return unlessUnavailable(["green", "red-before-green", "diff-audit", "mutation"], async () => {
    const repository = openRepository(options);
    const change = findChange(repository, { base });
    const project = openProject(repository, change.head, options, trustedConfig(repository, change));
    const { runGreen } = await import("./green.ts");
    const tested = await withSession(project, options, async (session) => {
      const checked = await checkChange(session, change, options);
      return joinAnswers([await runGreen(session, undefined), { ...checked, gates: gatesOfCheck(checked.findings) }]);
    });
    return joinAnswers([
      tested,
      await unlessUnavailable(["mutation"], () => runMutationGate(project, [change.base], options)),
    ]);
  });
}
