import { AsyncLocalStorage } from "node:async_hooks";
import type { EventEmitter } from "node:events";

type Global = typeof globalThis & {
  document?: Dom;
  localStorage?: { clear(): void };
  sessionStorage?: { clear(): void };
};
interface Dom {
  readonly head: { innerHTML: string };
  readonly body: { innerHTML: string };
}

/** Lets an object's own properties be put back as they were. */
class Properties {
  readonly #target: object;
  readonly #saved = new Map<PropertyKey, PropertyDescriptor>();

  constructor(target: object) {
    this.#target = target;
    this.keepAdditions();
  }

  keepAdditions(): void {
    for (const key of Reflect.ownKeys(this.#target)) {
      const descriptor = this.#saved.has(key) ? undefined : Reflect.getOwnPropertyDescriptor(this.#target, key);
      if (descriptor) this.#saved.set(key, descriptor);
    }
  }

  restore(): void {
    const target = this.#target;
    for (const key of Reflect.ownKeys(target)) if (!this.#saved.has(key)) Reflect.deleteProperty(target, key);
    for (const [key, saved] of this.#saved) {
      const current = Reflect.getOwnPropertyDescriptor(target, key);
      if (!current || !Object.is(current.value, saved.value) || current.get !== saved.get)
        Reflect.defineProperty(target, key, saved);
    }
  }
}

/** Every storage that was ever used slows down every promise, until it is disabled. It enables itself again on use. */
const storages = new Set<AsyncLocalStorage<unknown>>();
for (const name of ["run", "enterWith"] as const) {
  const apply = (
    method: (...args: never[]) => unknown,
    storage: AsyncLocalStorage<unknown>,
    args: unknown[],
  ): unknown => {
    storages.add(storage);
    return Reflect.apply(method, storage, args);
  };
  Object.assign(AsyncLocalStorage.prototype, { [name]: new Proxy(AsyncLocalStorage.prototype[name], { apply }) });
}

/** Undoes what a trial leaves in a living worker: globals, the environment, listeners, the DOM. */
export class Leftovers {
  readonly #global: Global;
  readonly #globals: Properties;
  readonly #others: Properties[];
  readonly #env: Record<string, string | undefined>;
  readonly #listeners: Map<string | symbol, unknown[]>;
  readonly #cwd = process.cwd();
  readonly #argv = [...process.argv];
  readonly #dom: { head: string; body: string } | undefined;

  constructor(global: object) {
    this.#global = global as Global;
    const own = this.#global;
    const { process: ownProcess, document } = own;
    this.#globals = new Properties(global);
    this.#others = [own.console, own.Math, own.Date, own.Object.prototype, own.Array.prototype].map(
      (target) => new Properties(target),
    );
    this.#env = { ...ownProcess.env };
    const emitter: EventEmitter = process;
    this.#listeners = new Map(emitter.eventNames().map((event) => [event, emitter.rawListeners(event)]));
    this.#dom = document && { head: document.head.innerHTML, body: document.body.innerHTML };
  }

  /** A dependency is loaded once, so the globals that it adds on loading must stay. */
  keepAdditions(): void {
    this.#globals.keepAdditions();
    // Chai's `should` and polyfills extend the built-ins.
    for (const properties of this.#others) properties.keepAdditions();
  }

  clear(): void {
    for (const storage of storages) storage.disable();
    storages.clear();
    for (const properties of [this.#globals, ...this.#others]) properties.restore();

    const { process: ownProcess, document } = this.#global;
    const { env } = ownProcess;
    for (const name of Object.keys(env)) if (!(name in this.#env)) delete env[name];
    for (const [name, value] of Object.entries(this.#env)) if (env[name] !== value) env[name] = value;
    const emitter: EventEmitter = process;
    for (const event of emitter.eventNames()) {
      const added = emitter.rawListeners(event).filter((listener) => !this.#listeners.get(event)?.includes(listener));
      for (const listener of added) emitter.off(event, listener as () => void);
    }
    if (process.cwd() !== this.#cwd) process.chdir(this.#cwd);
    process.argv = [...this.#argv];

    if (!document || !this.#dom) return;
    if (document.head) document.head.innerHTML = this.#dom.head;
    if (document.body) document.body.innerHTML = this.#dom.body;
    this.#global.localStorage?.clear();
    this.#global.sessionStorage?.clear();
  }
}
