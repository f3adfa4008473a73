// Node never lets go of an ES module, so each trial imports the project's under new URLs. This may run on a thread of its own.
import type { InitializeHook, ResolveFnOutput, ResolveHookContext } from "node:module";
import type { MessagePort } from "node:worker_threads";

export interface HookData {
  /** The snapshot's root as a URL. */
  readonly root: string;
  /** The checkout's root as a URL, and where to tell of each module that is loaded from there. */
  readonly original: string;
  readonly escapes: MessagePort;
  /** Counts the trials. */
  readonly generation: Int32Array;
  /** Specifiers that are to load something else. */
  readonly redirects: Readonly<Record<string, string>>;
}

let data: HookData;

export const initialize: InitializeHook<HookData> = (given) => {
  data = given;
};

function renewed(resolved: ResolveFnOutput): ResolveFnOutput {
  const { url } = resolved;
  if (url.startsWith(data.original) && !url.includes("/node_modules/")) data.escapes.postMessage(url);
  const generation = Atomics.load(data.generation, 0);
  const isOwn = url.startsWith(data.root) && !url.includes("/node_modules/", data.root.length - 1);
  if (generation === 0 || !isOwn || /[?&]redproof=/.test(url)) return resolved;
  const renewedUrl = new URL(url);
  renewedUrl.search += `${renewedUrl.search ? "&" : ""}redproof=${generation}`;
  return { ...resolved, url: renewedUrl.href };
}

type Next = (specifier: string, context: ResolveHookContext) => ResolveFnOutput | Promise<ResolveFnOutput>;

export async function resolve(specifier: string, context: ResolveHookContext, next: Next): Promise<ResolveFnOutput> {
  const redirect = Object.hasOwn(data.redirects, specifier) ? data.redirects[specifier] : undefined;
  return redirect ? { url: redirect, shortCircuit: true } : renewed(await next(specifier, context));
}
