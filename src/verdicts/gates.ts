import { groupBy } from "../support/collections.ts";
import type { Answer, Finding, Gate } from "./result.ts";
import { waive } from "./waivers.ts";

const DIFF_AUDIT_RULE = /focused|skipped|dropped|weakened/;

/** The two gates that `check` decides. */
export function gatesOfCheck(findings: readonly Finding[]): Gate[] {
  const blocking = findings.filter((finding) => finding.blocking);
  const statusOf = (isDiffAudit: boolean): Gate["status"] =>
    blocking.some(({ rule }) => DIFF_AUDIT_RULE.test(rule) === isDiffAudit) ? "block" : "pass";
  return [
    { name: "red-before-green", status: statusOf(false) },
    { name: "diff-audit", status: statusOf(true) },
  ];
}

/** Several gates' answers as one. A test that `check` finds broken is not reported a second time as failing. */
export function joinAnswers(answers: readonly Answer[]): Answer {
  const all = answers.flatMap(({ findings }) => findings);
  const isTwin = (a: Finding, b: Finding): boolean =>
    a.rule === "broken" && b.rule === "failing-test" && a.file === b.file && a.subject === b.subject;
  const findings = all
    .filter((finding) => !all.some((other) => isTwin(other, finding)))
    .map((finding) =>
      all.some((other) => other.blocking && isTwin(finding, other)) ? { ...finding, blocking: true } : finding,
    );
  const gates = [
    ...groupBy(
      answers.flatMap((answer) => answer.gates ?? []),
      ({ name }) => name,
    ).values(),
  ].map((same) => same.find(({ status }) => status !== "pass") ?? (same[0] as Gate));
  const mutants = answers.some((answer) => answer.mutants)
    ? answers.flatMap((answer) => answer.mutants ?? [])
    : undefined;
  const sources = mutants && Object.assign({}, ...answers.map((answer) => answer.sources));
  const error = answers.find((answer) => answer.error)?.error;
  return {
    ...Object.assign({}, ...answers),
    mutants,
    sources,
    gates,
    findings,
    error,
    notes: [...new Set(answers.flatMap(({ notes = [] }) => notes))],
  };
}

export function overridden({ error, ...answer }: Answer, reason: string): Answer {
  return {
    ...answer,
    gates: answer.gates?.map((gate) =>
      gate.status === "pass" ? gate : { name: gate.name, status: "overridden", detail: reason },
    ),
    findings: answer.findings.map((finding) => waive(finding, `overridden: ${reason}`)),
    notes: [...(answer.notes ?? []), ...(error ? [error.message] : [])],
  };
}
