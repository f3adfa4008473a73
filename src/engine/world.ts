import type { Package } from "../project/packages.ts";
import type { Blueprint } from "./copy.ts";
import type { Engine } from "./engine.ts";
import { Lane, type Lore } from "./lane.ts";

/** One state of source and tests, and the lanes that run trials in it. */
export class World {
  readonly engine: Engine;
  readonly blueprint: Blueprint;
  readonly #idle: Lane[] = [];
  readonly #lore: Lore = { leavings: new Map(), variants: new Map() };

  constructor(engine: Engine, blueprint: Blueprint) {
    this.engine = engine;
    this.blueprint = blueprint;
  }

  /** Lends a lane that is doing nothing, or a new one. */
  async withLane<T>(work: (lane: Lane) => Promise<T>): Promise<T> {
    const lane = this.#idle.pop() ?? new Lane(this.engine, this.blueprint, this.#lore);
    try {
      return await work(lane);
    } finally {
      this.#idle.push(lane);
    }
  }

  /** Works through `items` in order, on as many lanes as may run at once. */
  async each<Item, Result>(
    items: readonly Item[],
    work: (lane: Lane, item: Item) => Promise<Result>,
    maxLanes = Infinity,
  ): Promise<Result[]> {
    const results: Result[] = [];
    const queue = items.entries();
    const drain = async (lane: Lane): Promise<void> => {
      for (const [i, item] of queue) results[i] = await work(lane, item);
    };
    const lanes = Math.min(items.length, this.engine.throttle.limit, maxLanes);
    await Promise.all(Array.from({ length: lanes }, () => this.withLane(drain)));
    return results;
  }

  /** The test files that these packages' runners would run. `lanes` starts more workers meanwhile, for later use. */
  async testFiles(packages: readonly Package[], lanes = 1): Promise<string[]> {
    const { throttle } = this.engine;
    const { project } = this.blueprint;
    const repeats = packages.length === 1 ? Math.min(lanes, throttle.limit) : 1;
    const lists = await this.each(
      packages.flatMap((owner) => Array<Package>(repeats).fill(owner)),
      async (lane, owner) => {
        const files = await lane.testFilesOf(owner);
        return files.filter(
          (file) => project.ownerOf(file) === owner && project.admitsTest(file) && project.files.has(file),
        );
      },
    );
    return [...new Set(lists.flat())].sort();
  }

  /** Those of `files` that a runner would run. */
  async runnable(files: readonly string[]): Promise<string[]> {
    const wanted = new Set(files);
    const owners = new Set(files.flatMap((file) => this.blueprint.project.ownerOf(file) ?? []));
    return (await this.testFiles([...owners])).filter((file) => wanted.has(file));
  }

  /** Ends the workers; they start again if another trial is asked for. */
  rest(): void {
    for (const lane of this.#idle) lane.endWorkers();
  }
}
