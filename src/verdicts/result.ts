import * as v from "valibot";

/** The one result that every command gives and every format is drawn from. Paths start at the repository root. */

const line = v.pipe(v.number(), v.integer());
const place = { file: v.string(), line };
const span = { column: line, endLine: line, endColumn: line };
const TestRef = v.object({ file: v.string(), name: v.string() });
const Diff = v.object({ before: v.array(v.string()), after: v.array(v.string()) });

export const TEST_VERDICTS = [
  "skipped",
  "flaky",
  "broken",
  "good",
  "pre-existing",
  "guard",
  "unjudged",
  "vacuous",
] as const;
export const FUNCTION_VERDICTS = ["guarded", "crashed", "unguarded", "unreached"] as const;
export const MUTANT_VERDICTS = ["killed", "timeout", "survived", "unreached", "ignored"] as const;

const TestRow = v.object({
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
  /** How many tests ran it, where none failed. */
  reachedBy: v.optional(line),
};

const FunctionRow = v.object({
  ...place,
  id: v.string(),
  name: v.string(),
  endLine: line,
  verdict: v.picklist(FUNCTION_VERDICTS),
  ...evidence,
  proposal: v.optional(v.object({ file: v.string(), code: v.string() })),
});

const MutantRow = v.object({
  ...place,
  ...span,
  id: v.string(),
  operator: v.string(),
  replacement: v.string(),
  function: v.optional(v.string()),
  verdict: v.picklist(MUTANT_VERDICTS),
  ...evidence,
});

const Finding = v.object({
  ...place,
  rule: v.string(),
  /** The test or function that it is about. */
  subject: v.optional(v.string()),
  message: v.string(),
  advice: v.optional(v.string()),
  diff: v.optional(Diff),
  /** For `redproof show`, and for the baseline. */
  id: v.optional(v.string()),
  blocking: v.boolean(),
  /** Why it does not block, where it otherwise would. */
  waived: v.optional(v.string()),
});

const Gate = v.object({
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
  tests: v.optional(v.array(TestRow)),
  functions: v.optional(v.array(FunctionRow)),
  mutants: v.optional(v.array(MutantRow)),
  gates: v.optional(v.array(Gate)),
  findings: v.array(Finding),
  /** Remarks on the run that belong to no line. */
  notes: v.array(v.string()),
  /** The text of each file that has a function or a mutant. */
  sources: v.optional(v.record(v.string(), v.string())),
  minScore: v.optional(v.number()),
  /** `of` is the same for all the shards of one run. */
  shard: v.optional(v.object({ index: line, count: line, of: v.string() })),
  proposals: v.optional(v.object({ shown: line, dropped: v.record(v.string(), line) })),
  error: v.optional(v.object({ message: v.string(), remedy: v.optional(v.string()) })),
});

export type Result = v.InferOutput<typeof ResultSchema>;
export type TestRow = v.InferOutput<typeof TestRow>;
export type FunctionRow = v.InferOutput<typeof FunctionRow>;
export type MutantRow = v.InferOutput<typeof MutantRow>;
export type Finding = v.InferOutput<typeof Finding>;
export type Gate = v.InferOutput<typeof Gate>;
export type Diff = v.InferOutput<typeof Diff>;

/** What a command works out; the rest follows from it. */
export type Answer = Omit<Result, "schema" | "command" | "ok" | "seconds" | "notes"> & { notes?: string[] };

export function byPlace(a: { file: string; line: number }, b: { file: string; line: number }): number {
  return a.file < b.file ? -1 : a.file > b.file ? 1 : a.line - b.line;
}

export function conclude(command: string, answer: Answer, seconds: number): Result {
  const ok = !answer.error && !answer.findings.some(({ blocking }) => blocking);
  const findings = answer.findings.toSorted((a, b) => Number(b.blocking) - Number(a.blocking) || byPlace(a, b));
  return {
    schema: 1,
    command,
    ok,
    ...answer,
    findings,
    notes: answer.notes ?? [],
    seconds: Math.round(seconds * 100) / 100,
  };
}
