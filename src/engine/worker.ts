import { createServer, type Server, type Socket } from "node:net";
import { basename } from "node:path";
import { createInterface } from "node:readline";
import type { Zone } from "../containment/containment.ts";
import { suiteLine } from "../project/command-lines.ts";
import type { Suite } from "../project/suite.ts";
import {
  type Failure,
  lineOf,
  type Message,
  type Progress,
  type Ready,
  type Trial,
  type TrialResult,
} from "../runners/protocol.ts";
import { Child } from "./child.ts";
import type { Copy } from "./copy.ts";
import type { Engine } from "./engine.ts";

const TEARDOWN_MS = 30_000;

export type Attempt =
  { readonly result: TrialResult } | { readonly interruption: Failure; readonly progress: readonly Progress[] };

/** A suite's runner, kept alive, with its socket. */
export class Worker extends Child {
  readonly #zone: Zone;
  readonly #server: Server;
  /** The copy's root and the checkout's. A title that holds a path must read the same in every world. */
  readonly #roots: [string, string];
  #hasTeardown = false;
  #socket: Socket | undefined;
  #listener: ((message: Message | undefined) => void) | undefined;

  constructor(engine: Engine, copy: Copy, suite: Suite) {
    const path = copy.freshPath();
    const socket =
      process.platform === "win32"
        ? `\\\\.\\pipe\\${basename(engine.scratch.dir)}-${copy.zone.number}-${basename(path)}`
        : path;
    const line = suiteLine(suite, engine.installationOf(suite, copy).worker(copy.home));
    super(engine, copy.zone, copy.command(line, { socket, isolate: engine.isIsolated(suite) }));
    const inJson = (text: string): string => JSON.stringify(text).slice(1, -1);
    this.#roots = [inJson(copy.root), inJson(engine.project.files.repository.root)];
    this.#zone = copy.zone;
    this.#server = createServer((connection) => this.#connect(connection)).listen(socket);
    this.#server.on("error", (error) => this.end({ cause: "exit", message: error.message }));
  }

  override get isBusy(): boolean {
    return this.#listener !== undefined;
  }

  get hasEnded(): boolean {
    return this.ending !== undefined || this.isShuttingDown;
  }

  #connect(socket: Socket): void {
    this.#socket = socket.on("error", () => {});
    createInterface({ input: socket })
      .on("error", () => {})
      .on("line", (line) => {
        try {
          this.#listener?.(JSON.parse(line.replaceAll(this.#roots[0], () => this.#roots[1])));
        } catch {
          this.end({ cause: "exit", message: "The process ended in the middle of a message." });
        }
      });
  }

  override end(why?: Failure): void {
    if (this.ending) return;
    super.end(why);
    this.#socket?.destroy();
    this.#server.close();
    this.#listener?.(undefined);
  }

  /** Passes messages to `take` until it returns a value. The worker is ended if it stays silent for `silenceLimitMs`. */
  #listen<T>(
    silenceLimitMs: number,
    take: (message: Message) => T | undefined,
    otherwise: (why: Failure) => T,
  ): Promise<T> {
    return new Promise((resolve) => {
      const silence = {
        cause: "hang",
        message: `It did not finish in ${Math.round(silenceLimitMs / 1000)} s.`,
      } as const;
      const timer = setTimeout(() => this.end(silence), Math.min(silenceLimitMs, 2 ** 31 - 1));
      this.#listener = (message) => {
        timer.refresh();
        const value = message ? take(message) : otherwise(this.ending as Failure);
        if (value === undefined) return;
        clearTimeout(timer);
        this.#listener = undefined;
        resolve(value);
      };
      if (this.ending) this.#listener(undefined);
    });
  }

  /** Ends it, after its teardowns if it has global ones or has touched anything outside its copy. */
  override async shutDown(): Promise<void> {
    if (!(this.#hasTeardown || this.#zone.hasReachedOut) || this.#listener) this.end();
    this.isShuttingDown = true;
    this.#socket?.end();
    await this.finish(TEARDOWN_MS);
  }

  async ready(silenceLimitMs: number): Promise<Ready | Failure> {
    const ready = await this.#listen<Ready | Failure>(
      silenceLimitMs,
      (message) => (message.type === "ready" ? message : undefined),
      (why) => why,
    );
    this.#hasTeardown = "files" in ready && Boolean(ready.hasTeardown);
    return ready;
  }

  attempt(trial: Trial, silenceLimitMs: number): Promise<Attempt> {
    const progress: Progress[] = [];
    this.isLimited = trial.limits !== undefined;
    this.#socket?.write(lineOf(trial));
    const take = (message: Message): Attempt | undefined => {
      if (message.type === "done") return { result: message.result };
      if (message.type === "died") {
        // What it started may still answer, and would be taken for the next trial's result.
        this.end({ cause: "exit", message: message.how });
        return undefined;
      }
      if (message.type !== "ready") progress.push(message);
      return undefined;
    };
    return this.#listen(silenceLimitMs, take, (interruption) => ({ interruption, progress }));
  }
}
