import { Server, Socket } from "node:net";

/** What is keeping the process alive. */
export interface Activity {
  readonly timers: number;
  readonly others: number;
  readonly servers: number;
}

/** A timer set for longer than this will not wake a test before any runner gives up on it. */
export const FAR_OFF_MS = 60_000;

export function activity(): Activity {
  const kinds = process.getActiveResourcesInfo();
  const count = (kind: string): number => kinds.filter((each) => each === kind).length;
  return { timers: count("Timeout"), others: kinds.length - count("Timeout"), servers: count("TCPServerWrap") };
}

function activeHandles(): unknown[] {
  return (process as { _getActiveHandles?(): unknown[] })._getActiveHandles?.() ?? [];
}

/**
 * The servers of this process, and the connections that it has with itself. Nothing outside can wake these, so a request
 * that a handler never answers is known for a hang long before any timeout.
 */
export class Loopback {
  readonly #older = new Set(activeHandles());
  #bytes = 0;

  /** Closes the servers that have been opened since this was made, with their connections. */
  closeServers(): void {
    for (const handle of activeHandles()) {
      const server = handle instanceof Socket ? Reflect.get(handle, "server") : handle;
      if (!(server instanceof Server) || this.#older.has(server)) continue;
      // Their listeners belong to a trial that is over.
      if (handle instanceof Socket) handle.removeAllListeners("close").destroy();
      else server.removeAllListeners("close").close();
    }
  }

  /** How many of them have carried nothing since the last call. */
  countSilent(): number {
    const handles = activeHandles();
    const sockets = handles.filter((each): each is Socket => each instanceof Socket && each.remotePort !== undefined);
    const accepted = sockets.filter((socket) => Reflect.get(socket, "server"));
    const own = sockets.filter(
      (socket) => accepted.includes(socket) || accepted.some(({ remotePort }) => remotePort === socket.localPort),
    );
    const before = this.#bytes;
    this.#bytes = own.reduce((all, { bytesRead }) => all + bytesRead, 0);
    if (this.#bytes !== before || own.some(({ timeout }) => timeout && timeout < FAR_OFF_MS)) return 0;
    return own.length + handles.filter((each) => each instanceof Server && typeof each.address() === "object").length;
  }
}
