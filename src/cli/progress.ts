const BAR_WIDTH = 20;
const REDRAW_MS = 100;
const PLAIN_LINE_MS = 10_000;

function duration(seconds: number): string {
  return seconds < 90 ? `${Math.ceil(seconds)} s` : `${Math.round(seconds / 60)} min`;
}

/** A bar with the time left on a terminal; elsewhere, a plain line now and then. */
export class ProgressDisplay {
  readonly #stream: NodeJS.WriteStream;
  #stage = { name: "", since: 0, doneAtStart: 0 };
  #shownAt = performance.now();
  #isDrawn = false;

  constructor(stream: NodeJS.WriteStream) {
    this.#stream = stream;
  }

  readonly update = (name: string, done: number, total: number): void => {
    const now = performance.now();
    const { isTTY, columns } = this.#stream;
    if (name !== this.#stage.name) this.#stage = { name, since: now, doneAtStart: done };
    if (now - this.#shownAt < (isTTY ? REDRAW_MS : PLAIN_LINE_MS)) return;
    this.#shownAt = now;

    const { since, doneAtStart } = this.#stage;
    const left =
      done > doneAtStart ? `, ${duration((((now - since) / 1000) * (total - done)) / (done - doneAtStart))} left` : "";
    if (!isTTY) {
      this.#stream.write(`${name}: ${done} of ${total}${left}\n`);
      return;
    }
    const bar = "█".repeat(Math.round((BAR_WIDTH * done) / total)).padEnd(BAR_WIDTH, "░");
    this.#stream.write(`\r${`${name} ${bar} ${done}/${total}${left}`.slice(0, (columns || 80) - 1)}\x1b[K`);
    this.#isDrawn = true;
  };

  clear(): void {
    if (this.#isDrawn) this.#stream.write("\r\x1b[K");
    this.#isDrawn = false;
  }
}
