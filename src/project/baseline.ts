import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as v from "valibot";
import { messageOf, UserError } from "../support/errors.ts";

export const BASELINE_PATH = ".redproof/baseline.json";

const Debts = v.optional(
  v.array(v.object({ id: v.string(), rule: v.string(), file: v.string(), subject: v.optional(v.string()) })),
  [],
);
const BaselineSchema = v.strictObject({ version: v.literal(1), audit: Debts, mutate: Debts });

export type Baseline = v.InferOutput<typeof BaselineSchema>;

export function parseBaseline(json: string | undefined): Baseline {
  try {
    return v.parse(BaselineSchema, JSON.parse(json ?? '{ "version": 1 }'));
  } catch (cause) {
    throw new UserError(`Cannot read ${BASELINE_PATH}: ${messageOf(cause)}.`, {
      remedy: "Restore it from git, or delete it and run again with --update-baseline.",
      cause,
    });
  }
}

/** One finding a line, in order, so that changes to it review and merge well. */
export function updateBaseline(root: string, update: (baseline: Baseline) => Baseline): void {
  const path = join(root, BASELINE_PATH);
  const { audit, mutate } = update(
    parseBaseline(existsSync(path) ? new TextDecoder().decode(readFileSync(path)) : undefined),
  );
  const list = (debts: Baseline["audit"]): string => {
    const rows = debts.map(({ file, subject, rule, id }) => `\n    ${JSON.stringify({ file, subject, rule, id })}`);
    return rows.length > 0 ? `[${rows.sort().join(",")}\n  ]` : "[]";
  };
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(
    `${path}.${process.pid}`,
    `{\n  "version": 1,\n  "audit": ${list(audit)},\n  "mutate": ${list(mutate)}\n}\n`,
  );
  renameSync(`${path}.${process.pid}`, path);
}
