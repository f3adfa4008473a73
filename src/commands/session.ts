import { resolve } from "node:path";
import { Cache } from "../engine/cache.ts";
import type { Coverage } from "../engine/coverage.ts";
import { type Engine, type EngineOptions, sharingTime, withEngine } from "../engine/engine.ts";
import { Repository } from "../git/repository.ts";
import { digestOfTree, type Tree } from "../git/tree.ts";
import type { Config } from "../project/config.ts";
import { Project } from "../project/project.ts";
import type { Suite } from "../project/suite.ts";
import type { RunnerName } from "../runners/runner.ts";
import { stampOfExtras } from "../snapshot/stamp.ts";
import { once } from "../support/collections.ts";
import { UserError } from "../support/errors.ts";
import { digest } from "../support/hash.ts";
import type { Answer } from "../verdicts/result.ts";

/** The options that every command takes. */
export interface CommonOptions extends EngineOptions {
  readonly runner?: RunnerName | undefined;
  readonly strict?: boolean | undefined;
  /** `false` neither reads nor writes the cache. */
  readonly cache?: boolean | undefined;
  /** Told of the repository, whose secrets the result must not hold. */
  readonly onOpen?: ((repository: Repository) => void) | undefined;
}

/** Variables that differ between two runs that are the same to any test. */
const VOLATILE = /^(_|SHLVL|PWD|OLDPWD|TERM_SESSION_ID|GIT_\w+|GITHEAD_\w+|npm_\w+|INIT_CWD|(REDPROOF|GOVERNOR)_\w+)$/;

export function openRepository({ cwd, onOpen }: CommonOptions): Repository {
  const repository = new Repository(resolve(cwd ?? "."));
  onOpen?.(repository);
  return repository;
}

export function openProject(repository: Repository, tree: Tree, options: CommonOptions, config?: Config): Project {
  const project = new Project(repository, tree, { runner: options.runner, config });
  // A base's configuration may name files that the change has moved.
  return config ? project : project.validate();
}

/** The engine and the cache, for the length of one command. */
export class Session {
  readonly engine: Engine;
  readonly project: Project;
  readonly cache: Cache | undefined;
  /** Tests failed with no mutant on. The cause may lie outside the repository, so the answer is not kept. */
  hasUnsteadyTests = false;
  /** What `check` has run of the project as it is, for a gate to build on. */
  coverageOfChange: Coverage | undefined;

  constructor(engine: Engine, options: CommonOptions) {
    this.engine = engine;
    this.project = engine.project;
    this.cache = options.cache === false ? undefined : new Cache(this.project.files.repository);
  }

  /** A runner that is missing is an error only once its tests are needed. */
  #stampOf(suite: Suite): string {
    try {
      const { label, stamp } = this.engine.installationOf(suite);
      return `${label} ${stamp()}`;
    } catch (error) {
      if (error instanceof UserError) return error.message;
      throw error;
    }
  }

  readonly #stampOfExtras = once(() => stampOfExtras(this.project.files.repository.root, this.engine.extras()));

  /** A hash of all that tests run on, outside the tree: dependencies, ignored files and the runtime. */
  surroundings(packages: readonly Suite[]): string {
    return digest(
      packages.map((each) => [each.dir, this.#stampOf(each)]),
      this.#stampOfExtras(),
    );
  }

  /** The answer that was given to the same question on the same content, or else a new one. */
  async cached(question: unknown, packages: readonly Suite[], answer: () => Promise<Answer>): Promise<Answer> {
    const { cache, project, engine } = this;
    const work = (): Promise<Answer> => {
      engine.warmUp();
      return answer();
    };
    if (!cache) return work();
    const env = Object.entries(process.env).filter(([name]) => !VOLATILE.test(name));
    const name = `answer ${digest(question, project.config, engine.options.isolate, digestOfTree(project.files.tree), this.surroundings(packages), env.sort())}`;
    const [kept] = cache.read<Answer>(name);
    if (kept) return kept;
    const fresh = await work();
    if (!fresh.error && !this.hasUnsteadyTests)
      cache.replace(name, [{ ...fresh, notes: [...engine.notices, ...(fresh.notes ?? [])] }]);
    cache.prune();
    return fresh;
  }
}

/** If the tests turn out to load build output, `work` starts again, with the project's `build` script in each copy. */
export async function withSession(
  project: Project,
  options: CommonOptions,
  work: (session: Session) => Promise<Answer>,
): Promise<Answer> {
  const timed = sharingTime(options);
  const attempt = (usesBuildScript: boolean): Promise<Answer | undefined> =>
    withEngine(project, { ...timed(), usesBuildScript }, async (engine) => {
      const [outcome] = await Promise.allSettled([work(new Session(engine, options))]);
      if (engine.build.wantsScript) return undefined;
      if (outcome.status === "rejected") throw outcome.reason;
      return { ...outcome.value, notes: [...new Set([...engine.notices, ...(outcome.value.notes ?? [])])] };
    });
  return (await attempt(false)) ?? ((await attempt(true)) as Answer);
}
