const NAMED: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "  " };

/** Text from a repository, with control characters and direction overrides spelled out, on one line. */
export function visible(text: string): string {
  return text.replace(
    /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu,
    (char) => NAMED[char] ?? `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** Its lines, each made safe. */
export function visibleLines(text: string): string[] {
  return text.split(/\r?\n/).map(visible);
}
