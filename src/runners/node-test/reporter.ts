import { basename } from "node:path";
import type { TestEvent } from "node:test/reporters";
import { logObservations, observation, wantedFiles } from "../inside/observe.ts";
import type { Observation } from "../protocol.ts";

/** Prints nothing. In a run that is made the plain way, it logs each outcome. */
export default async function* reporter(events: AsyncIterable<TestEvent>): AsyncGenerator<string> {
  const wanted = wantedFiles();
  const onlyFile = wanted?.length === 1 ? wanted[0] : undefined;
  const titles: string[] = [];
  const printed = new Map<string, string>();
  let causes: unknown[] = [];
  /** A test ends after its subtests, so only then is it known whether they were in a test or in a suite. */
  let pending: (Observation & { readonly nesting: number })[] = [];
  for await (const event of events) {
    if (event.type === "test:start") titles.splice(event.data.nesting, Infinity, event.data.name);
    if (event.type === "test:stderr" && /^\w*Error\b/.test(event.data.message))
      printed.set(basename(event.data.file), event.data.message);
    if (event.type !== "test:pass" && event.type !== "test:fail") continue;
    const { name, nesting, details, skip, todo } = event.data;
    // A test's own `file` is where it is written, which may be a helper.
    const file = event.data.entryFile ?? onlyFile ?? event.data.file ?? "";
    const error =
      event.type === "test:fail" ? (event.data.details.error as Error & { failureType?: string }) : undefined;
    // A test fails for the reasons that its subtests do.
    const isForSubtests = error?.failureType === "subtestsFailed";
    const errors = !error ? [] : isForSubtests ? causes : [error.cause ?? error];
    causes = nesting > 0 ? [...(isForSubtests ? [] : causes), ...errors] : [];

    if (details.type === "suite") {
      if (error && !isForSubtests) pending.push({ ...observation(file, undefined, errors), nesting });
    } else if (nesting === 0 && basename(file) === basename(name)) {
      // The file itself is reported if it fails outside its tests, or is a script with none.
      const seen = error
        ? observation(file, undefined, [printed.get(basename(file)) ?? error])
        : observation(file, basename(file), []);
      pending.push({ ...seen, nesting });
    } else {
      const title = [...titles.slice(0, nesting), name].join(" > ");
      pending = pending.map((each) =>
        each.nesting > nesting && each.name?.startsWith(`${title} > `) ? { ...each, isPart: true } : each,
      );
      pending.push({ ...observation(file, title, skip || todo ? "skip" : errors), nesting });
    }
    if (nesting === 0) logObservations(pending.splice(0));
  }
  yield "";
}
