import { existsSync, readFileSync } from "node:fs";
import Module, { createRequire, register } from "node:module";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { types } from "node:util";
import vm from "node:vm";
import { MessageChannel, receiveMessageOnPort } from "node:worker_threads";
import { codeOf } from "../../support/errors.ts";
import { foldersUpFrom } from "../../support/paths.ts";
import { fromRoot, settings } from "./channel.ts";
import type { HookData } from "./resolve-hooks.ts";
import { isProjectFile } from "./trial-loop.ts";

interface Compilable extends NodeJS.Module {
  _compile(code: string, filename: string, format?: string): unknown;
}

const require = createRequire(import.meta.url);
const PARAMETERS = ["exports", "require", "module", "__filename", "__dirname"];
const TRANSPILER =
  /[\\/](ts-node|tsx|@babel[\\/]register|babel-register|esbuild-register|@swc(-node)?[\\/]register|sucrase|pirates)[\\/]/;
const COMPILED = "redproof.compiled";
/** Stands in for a module's source, so that Node supplies `require` and the rest as usual. */
const RUN_COMPILED = `return module[Symbol.for("${COMPILED}")].apply(this, arguments)`;

/** Loads test files with Node's own loaders, afresh in each trial. */
export class NodeModules {
  readonly #generation = new Int32Array(new SharedArrayBuffer(4));
  readonly #escapes = new MessageChannel();
  readonly #isEsModule = new Map<string, boolean>();
  readonly #hasTranspiler = Object.keys(require.cache).some((path) => TRANSPILER.test(path));

  constructor(redirects: HookData["redirects"] = {}) {
    const [root, original] = [settings.root, settings.original].map((dir) => pathToFileURL(`${dir}/`).href);
    const escapes = this.#escapes.port2;
    const data = { root, original, escapes, generation: this.#generation, redirects } as HookData;
    register("./resolve-hooks.js", import.meta.url, { data, transferList: [escapes] });
    if (!settings.isolate) rememberCompiledCode();
  }

  /** The ES modules that the next trial imports are new to Node. The trial loop itself evicts CommonJS. */
  forget(): void {
    Atomics.add(this.#generation, 0, 1);
  }

  /** The ES modules that were loaded from the checkout. */
  *escaped(): Iterable<string> {
    const next = (): { message: string } | undefined => receiveMessageOnPort(this.#escapes.port1);
    for (let news = next(); news; news = next()) yield fileURLToPath(news.message);
  }

  async load(path: string): Promise<unknown> {
    if (!this.#isEsModule.has(path)) this.#isEsModule.set(path, this.#looksLikeEsModule(path));
    if (!this.#isEsModule.get(path)) {
      try {
        return require(path);
      } catch (error) {
        if (!/^ERR_REQUIRE_(ESM|ASYNC_MODULE)$/.test(codeOf(error) ?? "")) throw error;
      }
    }
    return import(pathToFileURL(path).href);
  }

  #looksLikeEsModule(path: string): boolean {
    if (/\.[cm][jt]s$/.test(path)) return /\.m[jt]s$/.test(path);
    const manifest = foldersUpFrom(path)
      .map((dir) => join(dir, "package.json"))
      .find(existsSync);
    if (manifest && /"type":\s*"module"/.test(readFileSync(manifest, "utf8"))) return true;
    return !this.#hasTranspiler && /^\uFEFF?(import|export)\s/m.test(readFileSync(path, "utf8"));
  }

  isolatedBecause(): string | undefined {
    const stuck = Object.entries(require.cache).find(
      ([path, module]) => isProjectFile(path) && types.isModuleNamespaceObject(module?.exports),
    );
    return stuck && `${fromRoot(stuck[0])} is an ES module that is loaded with require(), which Node does only once`;
  }
}

/** A project's CommonJS module is transpiled and compiled on its first load, and only run on later ones. */
function rememberCompiledCode(): void {
  const compiled = new Map<string, unknown>();
  const prototype = Module.prototype as unknown as Compilable;
  const compile = prototype._compile;
  const run = (module: Compilable, filename: string): unknown => {
    Object.defineProperty(module, Symbol.for(COMPILED), { value: compiled.get(filename) });
    return compile.call(module, RUN_COMPILED, filename);
  };

  prototype._compile = function (code, filename, format) {
    // Only Node's own compilation can serve a dynamic import, or strip types.
    if (
      !isProjectFile(filename) ||
      this.filename !== filename ||
      /\bimport\s*\(/.test(code) ||
      (format && format !== "commonjs")
    )
      return compile.call(this, code, filename, format);
    try {
      compiled.set(filename, vm.compileFunction(code.replace(/^\uFEFF?(#!.*)?/, ""), PARAMETERS, { filename }));
    } catch {
      return compile.call(this, code, filename, format);
    }
    return run(this, filename);
  };
  for (const [extension, load] of Object.entries(require.extensions)) {
    const descriptor = { enumerable: true, configurable: true, writable: true };
    const value = (module: Compilable, filename: string): unknown =>
      compiled.has(filename) && !Object.hasOwn(module, "_compile") && require.extensions[extension] === value
        ? run(module, filename)
        : load?.(module, filename);
    Object.defineProperty(require.extensions, extension, { ...descriptor, value });
  }
}
