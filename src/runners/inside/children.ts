import { fstatSync, ftruncateSync, openSync, readSync, writeSync } from "node:fs";
import { join } from "node:path";
import type { SwitchFile } from "./probe.ts";

/** The two files through which a worker shares its trial with the processes and threads that tests start. */
export class Children {
  readonly #switch: number;
  readonly #hits: number;

  constructor(home: string) {
    this.#switch = openSync(join(home, "switch"), "r+");
    this.#hits = openSync(join(home, "hits"), "r+");
  }

  announce(trial: SwitchFile): void {
    // A file that is cut short first could be read while it is empty.
    writeSync(this.#switch, JSON.stringify(trial).padEnd(fstatSync(this.#switch).size), 0);
  }

  takeHits(): number[] {
    const { size } = fstatSync(this.#hits);
    if (size === 0) return [];
    const bytes = Buffer.alloc(size);
    readSync(this.#hits, bytes, 0, size, 0);
    ftruncateSync(this.#hits);
    return String(bytes).split("\n").filter(Boolean).map(Number);
  }
}
