import { spawn } from "node:child_process";
import { createServer, type Socket } from "node:net";
import { basename } from "node:path";
import { createInterface } from "node:readline";
import { stripVTControlCharacters } from "node:util";
import type { Failure, Message, Progress, Ready, Trial, TrialResult } from "../runners/protocol.ts";
import type { Launch } from "../runners/runner.ts";
import { withResolvers } from "../support/promises.ts";
import type { Engine } from "./engine.ts";
import { killGroup } from "./processes.ts";

const KEPT_OUTPUT_CHARS = 16_000;
const TEARDOWN_MS = 30_000;

export type Attempt =
  { readonly result: TrialResult } | { readonly interruption: Failure; readonly progress: readonly Progress[] };

/** One runner process, with its process group and its socket. */
export class Worker {
  readonly pid: number;
  /** It runs code that may misbehave, so the memory ceiling holds. */
  isLimited = false;
  isRetiring = false;
  #hasTeardown = false;
  readonly #ended = withResolvers();
  #output = "";
  #socket: Socket | undefined;
  #ending: Failure | undefined;
  #listener: ((message: Message | undefined) => void) | undefined;
  /** The copy's root and the checkout's. A title that holds a path must read the same in every world. */
  readonly #roots: [string, string];
  readonly #release: () => void;

  /** `launchFor` is given the socket that the worker is to connect to. */
  constructor(engine: Engine, root: string, cwd: string, launchFor: (socket: string) => Launch) {
    const inJson = (path: string): string => JSON.stringify(path).slice(1, -1);
    this.#roots = [inJson(root), inJson(engine.project.files.repository.root)];
    const path = engine.scratch.freshPath();
    const address =
      process.platform === "win32" ? `\\\\.\\pipe\\${basename(engine.scratch.dir)}-${basename(path)}` : path;
    const { program, args, env } = launchFor(address);
    const server = createServer((socket) => this.#connect(socket)).listen(address);
    server.on("error", (error) => this.end({ cause: "exit", message: error.message }));

    const child = spawn(program, args, {
      cwd,
      env,
      detached: process.platform !== "win32",
      stdio: ["ignore", "pipe", "pipe"],
    });
    this.pid = child.pid ?? 0;
    const keep = (text: string): void => {
      this.#output = (this.#output + text).slice(-KEPT_OUTPUT_CHARS);
    };
    for (const stream of [child.stdout, child.stderr]) stream?.setEncoding("utf8").on("data", keep);
    child.on("error", (error) => this.end({ cause: "exit", message: error.message }));
    // Its last words may still be on their way, and a child that it left can hold the pipes open for ever.
    const ended = (code: number | null, signal: string | null): void =>
      this.end({ cause: "exit", message: `The process ended with ${signal ?? `exit code ${code}`}.` });
    child.on("close", ended).on("exit", (code, signal) => setTimeout(ended, 100, code, signal).unref());

    const forget = [engine.adopt(this), this.pid ? engine.scratch.track(this.pid) : () => {}];
    this.#release = () => {
      if (this.pid) killGroup(this.pid);
      for (const handle of [this.#socket, child.stdout, child.stderr]) handle?.destroy();
      server.close();
      child.unref();
      for (const action of forget) action();
    };
  }

  get isBusy(): boolean {
    return this.#listener !== undefined;
  }

  get hasEnded(): boolean {
    return this.#ending !== undefined || this.isRetiring;
  }

  /** The end of what it printed since this was last asked. */
  takeOutput(): string {
    const output = stripVTControlCharacters(this.#output).trim();
    this.#output = "";
    return output;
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

  end(why: Failure = { cause: "exit", message: "The process was ended." }): void {
    if (this.#ending) return;
    this.#ending = why;
    this.#release();
    this.#ended.resolve();
    this.#listener?.(undefined);
  }

  /** Passes messages to `take` until it returns a value. The worker is ended if it stays silent for `patienceMs`. */
  #listen<T>(
    patienceMs: number,
    take: (message: Message) => T | undefined,
    otherwise: (why: Failure) => T,
  ): Promise<T> {
    return new Promise((resolve) => {
      const silence = { cause: "hang", message: `It did not finish in ${Math.round(patienceMs / 1000)} s.` } as const;
      const timer = setTimeout(() => this.end(silence), Math.min(patienceMs, 2 ** 31 - 1));
      this.#listener = (message) => {
        timer.refresh();
        const value = message ? take(message) : otherwise(this.#ending as Failure);
        if (value === undefined) return;
        clearTimeout(timer);
        this.#listener = undefined;
        resolve(value);
      };
      if (this.#ending) this.#listener(undefined);
    });
  }

  /** Ends it, after its global teardown if it has one. */
  retire(): Promise<void> {
    if (!this.#hasTeardown || this.#listener) this.end();
    this.isRetiring = true;
    this.#socket?.end();
    const timer = setTimeout(() => this.end(), TEARDOWN_MS);
    return this.#ended.promise.then(() => clearTimeout(timer));
  }

  async ready(patienceMs: number): Promise<Ready | Failure> {
    const ready = await this.#listen<Ready | Failure>(
      patienceMs,
      (message) => (message.type === "ready" ? message : undefined),
      (why) => why,
    );
    this.#hasTeardown = "files" in ready && Boolean(ready.hasTeardown);
    return ready;
  }

  attempt(trial: Trial, patienceMs: number): Promise<Attempt> {
    const progress: Progress[] = [];
    this.isLimited = trial.limits !== undefined;
    this.#socket?.write(`${JSON.stringify(trial)}\n`);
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
    return this.#listen(patienceMs, take, (interruption) => ({ interruption, progress }));
  }
}
