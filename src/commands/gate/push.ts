import { commitOf } from "../../git/change.ts";
import { joinAnswers } from "../../verdicts/gates.ts";
import type { Answer } from "../../verdicts/result.ts";
import { type CommonOptions, openProject, openRepository } from "../session.ts";
import { basesOfPush, MUTATION_OFF, runMutationGate } from "./mutation.ts";
import { sharingTime, unlessUnavailable, withOverride } from "./outcome.ts";

/** `updates` is what git gives a pre-push hook: a line for each ref. Without any, the current branch is judged. */
export async function gatePush(updates: string | undefined, options: CommonOptions): Promise<Answer> {
  const timed = sharingTime(options);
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
        answers.push(await runMutationGate(project, basesOfPush(repository, commit, remote), timed()));
    }
    return answers.length > 0 ? joinAnswers(answers) : { findings: [], gates: [MUTATION_OFF] };
  };
  return withOverride(await unlessUnavailable(["mutation"], judge), options);
}
