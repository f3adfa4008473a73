import vm from "node:vm";
import { type Compile, cached } from "../inside/compiled.ts";
import type { Transformer } from "./transforms.ts";

/** The part of Jest's module runtime that is used here. From 30.4 on, its state lies in smaller objects. */
export interface Runtime {
  requireModule(path: string): unknown;
  unstable_shouldLoadAsEsm(path: string): boolean;
  unstable_importModule(path: string): Promise<unknown>;
  resetModules(): void;
  restoreAllMocks(): void;
  clearAllMocks(): void;
  enterTestCode?(): void;
  transformFile?(filename: string, options?: unknown): string;
  createScriptFromCode?(code: string, filename: string): unknown;
  readonly _scriptTransformer?: Transformer;
  readonly _moduleRegistry?: Map<string, unknown>;
  readonly _internalModuleRegistry?: Map<string, unknown>;
  readonly mockState?: object;
  readonly registries?: {
    readonly moduleRegistry?: Map<string, unknown>;
    readonly internalModuleRegistry?: Map<string, unknown>;
  };
}

export function rememberCompiledCode(): void {
  const { compileFunction } = vm;
  const byContext = new WeakMap<object, Compile<vm.CompileFunctionOptions>>();
  vm.compileFunction = ((code, parameters, options) => {
    const context = options?.parsingContext;
    if (!context || !options.filename) return compileFunction(code, parameters, options);
    if (!byContext.has(context))
      byContext.set(
        context,
        cached(
          (text, each) => compileFunction(text, parameters, each),
          ({ filename }) => filename ?? "",
        ),
      );
    return byContext.get(context)?.(code, options);
  }) as typeof compileFunction;
}

/** Jest reads each module from disk again after a reset. Only what tests may write themselves needs that. */
function rememberSources(runtime: Runtime): void {
  const transform = runtime.transformFile?.bind(runtime);
  if (!transform) return;
  const sources = new Map<string, string>();
  runtime.transformFile = (filename, options) => {
    const key = filename + JSON.stringify(options);
    const code = sources.get(key) ?? transform(filename, options);
    if (!sources.has(key) && /node_modules|__redproof/.test(filename + code)) sources.set(key, code);
    return code;
  };
}

export function loadedBy(runtime: Runtime): Iterable<string> {
  return (runtime._moduleRegistry ?? runtime.registries?.moduleRegistry)?.keys() ?? [];
}

function internalsOf(runtime: Runtime): Map<string, unknown> | undefined {
  return runtime._internalModuleRegistry ?? runtime.registries?.internalModuleRegistry;
}

/** What the runtime's own jest-circus calls once a file has loaded. */
export function circusRunOf(runtime: Runtime): ((options: object) => Promise<unknown>) | undefined {
  const [, module] =
    internalsOf(runtime)
      ?.entries()
      .find(([path]) => path.endsWith("jestAdapterInit.js")) ?? [];
  return (module as NodeJS.Module | undefined)?.exports.runAndTransformResultsToJestFormat;
}

/** Jest's own modules keep what a test file adds to them, such as snapshot serializers. */
export function forgetInternals(runtime: Runtime): void {
  internalsOf(runtime)?.clear();
}

/** A function that makes the runtime as it is now: no module loaded, and none mocked. Nothing, if its internals are not known. */
export function resetterOf(runtime: Runtime): (() => void) | undefined {
  const internals = internalsOf(runtime);
  if (!internals) return undefined;
  rememberSources(runtime);
  // Before version 30, modules compile to scripts.
  if (runtime.createScriptFromCode)
    runtime.createScriptFromCode = cached(runtime.createScriptFromCode.bind(runtime), String);

  const holder = (runtime.mockState ?? runtime) as Record<string, unknown>;
  const mockFields = Object.entries(holder).filter(
    ([name]) => runtime.mockState || (/mock/i.test(name) && !/Registry|^_moduleMocker$/.test(name)),
  );
  const copyOf = (value: unknown): unknown =>
    value instanceof Map ? new Map(value) : value instanceof Set ? new Set(value) : value;
  const saved = mockFields.map(([name, value]) => [name, copyOf(value)] as const);
  return () => {
    runtime.restoreAllMocks();
    runtime.resetModules();
    for (const [name, value] of saved) holder[name] = copyOf(value);
    // Loading jest-circus again is the one way, in every version, to get its state and its handlers back to the start.
    for (const path of internals.keys()) if (path.includes("jest-circus")) internals.delete(path);
  };
}
