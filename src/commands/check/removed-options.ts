import type { Comparison } from "./comparison.ts";
import type { RanTest } from "./ran.ts";

/** A property that JavaScript reads without calling it, and a Python parameter that has a default. */
const READ = /\.([A-Za-z_]\w*)\b(?!\s*(?:\(|=[^=]))/g;
const DEFAULTED = /[(,]\s*([A-Za-z_]\w*)\s*(?::[^=,()\n]+)?=[^=]/g;

/** The options that the changed files took, and that no source mentions any more. */
export function removedOptions({ before, after, codePaths }: Comparison): string[] {
  const taken = codePaths.flatMap((path) => {
    const text = before.files.text(path) ?? "";
    const matches = path.endsWith(".py")
      ? String(text.match(/\bdef \w+\([\s\S]*?:$/gm)).matchAll(DEFAULTED)
      : text.matchAll(READ);
    return [...matches].map(([, name]) => name as string);
  });
  const left = new Set(taken);
  for (const path of after.sources()) for (const word of after.files.text(path)?.match(/\w+/g) ?? []) left.delete(word);
  return [...left];
}

/** Whether an old test passes one of these options, as `name: value` or `name=value`. */
export function passesAny(options: readonly string[], { file, written }: RanTest, { oldTests }: Comparison): boolean {
  const text = oldTests.get(file)?.file.text ?? "";
  return options.some((name) => written?.mentions.has(name) && new RegExp(`\\b${name}\\s*[:=]`).test(text));
}
