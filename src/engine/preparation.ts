// What must run in a copy before its tests can: the build, and the test script's own earlier steps.
import { type CommandLine, stepsLine } from "../project/command-lines.ts";
import type { Suite, TestScript } from "../project/suite.ts";
import type { Script } from "../scripts/script.ts";
import { UserError } from "../support/errors.ts";
import { Child } from "./child.ts";
import type { Copy } from "./copy.ts";
import type { Engine } from "./engine.ts";
import { Throttle } from "./throttle.ts";

export class BuildFailure extends UserError {}

export class Preparations {
  readonly #engine: Engine;
  readonly #built = new WeakSet<Copy>();
  readonly #prepared = new Map<Copy, Map<Script, TestScript>>();
  /** One copy at a time, until it is known that the steps stay inside theirs. */
  readonly #turns = new Throttle(1);
  /** The steps that each copy has run. They may have left servers for its tests. */
  readonly #steps = new WeakMap<Copy, Child[]>();
  #reachOut = false;

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  /** What it printed, if it failed. */
  async #failureOf(copy: Copy, line: CommandLine): Promise<string | undefined> {
    const child = new Child(this.#engine, copy.zone, copy.command(line));
    child.leavesServers = true;
    this.#steps.set(copy, [...(this.#steps.get(copy) ?? []), child]);
    const { message } = await child.finish(this.#engine.runTimeoutMs);
    if (!this.#engine.isTearingDown) this.#engine.throwIfStopped();
    // A mutant need not satisfy the type checker, and tsc writes its output all the same.
    return child.exitCode === 0 || copy.isEdited
      ? undefined
      : copy.readable(child.takeOutput()).slice(-4000) || message;
  }

  async build(copy: Copy): Promise<void> {
    const { config, root } = copy.content.project;
    if (!config.build || this.#built.has(copy)) return;
    const failure = await this.#failureOf(copy, { line: config.build, dir: root });
    if (failure === undefined) return void this.#built.add(copy);
    throw new BuildFailure(`The build command "${config.build}" failed in the snapshot:\n${failure}`, {
      remedy: 'Check that it works in a fresh clone, or correct "build" in .redproof/config.json.',
    });
  }

  /** It is contained like a mutant, since it is no part of what the tests do. */
  async #runBuildScript(copy: Copy): Promise<void> {
    const { zone, content } = copy;
    const line = this.#engine.build.scriptFor(content.project);
    if (!line || this.#built.has(copy)) return;
    const { mode } = zone;
    zone.mode = "contained";
    const failure = await this.#failureOf(copy, line).finally(() => {
      this.#steps.get(copy)?.pop()?.endGroup();
      zone.mode = mode;
    });
    const stop = mode !== "contained" && zone.stoppedFrom;
    if (stop) zone.stoppedFrom = undefined;
    else if (failure === undefined) return void this.#built.add(copy);
    const what = stop ? `was stopped, since it would have ${stop}.` : `failed in the snapshot:\n${failure}`;
    throw new BuildFailure(`The tests load build output that git ignores, and the build script ${what}`, {
      remedy: 'Set "build" in .redproof/config.json to a command that makes just that output.',
    });
  }

  async prepare(copy: Copy, suite: Suite): Promise<void> {
    await this.build(copy);
    await this.#runBuildScript(copy);
    for (const from of suite.outer ? [suite.outer, suite] : [suite]) {
      if (this.#prepared.get(copy)?.has(from.script)) continue;
      const line = stepsLine(from, "before");
      const note = (): unknown => this.#prepared.getOrInsertComputed(copy, () => new Map()).set(from.script, from);
      if (line) await this.#turns.run(() => this.#runSteps(copy, from, line).then(note));
      else note();
    }
  }

  async #runSteps(copy: Copy, from: TestScript, line: CommandLine): Promise<void> {
    const { zone, content } = copy;
    // A database that one copy has set up must be taken down before the next sets it up again.
    if (this.#reachOut) for (const other of [...this.#prepared.keys()]) if (other !== copy) await this.#finish(other);
    copy.notePreparing();
    let failure = await this.#failureOf(copy, line);
    if (failure !== undefined && content.overlay.size > 0 && !zone.stoppedFrom) {
      // A step may be a check that only fails on instrumented code. Running it on the plain code tells that from a real failure.
      const { files } = content.project;
      const replaced = [...content.overlay].filter(([path]) => files.has(path));
      for (const [path] of replaced) copy.write(path, files.repository.read(files.tree, path));
      failure = await this.#failureOf(copy, line);
      for (const [path, text] of replaced) copy.write(path, text);
      if (failure === undefined) await this.#failureOf(copy, stepsLine(from, "before", true) as CommandLine);
    }
    zone.hasReachedOut ||= zone.hasListened;
    if (zone.hasReachedOut && !this.#reachOut) {
      this.#reachOut = true;
      this.#engine.disturbances++;
      this.#engine.serialize("the test script sets something up outside the repository", { oneWorker: true });
    } else if (zone.mode === "trusted" && !this.#reachOut) this.#turns.limit = Infinity;
    if (failure === undefined) return;
    throw new BuildFailure(`A step of ${from.evidence}, before its tests, failed in the snapshot:\n${failure}`, {
      remedy: "Check that the project's own test command works in a fresh clone.",
    });
  }

  /** The copy's files have changed, so its steps must run again. */
  forget(copy: Copy): void {
    this.#built.delete(copy);
    this.#prepared.delete(copy);
  }

  /** Runs the steps that follow the tests, if there is anything outside the copy for them to clear up. */
  async finish(copy: Copy): Promise<void> {
    if (copy.zone.hasReachedOut) await this.#turns.run(() => this.#finish(copy));
    else await this.#finish(copy);
  }

  async #finish(copy: Copy): Promise<void> {
    const scripts = [...(this.#prepared.get(copy)?.values() ?? [])].reverse();
    this.#prepared.delete(copy);
    for (const from of copy.zone.hasReachedOut ? scripts : []) {
      const line = stepsLine(from, "after", true);
      if (line) await this.#failureOf(copy, line);
    }
    for (const step of this.#steps.get(copy)?.splice(0) ?? []) step.endGroup();
  }

  async finishAll(): Promise<void> {
    for (const copy of [...this.#prepared.keys()]) await this.finish(copy);
  }
}
