import { commentMarkOf } from "../languages/index.ts";
import type { Waiver } from "../languages/language.ts";
import type { Finding } from "./result.ts";
import { finding } from "./rules.ts";

/** Some projects put an emoji before the type, as a character or by its name. */
const REFACTOR_TYPE =
  /^((\p{RGI_Emoji}|\p{Extended_Pictographic}\uFE0F?) ?|:\w+: ?)?(refactor|perf|style|chore|build)(\([^\)]*\))?!?:/iv;

export function waiverAdvice(file: string): string {
  return `or explain with ${commentMarkOf(file)} redproof-ignore: <reason>`;
}

export function waive(found: Finding, reason: string | undefined): Finding {
  return reason && found.blocking ? { ...found, blocking: false, waived: reason } : found;
}

/**
 * Turns the findings under a waiver into notices, and adds one for each waiver that waives nothing. `isExamined` tells
 * whether this run looked at what a waiver covers.
 */
export function applyWaivers(
  findings: readonly Finding[],
  waivers: ReadonlyMap<string, readonly Waiver[]>,
  isExamined?: (file: string, waiver: Waiver) => boolean,
): Finding[] {
  const used = new Set<Waiver | undefined>();
  const waived = findings.map((found) => {
    const covers = ({ reason, firstLine, lastLine }: Waiver): boolean =>
      reason !== "" && firstLine <= found.line && found.line <= lastLine;
    const waiver = found.blocking ? waivers.get(found.file)?.findLast(covers) : undefined;
    used.add(waiver);
    return waive(found, waiver?.reason);
  });
  const idle = [...waivers].flatMap(([file, all]) =>
    all
      .filter((waiver) => !used.has(waiver) && isExamined?.(file, waiver))
      .map(({ line, reason }) => {
        const message = reason
          ? "This waiver waives nothing here."
          : "This waiver gives no reason, so it waives nothing.";
        return finding("unused-waiver", { file, line, message });
      }),
  );
  return [...waived, ...idle];
}

/** The reason that a `Redproof-Ignore:` trailer gives. */
export function trailerIn(messages: readonly string[]): string | undefined {
  return messages.map((message) => /^Redproof-Ignore:[ \t]*(\S.*)/im.exec(message)?.[1]).find(Boolean);
}

/** The line that `git revert` writes. */
export function revertLineIn(message: string): string | undefined {
  return /^This reverts commit .*/m.exec(message)?.[0];
}

export function declaresRefactor(messages: readonly string[]): boolean {
  return messages.length > 0 && messages.every((message) => REFACTOR_TYPE.test(message));
}
