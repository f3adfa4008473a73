// Preloaded under `redproof run`: notes for each test whether it failed an assertion. See report.ts.
import { appendFileSync } from "node:fs";
import { LOG_VARIABLE } from "../protocol.ts";
import { real, wrapMatchers } from "./real.ts";

let hasMatcherThrown = false;

wrapMatchers(
  (matcher) =>
    function (...args) {
      try {
        return matcher.apply(this, args);
      } catch (error) {
        hasMatcherThrown = true;
        throw error;
      }
    },
);

real.afterEach(() => {
  appendFileSync(process.env[LOG_VARIABLE] as string, hasMatcherThrown ? "1" : "0");
  hasMatcherThrown = false;
});
