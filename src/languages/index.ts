import { once } from "../support/collections.ts";
import type { Language } from "./language.ts";

export type LanguageName = Language["name"];

const EXTENSIONS: Record<LanguageName, RegExp> = {
  javascript: /(?<!\.d)\.[cm]?[jt]s$|\.[jt]sx$|\.vue$|\.svelte$/,
  python: /\.py$/,
};

// Parsers take a while to load, and most runs need one at most.
const LOADERS: Record<LanguageName, () => Promise<Language>> = {
  javascript: once(async () => (await import("./javascript/index.ts")).javascript),
  python: once(async () => (await import("./python/index.ts")).python),
};

export function languageNameOf(path: string): LanguageName | undefined {
  return EXTENSIONS.javascript.test(path) ? "javascript" : EXTENSIONS.python.test(path) ? "python" : undefined;
}

export function languageOf(path: string): Promise<Language> {
  const name = languageNameOf(path);
  if (!name) throw new Error(`${path} is not code`);
  return LOADERS[name]();
}

export function commentMarkOf(path: string): string {
  return languageNameOf(path) === "python" ? "#" : "//";
}
