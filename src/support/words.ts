export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? "" : "s"}`;
}

/** "a, b and 3 more". */
export function someOf(names: readonly string[], shown = 3): string {
  const more = names.length > shown ? [`${names.length - shown} more`] : [];
  const parts = [...names.slice(0, shown), ...more];
  return parts.length > 1 ? `${parts.slice(0, -1).join(", ")} and ${parts.at(-1)}` : parts.join("");
}

export function firstLine(text: string): string {
  return text.trim().split("\n")[0]?.slice(0, 200) ?? "";
}
