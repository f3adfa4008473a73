import { join } from "node:path";
import type { Package } from "../project/packages.ts";
import { type Ready, SETTINGS_VARIABLE, type Settings, type Trial } from "../runners/protocol.ts";
import type { Launch } from "../runners/runner.ts";
import { UserError } from "../support/errors.ts";
import type { Copy } from "./copy.ts";
import type { Engine } from "./engine.ts";
import { pathWithBinaries } from "./environment.ts";
import { type Attempt, Worker } from "./worker.ts";

export class StartFailure extends UserError {}

export const PORT_IN_USE = /EADDRINUSE|Address already in use/;
/** Stack frames, and the probe's part in a line of Python with the carets under it. */
const NOISE = /^\s+(at .*|\^+)$\n?|hasattr\(__import__.*?__rp__\(\d+\);? ?/gm;
const MAX_IDLE_WORKERS = 2;

/** A worker serves one package, and runs each of its files in one of the runner's projects. */
interface Post {
  readonly owner: Package;
  readonly variant: number;
}

interface Member extends Post {
  readonly worker: Worker;
  readonly ready: Ready;
  /** The mutant that was on when it started. */
  readonly bornWith: string | undefined;
  trials: number;
  isWorn: boolean;
}

/** The workers of one copy of a world. They start when a trial needs them. */
export class Crew {
  readonly #engine: Engine;
  readonly #copy: () => Promise<Copy>;
  /** Oldest first. */
  #members: Member[] = [];

  constructor(engine: Engine, copy: () => Promise<Copy>) {
    this.#engine = engine;
    this.#copy = copy;
  }

  #at({ owner, variant }: Post): Member | undefined {
    return this.#members.find((member) => member.owner === owner && member.variant === variant);
  }

  /** Whether a package's next trial will have a process that no other trial has touched. */
  isPristine(owner: Package): boolean {
    const isUsed = this.#members.some((member) => member.owner === owner && member.trials > 0);
    return !isUsed || owner.runner.forks || this.#engine.isIsolated(owner);
  }

  get isWorn(): boolean {
    return this.#members.some(({ isWorn }) => isWorn);
  }

  /** What a package's runner said when it started. */
  async greeting(owner: Package): Promise<Ready> {
    const known = this.#members.find((member) => member.owner === owner);
    if (known) return known.ready;
    return (await this.#start({ owner, variant: 0 }, undefined, false)).ready;
  }

  dismiss(): void {
    for (const { worker } of this.#members) worker.retire();
    this.#members = [];
  }

  takeOutput(): string {
    return this.#members
      .map(({ worker }) => worker.takeOutput())
      .join("\n")
      .trim();
  }

  /** Gives a trial to a worker that meets its demands. */
  async attempt(owner: Package, trial: Trial, patienceMs: number): Promise<Attempt> {
    const engine = this.#engine;
    const post = { owner, variant: trial.variant ?? 0 };
    const fresh = trial.fresh || engine.isIsolated(owner);
    let member = this.#at(post);
    try {
      member ??= await this.#start(post, undefined);
      const { ready, worker, trials, bornWith } = member;
      const wantedAtBirth = trial.early && !ready.renews?.includes("early") ? trial.mutant : undefined;
      const isSpent = worker.hasEnded || (fresh && trials > 0 && !ready.renews?.includes("fresh"));
      if (isSpent || bornWith !== JSON.stringify(wantedAtBirth)) member = await this.#start(post, wantedAtBirth);
    } catch (error) {
      if (!(error instanceof StartFailure && trial.early && trial.mutant)) throw error;
      return { interruption: { cause: "exit", message: "The runner did not start." }, progress: [] };
    }

    member.trials++;
    const attempt = await member.worker.attempt({ ...trial, fresh }, patienceMs);
    engine.scratch.throwIfFull();
    const result = "result" in attempt ? attempt.result : undefined;
    member.isWorn = Boolean(result?.worn);
    engine.isolate(owner, result?.isolatedBecause);
    if (!result?.escaped) return attempt;
    throw new UserError(`${trial.file} loaded ${result.escaped} from your checkout instead of the snapshot.`, {
      remedy: "Look for an absolute path in an alias, a setting or an import, and make it relative.",
    });
  }

  #launch(owner: Package, copy: Copy): Worker {
    const engine = this.#engine;
    const { home, root } = copy;
    const dir = join(root, owner.dir);
    const launchFor = (socket: string): Launch => {
      const settings: Settings = {
        socket,
        home,
        root,
        original: engine.project.files.repository.root,
        args: owner.invocation.args,
        isolate: engine.isIsolated(owner),
      };
      const inherited = { ...copy.env, PWD: dir, PATH: pathWithBinaries(root, dir), ...owner.invocation.env };
      const launch = engine.installationOf(owner).worker({ home, env: inherited });
      return { ...launch, env: { ...inherited, ...launch.env, [SETTINGS_VARIABLE]: JSON.stringify(settings) } };
    };
    return new Worker(engine, root, dir, launchFor);
  }

  /** `inTurn` tells that the caller holds one of the throttle's places. */
  async #start(post: Post, mutant: Trial["mutant"], inTurn = true, triesLeft = 2): Promise<Member> {
    const engine = this.#engine;
    const { owner } = post;
    if (engine.allowsOneWorker && !inTurn) return engine.throttle.run(() => this.#start(post, mutant, true, triesLeft));
    const installation = engine.installationOf(owner);
    engine.isolate(owner, installation.isolatedBecause);
    const copy = await this.#copy();
    const kept = this.#members.filter((member) => member !== this.#at(post)).slice(-MAX_IDLE_WORKERS);
    for (const member of this.#members) if (!kept.includes(member)) member.worker.retire();
    this.#members = kept;
    await engine.makeRoom();

    copy.setSwitch(mutant);
    const worker = this.#launch(owner, copy);
    const ready = await worker.ready(mutant ? 60_000 : engine.runTimeoutMs);
    engine.throwIfStopped();
    if (!("cause" in ready)) {
      copy.litter.overlook();
      const member = { ...post, worker, ready, bornWith: JSON.stringify(mutant), trials: 0, isWorn: false };
      this.#members.push(member);
      return member;
    }

    const output = worker.takeOutput().replaceAll(`${copy.root}/`, "").replace(NOISE, "").slice(-2000);
    const hasClashed = PORT_IN_USE.test(output);
    if (hasClashed) engine.serialize("their global set-up listens on a fixed port", { oneWorker: true });
    if (triesLeft > 0 && (hasClashed || /SIG/.test(ready.message)))
      return this.#start(post, mutant, inTurn, triesLeft - 1);
    throw new StartFailure(
      `${installation.label} did not start in ${owner.dir || "the repository root"}. ${ready.message}\n${output}`.trim(),
      { remedy: "Check that the project's own test command works, or name the runner with --runner." },
    );
  }
}
