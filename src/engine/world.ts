import type { Suite } from "../project/suite.ts";
import type { WorldContent } from "./copy.ts";
import type { Engine } from "./engine.ts";
import { Listings } from "./listings.ts";
import { type SharedState, Workspace } from "./workspace.ts";

/** One state of source and tests, and the workspaces that run trials in it. */
export class World {
  readonly engine: Engine;
  readonly content: WorldContent;
  readonly #idle: Workspace[] = [];
  readonly listings: Listings;
  readonly #sharedState: SharedState;

  /** `listings` may be those of another world with the same files. */
  constructor(engine: Engine, content: WorldContent, listings = new Listings(content.project)) {
    this.engine = engine;
    this.content = content;
    this.listings = listings;
    const takesPlainWay = this.takesPlainWay.bind(this);
    this.#sharedState = { leftoverFiles: new Map(), listings, positions: new Map(), takesPlainWay };
  }

  takesPlainWay(file: string): boolean {
    return this.engine.plainFiles.has(file) || this.listings.needsPlainWay(file);
  }

  /** Whether the file's tests have positions that hold in any world, before it has run there whole. */
  canSelectIn(file: string): boolean {
    return !this.takesPlainWay(file) && !this.listings.variantsOf(file);
  }

  /** Whether a trial of this file meets what earlier ones have left in dependencies. */
  keepsDependencies(file: string): boolean {
    const keeps = (suite: Suite): boolean =>
      !(suite.runner.reloadsDependencies || suite.runner.forks || this.engine.isIsolated(suite));
    return !this.takesPlainWay(file) && this.content.project.suitesOf(file).some(keeps);
  }

  /** Lends a workspace that is doing nothing, or a new one. */
  async withWorkspace<T>(work: (workspace: Workspace) => Promise<T>): Promise<T> {
    const workspace = this.#idle.pop() ?? new Workspace(this.engine, this.content, this.#sharedState);
    try {
      return await work(workspace);
    } finally {
      this.#idle.push(workspace);
    }
  }

  /** Works through `items` in order, in as many workspaces as may run at once. */
  async each<Item, Result>(
    items: readonly Item[],
    work: (workspace: Workspace, item: Item) => Promise<Result>,
    maxWorkspaces = Infinity,
  ): Promise<Result[]> {
    const results: Result[] = [];
    const queue = items.entries();
    const drain = async (workspace: Workspace, position: number): Promise<void> => {
      // The limit falls when tests turn out to share something.
      while (position < this.engine.throttle.limit) {
        const { done, value } = queue.next();
        if (done) return;
        results[value[0]] = await work(workspace, value[1]);
      }
    };
    const workspaceCount = Math.min(items.length, this.engine.throttle.limit, maxWorkspaces);
    await Promise.all(
      Array.from({ length: workspaceCount }, (_, i) => this.withWorkspace((workspace) => drain(workspace, i))),
    );
    return results;
  }

  /** The test files that these suites would run. `workspaceCount` starts more workers meanwhile, for later use. */
  async testFiles(suites: readonly Suite[], workspaceCount = 1): Promise<string[]> {
    const { project } = this.content;
    const repeats = suites.length === 1 ? Math.min(workspaceCount, this.engine.throttle.limit) : 1;
    const lists = await this.each(
      suites.flatMap((suite) => Array<Suite>(repeats).fill(suite)),
      async (workspace, suite) => {
        const { files } = (workspaceCount === 1 && this.listings.of(suite)) || (await workspace.list(suite));
        return files.filter(
          (file) => project.suitesOf(file).includes(suite) && project.admitsTest(file) && project.files.has(file),
        );
      },
    );
    return [...new Set(lists.flat())].sort();
  }

  /** Those of `files` that a suite would run. */
  async runnable(files: readonly string[]): Promise<string[]> {
    const { project } = this.content;
    const wanted = new Set(files.filter((file) => project.admitsTest(file)));
    const listed = await this.testFiles([...new Set([...wanted].flatMap((file) => project.suitesOf(file)))]);
    for (const file of wanted) this.listings.requireServed(file);
    return listed.filter((file) => wanted.has(file));
  }

  /** Ends the workers; they start again if another trial is asked for. */
  stopWorkers(): void {
    for (const workspace of this.#idle) workspace.endWorkers();
  }
}
