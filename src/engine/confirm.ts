// A failure speaks for a fault only if the fault causes it: the test passes without it, and fails with it every time.

/** Runs these tests, and gives those that fail. */
type Run<Test> = (tests: readonly Test[]) => Promise<readonly Test[]>;

export interface Confirmation<Test> {
  readonly withFault: Run<Test>;
  /** Left out where the caller has a control of its own. */
  readonly withoutFault?: Run<Test>;
  /** How often a failure has to come again. */
  readonly repeats: number;
}

export interface Confirmed<Test> {
  readonly confirmed: Test[];
  /** They fail without the fault too. */
  readonly failAnyway: Test[];
  /** They passed with the fault, when it was tried again. */
  readonly unsteady: Test[];
}

const [QUICK_TRIAL_MS, SLOW_TRIAL_MS] = [150, 2000];

/** Five failures in a row are chance once in 3,000 times for a test that fails one time in five. Slow tests get fewer. */
export function repeatsFor(trialMs: number): number {
  return trialMs < QUICK_TRIAL_MS ? 4 : trialMs < SLOW_TRIAL_MS ? 2 : 1;
}

/** Sorts the tests that have just failed with a fault. */
export async function confirmFailures<Test>(
  failed: readonly Test[],
  { withFault, withoutFault, repeats }: Confirmation<Test>,
): Promise<Confirmed<Test>> {
  const failAnyway = withoutFault && failed.length > 0 ? [...(await withoutFault(failed))] : [];
  let confirmed = failed.filter((test) => !failAnyway.includes(test));
  for (let round = 0; round < repeats && confirmed.length > 0; round++) confirmed = [...(await withFault(confirmed))];
  const unsteady = failed.filter((test) => !failAnyway.includes(test) && !confirmed.includes(test));
  return { confirmed, failAnyway, unsteady };
}
