import type { TestEvent } from "node:test/reporters";
import { logObservations, observation } from "../inside/observe.ts";

/** Prints nothing. Under `redproof run` it logs each outcome. */
export default async function* reporter(events: AsyncIterable<TestEvent>): AsyncGenerator<string> {
  const titles: string[] = [];
  let causes: unknown[] = [];
  for await (const event of events) {
    if (event.type === "test:start") titles.splice(event.data.nesting, Infinity, event.data.name);
    if (event.type !== "test:pass" && event.type !== "test:fail") continue;
    const { file = "", name, nesting, details, skip, todo } = event.data;
    const error =
      event.type === "test:fail" ? (event.data.details.error as Error & { failureType?: string }) : undefined;
    // A test fails for the reasons that its subtests do.
    const errors = !error ? [] : error.failureType === "subtestsFailed" ? causes : [error.cause ?? error];
    causes = nesting > 0 ? [...(error?.failureType === "subtestsFailed" ? [] : causes), ...errors] : [];
    const title =
      details.type === "suite" || (nesting === 0 && file.endsWith(name))
        ? undefined
        : [...titles.slice(0, nesting), name].join(" > ");
    if (title || error) logObservations([observation(file, title, skip || todo ? "skip" : errors)]);
  }
  yield "";
}
