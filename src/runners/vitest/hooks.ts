import { isProjectFile } from "../inside/trial-loop.ts";

const HOOKS = ["beforeAll", "afterAll", "beforeEach", "afterEach"] as const;

type Globals = Partial<Record<(typeof HOOKS)[number], (...args: unknown[]) => unknown>>;

/**
 * Testing Library and its like register hooks when they are imported, which happens once in a process. Returns a
 * function that registers those hooks again, for a later trial.
 */
export function rememberDependencyHooks(): () => void {
  const globals = globalThis as Globals;
  const registered: (() => void)[] = [];
  for (const name of HOOKS) {
    const hook = globals[name];
    if (!hook) continue;
    globals[name] = new Proxy(hook, {
      apply(target, self, args) {
        if (!isCalledByProject()) registered.push(() => Reflect.apply(target, self, args));
        return Reflect.apply(target, self, args);
      },
    });
  }
  return () => {
    for (const register of registered) register();
  };
}

function isCalledByProject(): boolean {
  const { prepareStackTrace } = Error;
  Error.prepareStackTrace = (_, frames) => frames.map((frame) => frame.getFileName() ?? "");
  const files = new Error().stack as unknown as string[];
  Error.prepareStackTrace = prepareStackTrace;
  // The first two frames are this file's; a dependency that Vite compiles is loaded again in every trial.
  return files.some((file) => isProjectFile(file) || /vite-node|module-evaluator/.test(file));
}
