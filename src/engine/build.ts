// What becomes of build output that git ignores, which was made from other code than a copy holds.
import type { CommandLine } from "../project/command-lines.ts";
import type { Project } from "../project/project.ts";
import { sourcesOf } from "../project/test-scripts.ts";
import { lifecycleOf } from "../scripts/calls.ts";
import { Script } from "../scripts/script.ts";
import { UserError } from "../support/errors.ts";
import type { Engine } from "./engine.ts";

function buildScriptOf({ files, root }: Project): CommandLine | undefined {
  const sources = sourcesOf(files, root);
  return sources.scripts.build
    ? { dir: root, line: new Script(lifecycleOf("build", sources), sources).render() }
    : undefined;
}

export class Build {
  /** The engine was stopped, so that the command can start again with that script. */
  wantsScript = false;
  readonly #engine: Engine;

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  scriptFor(project: Project): CommandLine | undefined {
    return this.#engine.options.usesBuildScript ? buildScriptOf(project) : undefined;
  }

  /** A copy of the change keeps the checkout's output, with an alarm in it, to show what the script does not make. */
  keepsOutputIn(project: Project): boolean {
    return !project.config.build && (project === this.#engine.project || !this.scriptFor(project));
  }

  /** A test file has set off that alarm. */
  async refuse(file: string): Promise<never> {
    const engine = this.#engine;
    const error = new UserError(
      `${file} loads build output that git ignores, so it would never see a change to the source.`,
      { remedy: 'Set "build" in .redproof/config.json to the command that makes it.' },
    );
    // A script that nobody asked for may also deploy or migrate, and only the kernel holds back every program.
    if (!engine.options.usesBuildScript && buildScriptOf(engine.project) && (await engine.containment.usesKernel)) {
      this.wantsScript = true;
      engine.stop(error);
    }
    throw error;
  }
}
