import { cpus } from "node:os";
import { sum } from "../support/collections.ts";

const SPARE_SHARE = 0.15;

/** Gives a function that tells whether the cores have had time to spare since. On a busy machine all tests seem to sleep. */
export function watchForSpareCores(): () => boolean {
  const idleMs = (): number => sum(cpus(), ({ times }) => times.idle) / cpus().length;
  const [start, idleAtStart] = [performance.now(), idleMs()];
  return () => idleMs() - idleAtStart > SPARE_SHARE * (performance.now() - start);
}

/** Lets a limited number of trials run at once. */
export class Throttle {
  /** A change of owner is costly, so the last one goes on for as long as it has work. */
  prefersLastOwner = false;
  #limit: number;
  #running = 0;
  #lastOwner: unknown;
  readonly #waiting: { readonly owner: unknown; start(): void }[] = [];

  constructor(limit: number) {
    this.#limit = limit;
  }

  get limit(): number {
    return this.#limit;
  }

  set limit(limit: number) {
    this.#limit = limit;
    this.#admit();
  }

  async run<T>(work: () => Promise<T>, owner?: unknown): Promise<T> {
    await new Promise<void>((start) => {
      this.#waiting.push({ owner, start });
      this.#admit();
    });
    const release = (): void => {
      this.#running--;
      this.#admit();
    };
    try {
      return await work();
    } finally {
      // By the next turn of the event loop, the owner has asked again.
      if (this.prefersLastOwner) setImmediate(release);
      else release();
    }
  }

  #admit(): void {
    while (this.#running < this.#limit && this.#waiting.length > 0) {
      const preferred = this.prefersLastOwner ? this.#waiting.findIndex(({ owner }) => owner === this.#lastOwner) : 0;
      const [next] = this.#waiting.splice(Math.max(preferred, 0), 1);
      this.#running++;
      this.#lastOwner = next?.owner;
      next?.start();
    }
  }
}
