import type { AuditOptions } from "./commands/audit.ts";
import type { CheckOptions } from "./commands/check/index.ts";
import type { MutateOptions } from "./commands/mutate.ts";
import { errorReport } from "./support/errors.ts";
import { type Answer, conclude, type Result } from "./verdicts/result.ts";

export type { Config } from "./project/config.ts";
export type { Finding, FunctionRow, MutantRow, TestRow } from "./verdicts/result.ts";
export type { AuditOptions, CheckOptions, MutateOptions, Result };

/** Never rejects: a run that has no answer gives a result with `error`, as `--json` does. */
async function resultOf(command: string, work: () => Promise<Answer>): Promise<Result> {
  const start = performance.now();
  const answer = await work().catch((error): Answer => ({ findings: [], error: errorReport(error) }));
  return conclude(command, answer, (performance.now() - start) / 1000);
}

/** Do this change's tests depend on this change, and did it weaken the old ones? */
export function check(options: CheckOptions = {}): Promise<Result> {
  return resultOf("check", async () => (await import("./commands/check/index.ts")).check(options));
}

/** Which functions could stop working with no test noticing? */
export function audit(options: AuditOptions = {}): Promise<Result> {
  return resultOf("audit", async () => (await import("./commands/audit.ts")).audit(options));
}

/** Which small faults go unnoticed? */
export function mutate(options: MutateOptions = {}): Promise<Result> {
  return resultOf("mutate", async () => (await import("./commands/mutate.ts")).mutate(options));
}
