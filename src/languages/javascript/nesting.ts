import { MAX_NESTING } from "../text.ts";

const TOKEN =
  /"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`[^`]*`|\/\/.*|\/\*[\s\S]*?\*\/|([([{])|([)\]}])|([;,]|\w\r?\n\s*\w)|([-+*/%&|^?.!<>=])/g;
/** Operators in a row; `===` counts for three. */
const MAX_CHAIN = 10 * MAX_NESTING;

/** The parser recurses on the native stack, so text that could overflow it must not reach it. */
export function isTooDeep(text: string): boolean {
  const chains = [0];
  for (const [, opens, closes, separates, joins] of text.matchAll(TOKEN)) {
    const top = chains.length - 1;
    if (opens) chains.push(0);
    else if (closes && top > 0) chains.pop();
    else if (separates || joins) chains[top] = joins ? (chains[top] as number) + 1 : 0;
    if (top > MAX_NESTING || (chains[top] ?? 0) > MAX_CHAIN) return true;
  }
  return false;
}
