import type { TextFile } from "../languages/language.ts";
import type { Switch } from "../runners/protocol.ts";
import { UserError } from "../support/errors.ts";
import { digest } from "../support/hash.ts";
import { Copy, modeOf, type WorldContent } from "./copy.ts";
import type { Engine } from "./engine.ts";
import type { LeftoverFiles } from "./file-cleaner.ts";
import { WorkerPool } from "./worker-pool.ts";

/** Containment kept a mutant or old code from doing something. */
export class Stopped extends UserError {
  readonly from: string;

  constructor(from: string) {
    super(`It was stopped, since it would have ${from}.`, {
      remedy: "Mutants and old code may only touch what the tests of the change touch.",
    });
    this.from = from;
  }
}

export const PORT_IN_USE = /EADDRINUSE|Address already in use/;
const DENIED = /EACCES|EPERM|[Pp]ermission denied|readonly database|unable to open database/;

export interface Work<T> {
  readonly mutant?: Switch | undefined;
  /** It runs tests in a way that the project's own command never does, and so is trusted no more than a mutant. */
  readonly isUnusual?: boolean | undefined;
  run(copy: Copy, pool: WorkerPool): Promise<T>;
  /** The messages of whatever failed in it. */
  failuresIn(result: T): string[];
}

/** A workspace's copy and its workers. Work that went wrong for a reason outside it is done again in a new copy. */
export class GuardedCopy {
  readonly pool: WorkerPool;
  readonly #engine: Engine;
  readonly #make: () => Copy;
  readonly #isOfChange: boolean;
  #copy: Copy | undefined;
  #edit: TextFile | undefined;
  /** The mutants that have run in the copy. */
  readonly #mutants = new Set<string>();
  #hasWaitedForChange = false;

  constructor(engine: Engine, content: WorldContent, leftoverFiles: LeftoverFiles) {
    this.#engine = engine;
    this.#make = () => new Copy(engine, content, leftoverFiles);
    this.#isOfChange = modeOf(content, engine) !== "contained";
    this.pool = new WorkerPool(engine, () => this.copy);
  }

  get copy(): Copy {
    if (this.#copy) return this.#copy;
    this.#copy = this.#make();
    if (this.#edit) this.#write(this.#copy, this.#edit);
    return this.#copy;
  }

  get isEdited(): boolean {
    return this.#edit !== undefined;
  }

  /** Forgets whatever trials have done, to processes and to files. */
  async discard(): Promise<void> {
    const copy = this.#copy;
    await this.pool.shutDownAll();
    if (copy) await this.#engine.preparations.finish(copy);
    copy?.remove();
    this.#copy = undefined;
    this.#mutants.clear();
  }

  #write(copy: Copy, { path, text }: TextFile): void {
    copy.zone.mode = "contained";
    copy.isEdited = this.isEdited;
    copy.write(path, text);
    this.#engine.preparations.forget(copy);
  }

  /** Runs `work` while one file has other text. */
  async withEdit<T>(file: TextFile, edited: string, work: () => Promise<T>): Promise<T> {
    const change = async (edit: TextFile | undefined): Promise<void> => {
      // Runners keep what they have compiled.
      await this.pool.shutDownAll();
      this.#edit = edit;
      if (!this.#copy) return;
      await this.#engine.preparations.finish(this.#copy);
      this.#write(this.#copy, edit ?? file);
    };
    await change({ path: file.path, text: edited });
    try {
      return await work();
    } finally {
      await change(undefined);
    }
  }

  /** Nothing that has seen a mutant is trusted again: the mutant may have left a setting or a timer behind. */
  async #contain(): Promise<void> {
    const { copy } = this;
    if (copy.zone.mode === "contained") return;
    // Teardowns must be seen while they are still trusted, or they would be refused later.
    if (copy.zone.hasReachedOut) {
      await this.pool.shutDownAll();
      await this.#engine.preparations.finish(copy);
    }
    copy.zone.mode = "contained";
  }

  /** Whether the failures came from how redproof runs things, which it has now changed. */
  #adapts({ zone, ownsModules }: Copy, failures: readonly string[], wasAlone: boolean): boolean {
    if (!wasAlone && failures.some((message) => PORT_IN_USE.test(message))) {
      this.#engine.serialize("they listen on a fixed port", { oneWorker: true });
      return true;
    }
    const { deniedPath } = zone;
    zone.deniedPath = undefined;
    if (!deniedPath || !failures.some((message) => DENIED.test(message))) return false;
    if (deniedPath.includes("node_modules") && !ownsModules) {
      this.#engine.copiesModules = true;
      this.#engine.notices.add(
        "Each snapshot got a copy of node_modules, which is slower: the tests or their build write there.",
      );
      return true;
    }
    if (zone.mode === "contained") return false;
    throw new UserError(`The tests write to ${deniedPath}, which redproof keeps read-only.`, {
      remedy:
        'Make that path relative to the project or to TMPDIR. If it is in an ignored folder that tests may change, name the folder under "shared" in .redproof/config.json.',
    });
  }

  /** Throws `Stopped` if containment will not let the work be done. */
  async run<T>({ mutant, isUnusual, run, failuresIn }: Work<T>): Promise<T> {
    const engine = this.#engine;
    const own = this.#edit ? digest(this.#edit) : JSON.stringify(mutant);
    for (;;) {
      if (mutant || isUnusual) await this.#contain();
      if (mutant || this.#edit) this.#mutants.add(own);
      const { copy } = this;
      const [disturbances, wasAlone] = [engine.disturbances, engine.allowsOneWorker];
      const [outcome] = await Promise.allSettled([run(copy, this.pool)]);
      engine.throwIfStopped();
      if (outcome.status === "rejected" && !(outcome.reason instanceof UserError)) throw outcome.reason;
      const failures = outcome.status === "rejected" ? [outcome.reason.message] : failuresIn(outcome.value);
      const { stoppedFrom, hasReachedOut } = copy.zone;
      const wasDisturbed = hasReachedOut && engine.disturbances !== disturbances;
      if (!stoppedFrom && !wasDisturbed && !this.#adapts(copy, failures, wasAlone)) {
        if (outcome.status === "rejected") throw outcome.reason;
        return outcome.value;
      }
      const mayBeAnothers = [...this.#mutants].some((each) => each !== own);
      await this.discard();
      if (!stoppedFrom || mayBeAnothers) continue;
      if (this.#isOfChange || this.#hasWaitedForChange) throw new Stopped(stoppedFrom);
      // Old code runs beside the change, which may not yet have shown that its tests do the same.
      await engine.changeHasRun;
      this.#hasWaitedForChange = true;
    }
  }
}
