/** Puts the clocks that tests read ahead of the real ones. */
export class Clock {
  readonly #global: typeof globalThis;
  #aheadMs = 0;
  #undo: (() => void)[] = [];

  constructor(global: typeof globalThis) {
    this.#global = global;
  }

  advance(ms: number): void {
    if (this.#undo.length === 0) this.#install();
    this.#aheadMs += ms;
  }

  #replace<Owner extends object, Key extends keyof Owner>(owner: Owner, key: Key, value: Owner[Key]): void {
    const original = Reflect.getOwnPropertyDescriptor(owner, key);
    Reflect.defineProperty(owner, key, { value, configurable: true, writable: true });
    this.#undo.push(() =>
      original ? Reflect.defineProperty(owner, key, original) : Reflect.deleteProperty(owner, key),
    );
  }

  #install(): void {
    const { Date: RealDate, performance, process } = this.#global;
    const [date, elapsed, { bigint }] = [RealDate.now, performance.now.bind(performance), process.hrtime];
    const construct = (target: DateConstructor, args: unknown[], newTarget: NewableFunction): object =>
      Reflect.construct(target, args.length > 0 ? args : [RealDate.now()], newTarget);
    const nanoseconds = (): bigint => bigint() + BigInt(this.#aheadMs * 1e6);
    const hrtime = ([seconds, rest]: [number, number] = [0, 0]): [number, number] => {
      const since = nanoseconds() - BigInt(seconds) * 1_000_000_000n - BigInt(rest);
      return [Number(since / 1_000_000_000n), Number(since % 1_000_000_000n)];
    };
    this.#replace(RealDate, "now", () => date() + this.#aheadMs);
    this.#replace(this.#global, "Date", new Proxy(RealDate, { construct }));
    this.#replace(performance, "now", () => elapsed() + this.#aheadMs);
    this.#replace(process, "hrtime", Object.assign(hrtime, { bigint: nanoseconds }));
  }

  reset(): void {
    for (const undo of this.#undo.splice(0)) undo();
    this.#aheadMs = 0;
  }
}
