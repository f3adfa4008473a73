import { rolesOf } from "../../change/roles.ts";
import { sharingTime } from "../../engine/engine.ts";
import { findChange } from "../../git/change.ts";
import { type Config, loadConfig } from "../../project/config.ts";
import { Files } from "../../project/files.ts";
import { isNamedAsTest } from "../../project/roles.ts";
import { gatesOfCheck, joinAnswers } from "../../verdicts/gates.ts";
import type { Answer } from "../../verdicts/result.ts";
import { checkChange } from "../check/index.ts";
import { type CommonOptions, openProject, openRepository, withSession } from "../session.ts";
import { runMutationGate } from "./mutation.ts";
import { unlessUnavailable } from "./outcome.ts";
import { runTestCommands } from "./test-command.ts";

/**
 * The base's configuration, and the suites that the change adds. Where the base has none, the change's may set things up
 * and tighten them, but can neither narrow nor replace what is run.
 */
function trustedConfig(ofBase: Config, ofHead: Config): Config {
  const { build, shared, runTimeoutMs, strict, waivers, mutation } = ofHead;
  const added = Object.entries(ofHead.suites ?? {}).filter(([, isRun]) => isRun);
  const config = Object.keys(ofBase).length > 0 ? ofBase : { build, shared, runTimeoutMs, strict, waivers, mutation };
  return { ...config, suites: { ...ofBase.suites, ...Object.fromEntries(added) } };
}

export function gateCi(base: string | undefined, options: CommonOptions): Promise<Answer> {
  const timed = sharingTime(options);
  return unlessUnavailable(["green", "red-before-green", "diff-audit", "mutation"], async () => {
    const repository = openRepository(options);
    const change = findChange(repository, { base });
    const [ofBase, ofHead] = [change.base, change.head].map((tree) => loadConfig(new Files(repository, tree).text)) as [
      Config,
      Config,
    ];
    const project = openProject(repository, change.head, options, trustedConfig(ofBase, ofHead));
    const roles = rolesOf(change, project.at(change.base), project);
    const gated = {
      // A build that only the change names could do anything to the tests.
      project:
        ofBase.build === project.config.build
          ? project
          : openProject(repository, change.head, options, { ...project.config, build: undefined }),
      changed: [...roles.keys()],
      distrustsExitCode: [...roles].some(
        ([path, role]) => role !== "source" && role !== "prose" && !isNamedAsTest(path),
      ),
    };
    const tested = await withSession(project, options, async (session) => {
      const checked = await checkChange(session, change, options);
      return joinAnswers([
        await runTestCommands(session, gated),
        { ...checked, gates: gatesOfCheck(checked.findings) },
      ]);
    });
    return joinAnswers([
      tested,
      await unlessUnavailable(["mutation"], () => runMutationGate(project, [change.base], timed())),
    ]);
  });
}
