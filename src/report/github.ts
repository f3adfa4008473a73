import type { Finding, Result } from "../verdicts/result.ts";
import { visible, visibleLines } from "./safe-text.ts";
import { bodyOf, isKnownDebt } from "./summary.ts";
import { type TerminalOptions, terminal } from "./terminal.ts";

/** GitHub shows ten annotations of each level for a step, and drops the rest. */
const MAX_OF_A_LEVEL = 10;

const data = (text: string): string =>
  visibleLines(text).join("\n").replaceAll("%", "%25").replaceAll("\n", "%0A").replaceAll("##[", "##\u200b[");
const property = (text: string): string => data(visible(text)).replaceAll(":", "%3A").replaceAll(",", "%2C");

function annotation(finding: Finding): string {
  const { blocking, file, line, rule, subject } = finding;
  const place = file ? [`file=${property(file)}`, `line=${Math.max(1, line)}`] : [];
  const title = property(`redproof ${rule}${subject ? `: ${subject}` : ""}`.slice(0, 250));
  return `::${blocking ? "error" : "notice"} ${[...place, `title=${title}`].join(",")}::${data(bodyOf(finding).slice(0, 4000))}`;
}

/** Workflow commands that annotate the lines concerned, and then the usual text for the log. */
export function github(result: Result, options: TerminalOptions): string {
  const ofLevel = (isBlocking: boolean): Finding[] =>
    result.findings.filter((each) => each.blocking === isBlocking && !isKnownDebt(each)).slice(0, MAX_OF_A_LEVEL);
  const error = result.error
    ? [`::error title=redproof::${data(`${result.error.message}\n${result.error.remedy ?? ""}`.trim())}`]
    : [];
  return [...error, ...[...ofLevel(true), ...ofLevel(false)].map(annotation), terminal(result, options)].join("\n");
}
