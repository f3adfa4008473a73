import { type Change, findChange } from "../../git/change.ts";
import type { Repository } from "../../git/repository.ts";
import { type Config, loadConfig } from "../../project/config.ts";
import { Files } from "../../project/files.ts";
import { gatesOfCheck, joinAnswers } from "../../verdicts/gates.ts";
import type { Answer } from "../../verdicts/result.ts";
import { checkChange } from "../check/index.ts";
import { type CommonOptions, openProject, openRepository, withSession } from "../session.ts";
import { runGreen } from "./green.ts";
import { runMutationGate } from "./mutation.ts";
import { sharingTime, unlessUnavailable } from "./outcome.ts";

/** The base's configuration. Where it has none, the change's may set things up and tighten them, but narrow nothing. */
function trustedConfig(repository: Repository, { base, head }: Change): Config {
  const ofBase = loadConfig(new Files(repository, base).text);
  const { testGlobs: _, sourceGlobs: __, packageRoot: ___, ...harmless } = loadConfig(new Files(repository, head).text);
  return Object.keys(ofBase).length > 0 ? ofBase : harmless;
}

export function gateCi(base: string | undefined, options: CommonOptions): Promise<Answer> {
  const timed = sharingTime(options);
  return unlessUnavailable(["green", "red-before-green", "diff-audit", "mutation"], async () => {
    const repository = openRepository(options);
    const change = findChange(repository, { base });
    const project = openProject(repository, change.head, options, trustedConfig(repository, change));
    const tested = await withSession(project, options, async (session) => {
      const checked = await checkChange(session, change, options);
      return joinAnswers([await runGreen(session, undefined), { ...checked, gates: gatesOfCheck(checked.findings) }]);
    });
    return joinAnswers([
      tested,
      await unlessUnavailable(["mutation"], () => runMutationGate(project, [change.base], timed())),
    ]);
  });
}
