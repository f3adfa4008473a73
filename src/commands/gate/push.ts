import { sharingTime } from "../../engine/engine.ts";
import { Hooks } from "../../gates/hooks.ts";
import { commitOf } from "../../git/change.ts";
import type { Repository } from "../../git/repository.ts";
import { joinAnswers } from "../../verdicts/gates.ts";
import type { Answer, Gate } from "../../verdicts/result.ts";
import { type CommonOptions, openProject, openRepository } from "../session.ts";
import { basesOfPush, MUTATION_OFF, runMutationGate } from "./mutation.ts";
import { unlessUnavailable, withOverride } from "./outcome.ts";

interface Update {
  readonly local: string;
  readonly remote: string | undefined;
}

interface Push {
  readonly updates: readonly Update[];
  /** Why the updates are a guess. */
  readonly note?: string;
}

const CURRENT_BRANCH: Update = { local: "HEAD", remote: "@{upstream}" };
const NOTHING_PUSHED: Gate = { name: "mutation", status: "pass", detail: "no commit is pushed" };

/** Git gives a pre-push hook a line for each ref, on a standard input that only one of its commands can read. */
async function findPush(repository: Repository, readInput: () => Promise<string>): Promise<Push> {
  const { PRE_COMMIT_TO_REF, PRE_COMMIT_LOCAL_BRANCH, PRE_COMMIT_FROM_REF, GIT_EXEC_PATH: isInHook } = process.env;
  // The pre-commit framework reads the lines itself. For a history that the remote has none of, it names only the branch.
  const named = PRE_COMMIT_TO_REF || PRE_COMMIT_LOCAL_BRANCH;
  if (named) return { updates: [{ local: named, remote: PRE_COMMIT_FROM_REF }] };

  const place = isInHook && new Hooks(repository).placeInPush();
  if (place === "before-a-reader") {
    return {
      updates: [CURRENT_BRANCH],
      note: "A later command of the pre-push hook needs git's list of refs, so the current branch was judged instead. redproof install shows lines that give the list to both.",
    };
  }
  const lines = (await readInput()).split("\n").filter((line) => line.trim());
  const updates = lines.map((line): Update => {
    const [local = "", , remote] = line.trim().split(" ").slice(-3);
    return { local, remote };
  });
  if (updates.length > 0 || place === "first") return { updates };
  if (!isInHook) return { updates: [CURRENT_BRANCH] };
  return {
    updates: [CURRENT_BRANCH],
    note: "No refs reached the gate, so the current branch was judged. An earlier command of the pre-push hook may have read them: put redproof's lines first.",
  };
}

/** Outside a hook, and with no refs on standard input, the current branch is judged. */
export async function gatePush(readInput: () => Promise<string>, options: CommonOptions): Promise<Answer> {
  const timed = sharingTime(options);
  const judge = async (): Promise<Answer> => {
    const repository = openRepository(options);
    const { updates, note } = await findPush(repository, readInput);
    const answers: Answer[] = [];
    let unjudged = NOTHING_PUSHED;
    for (const { local, remote } of updates) {
      // A ref that is being deleted has no commit.
      const commit = commitOf(repository, local);
      if (!commit) continue;
      const project = openProject(repository, repository.treeOf(commit), options);
      if (project.config.mutation?.enabled)
        answers.push(await runMutationGate(project, basesOfPush(repository, commit, remote), timed()));
      else unjudged = MUTATION_OFF;
    }
    if (answers.length === 0) return { findings: [], gates: [unjudged] };
    return joinAnswers([...answers, { findings: [], notes: note ? [note] : [] }]);
  };
  return withOverride(await unlessUnavailable(["mutation"], judge), options);
}
