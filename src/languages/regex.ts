const TOKEN =
  /\\[pP]\{[^}]*\}|\\[\s\S]|\[\^?(?:\\[\s\S]|[^\]\\])*\]|\(\?<?[=!]|\(\?|(?:[*+?]|\{\d+(?:,\d*)?\})\??|[\s\S]/g;

function mutateToken(token: string): string | undefined {
  if (token === "^" || token === "$" || /^(?:[*+?]|\{\d)/.test(token)) return "";
  if (/^\\[dswp]/.test(token)) return `\\${token.charAt(1).toUpperCase()}${token.slice(2)}`;
  if (/^\\[DSWP]/.test(token)) return `\\${token.charAt(1).toLowerCase()}${token.slice(2)}`;
  if (token.startsWith("[^")) return token.length > 3 ? `[${token.slice(2)}` : undefined;
  if (token.startsWith("[")) return token.length > 2 ? `[^${token.slice(1)}` : undefined;
  if (/^\(\?<?[=!]$/.test(token)) return token.slice(0, -1) + (token.endsWith("=") ? "!" : "=");
  return undefined;
}

/** The pattern with one anchor or quantifier dropped, or one class or lookaround negated, in every way. */
export function mutateRegex(pattern: string): string[] {
  const mutants = [...pattern.matchAll(TOKEN)].flatMap(({ 0: token, index }) => {
    const mutated = mutateToken(token);
    return mutated === undefined ? [] : [pattern.slice(0, index) + mutated + pattern.slice(index + token.length)];
  });
  return [...new Set(mutants)].filter((mutant) => mutant !== "");
}
