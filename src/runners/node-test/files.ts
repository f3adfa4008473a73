import { posix } from "node:path";
import picomatch from "picomatch";
import { filesUnder } from "../inside/find-files.ts";

const DEFAULT_NAMES = /(^|\/)(test(-[^/]+)?|[^/]+[._-]test)\.\w+$|(^|\/)test\//;

/** The files that `node --test` is given once a shell, or Node itself, has expanded its patterns. */
export function expandPatterns(dir: string, patterns: readonly string[]): string[] {
  if (patterns.length === 0) return [];
  const matches = picomatch(
    patterns.flatMap((pattern) => [posix.normalize(pattern), posix.join(pattern, "**/*.{js,cjs,mjs}")]),
  );
  return filesUnder(dir).filter((file) => matches(file));
}

/** The files that `node --test` runs. */
export function testFiles(dir: string, patterns: readonly string[]): string[] {
  if (patterns.length > 0) return expandPatterns(dir, patterns);
  const extension =
    (process.features as { typescript?: unknown }).typescript || process.execArgv.includes("tsx")
      ? /(?<!\.d)\.[cm]?[jt]s$/
      : /\.[cm]?js$/;
  return filesUnder(dir).filter((file) => extension.test(file) && DEFAULT_NAMES.test(file));
}
