import { Ledger } from "../../gates/ledger.ts";
import { errorReport } from "../../support/errors.ts";
import { overridden } from "../../verdicts/gates.ts";
import type { Answer, Gate } from "../../verdicts/result.ts";
import { type CommonOptions, openRepository } from "../session.ts";

const PRIMER_NOTE = ".redproof/PRIMER.md explains how to pass these gates honestly.";

/** A gate that cannot run is neither a pass nor a block. */
export async function unlessUnavailable(names: readonly Gate["name"][], work: () => Promise<Answer>): Promise<Answer> {
  try {
    return await work();
  } catch (cause) {
    const { message, remedy } = errorReport(cause);
    return {
      findings: [],
      gates: names.map((name) => ({ name, status: "unavailable" })),
      error: { message: `GATE_UNAVAILABLE: ${message}`, remedy },
    };
  }
}

/** Lets a blocked commit or push go ahead if the author has given a reason, which the ledger keeps. */
export function withOverride(answer: Answer, options: CommonOptions): Answer {
  const reason = [process.env.REDPROOF_OVERRIDE, process.env.GOVERNOR_OVERRIDE]
    .find((words) => words && /[\p{L}\p{N}]/u.test(words))
    ?.trim();
  const stopped = answer.gates?.filter(({ status }) => status !== "pass") ?? [];
  if (stopped.length === 0) return answer;
  if (!reason) return { ...answer, notes: [...(answer.notes ?? []), PRIMER_NOTE] };
  const ledger = new Ledger(openRepository(options));
  for (const { name } of stopped) ledger.append({ type: "override", gate: name, reason: reason.slice(0, 1000) });
  return overridden(answer, reason);
}
