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
  #limit: number;
  #running = 0;
  readonly #waiting: (() => void)[] = [];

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

  async run<T>(work: () => Promise<T>): Promise<T> {
    await new Promise<void>((resolve) => {
      this.#waiting.push(resolve);
      this.#admit();
    });
    try {
      return await work();
    } finally {
      this.#running--;
      this.#admit();
    }
  }

  #admit(): void {
    while (this.#running < this.#limit && this.#waiting.length > 0) {
      this.#running++;
      this.#waiting.shift()?.();
    }
  }
}
