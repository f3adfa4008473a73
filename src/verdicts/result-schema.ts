import * as v from "valibot";
import { FUNCTION_VERDICTS, MUTANT_VERDICTS, TEST_VERDICTS } from "./result.ts";

/** The one result that every command gives and every format is drawn from. Paths start at the repository root. */

const line = v.pipe(v.number(), v.integer());
const place = { file: v.string(), line };
const span = { column: line, endLine: line, endColumn: line };
const TestRef = v.object({ file: v.string(), name: v.string() });
export const DiffSchema = v.object({ before: v.array(v.string()), after: v.array(v.string()) });

export const TestRowSchema = v.object({
  ...place,
  id: v.string(),
  name: v.string(),
  /** `missing`: it needs something that the base does not have. */
  base: v.picklist(["pass", "fail", "missing", "skip", "not-run"]),
  head: v.picklist(["pass", "fail", "skip"]),
  age: v.picklist(["new", "edited", "unchanged"]),
  verdict: v.picklist(TEST_VERDICTS),
  reason: v.string(),
});

const evidence = {
  by: v.optional(TestRef),
  error: v.optional(v.string()),
  /** Why it is `ignored`, if that is for safety. */
  reason: v.optional(v.string()),
  /** How many tests ran it, where none failed. */
  reachedBy: v.optional(line),
};

export const FunctionRowSchema = v.object({
  ...place,
  id: v.string(),
  name: v.string(),
  endLine: line,
  verdict: v.picklist(FUNCTION_VERDICTS),
  ...evidence,
  proposal: v.optional(v.object({ file: v.string(), code: v.string() })),
});

export const MutantRowSchema = v.object({
  ...place,
  ...span,
  id: v.string(),
  operator: v.string(),
  replacement: v.string(),
  function: v.optional(v.string()),
  verdict: v.picklist(MUTANT_VERDICTS),
  /** Of a survivor, where it is known: no test meets the difference that it makes, or none checks it. */
  lacks: v.optional(v.picklist(["input", "assertion"])),
  ...evidence,
});

export const FindingSchema = v.object({
  ...place,
  rule: v.string(),
  /** The test or function that it is about. */
  subject: v.optional(v.string()),
  message: v.string(),
  advice: v.optional(v.string()),
  diff: v.optional(DiffSchema),
  /** For `redproof show`, and for the baseline. */
  id: v.optional(v.string()),
  blocking: v.boolean(),
  /** Why it does not block, where it otherwise would. */
  waived: v.optional(v.string()),
});

export const GateSchema = v.object({
  name: v.picklist(["green", "red-before-green", "diff-audit", "mutation"]),
  status: v.picklist(["pass", "block", "overridden", "unavailable"]),
  detail: v.optional(v.string()),
});

export const ResultSchema = v.object({
  schema: v.literal(1),
  command: v.string(),
  ok: v.boolean(),
  seconds: v.number(),
  base: v.optional(v.string()),
  tests: v.optional(v.array(TestRowSchema)),
  functions: v.optional(v.array(FunctionRowSchema)),
  mutants: v.optional(v.array(MutantRowSchema)),
  gates: v.optional(v.array(GateSchema)),
  findings: v.array(FindingSchema),
  /** Remarks on the run that belong to no line. */
  notes: v.array(v.string()),
  /** The text of each file that has a function or a mutant. */
  sources: v.optional(v.record(v.string(), v.string())),
  /** From `show`: the tests of the finding, and what they printed. */
  output: v.optional(v.string()),
  minScore: v.optional(v.number()),
  /** `of` is the same for all the shards of one run. */
  shard: v.optional(v.object({ index: line, count: line, of: v.string() })),
  proposals: v.optional(v.object({ shown: line, dropped: v.record(v.string(), line) })),
  error: v.optional(v.object({ message: v.string(), remedy: v.optional(v.string()) })),
});
