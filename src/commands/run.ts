import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { constants, tmpdir } from "node:os";
import { join } from "node:path";
import { inheritedEnvironment, pathWithBinaries } from "../engine/environment.ts";
import { Recording } from "../gates/record.ts";
import { locate, type Package } from "../project/packages.ts";
import type { Project } from "../project/project.ts";
import type { Observation } from "../runners/protocol.ts";
import { UserError } from "../support/errors.ts";
import { pathWithin } from "../support/paths.ts";
import { type CommonOptions, openProject, openRepository } from "./session.ts";

/** Arguments mean something to one runner only: that of the package where the command was given. */
function packagesToRun(project: Project, args: readonly string[], cwd: string): Package[] {
  const all = project.packages();
  if (all.length === 0)
    throw new UserError("No tests were found.", { remedy: "Add a test, or name the runner with --runner." });
  if (args.length === 0 || all.length === 1) return all;
  const { root } = project.files.repository;
  const around = all.filter(({ dir }) => pathWithin(join(root, dir), realpathSync.native(cwd)) !== undefined);
  const nearest = around.filter(({ dir }) => dir.length === Math.max(...around.map((each) => each.dir.length)));
  if (nearest.length === 1) return nearest;
  throw new UserError("This repository has several test runners, and the arguments can go to only one.", {
    remedy: "Run this in the package's folder, or name its runner with --runner.",
  });
}

/** Runs the project's tests as usual, in the checkout, and records the outcome. Gives the runner's exit code. */
export async function run(args: readonly string[], options: CommonOptions): Promise<number> {
  const repository = openRepository(options);
  const project = openProject(repository, repository.workingTree(), options);
  const packages = packagesToRun(project, args, options.cwd ?? ".");
  const recording = new Recording(project);
  const scratch = mkdtempSync(join(tmpdir(), "redproof-run-"));
  process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

  const observations: Observation[] = [];
  let exitCode = 0;
  for (const [i, owner] of packages.entries()) {
    const { dir, invocation } = owner;
    const [cwd, log] = [join(repository.root, dir), join(scratch, String(i))];
    writeFileSync(log, "");
    const launch = locate(owner, repository.root, options.python).observed(args, log);
    const env = {
      ...inheritedEnvironment(),
      PATH: pathWithBinaries(repository.root, cwd),
      ...invocation.env,
      ...launch.env,
    };
    const [code, signal] = await once(spawn(launch.program, launch.args, { cwd, env, stdio: "inherit" }), "exit");
    launch.afterwards?.();
    exitCode ||= code ?? 128 + constants.signals[signal as NodeJS.Signals];
    for (const line of readFileSync(log, "utf8").split("\n").slice(0, -1)) observations.push(JSON.parse(line));
  }
  await recording.finish(observations, exitCode === 0 && args.length === 0 && !options.runner);
  return exitCode;
}
