import { connect, type Socket } from "node:net";
import { relative, sep } from "node:path";
import { createInterface } from "node:readline";
import { lineOf, type Message, type Ready, SETTINGS_VARIABLE, type Settings, type Trial } from "../protocol.ts";

export const settings: Settings = JSON.parse(process.env[SETTINGS_VARIABLE] ?? "{}");

export function fromRoot(path: string): string {
  return relative(settings.root, path).replaceAll(sep, "/");
}

/** A worker's end of the socket. */
export class Channel {
  readonly socket: Socket;
  readonly #lines: AsyncIterator<string>;

  constructor(address: string = settings.socket) {
    this.socket = connect(address).on("error", () => {});
    this.#lines = createInterface({ input: this.socket })[Symbol.asyncIterator]();
  }

  send(message: Message): void {
    this.socket.write(lineOf(message));
  }

  ready(paths: readonly string[], abilities: Omit<Ready, "type" | "files"> = {}): void {
    this.send({ type: "ready", ...abilities, files: paths.map(fromRoot), plain: abilities.plain?.map(fromRoot) });
  }

  /** The next trial, or nothing once the other end has gone. */
  async next(): Promise<Trial | undefined> {
    const { done, value } = await this.#lines.next();
    return done ? undefined : JSON.parse(value);
  }
}
