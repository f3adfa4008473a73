// Loaded by Mocha under `redproof run`: logs each outcome, beside whichever reporter the project uses.
import { logObservations, observation } from "../inside/observe.ts";
import { Mocha, nameOf, type Runnable } from "./api.ts";

const { run } = Mocha.prototype;

function log(test: Runnable, result: readonly unknown[] | "skip"): void {
  logObservations([observation(test.file ?? "", test.type === "test" ? nameOf(test) : undefined, result)]);
}

Mocha.prototype.run = function (done) {
  return run
    .call(this, done)
    .on("pass", (test) => log(test, []))
    .on("pending", (test) => log(test, "skip"))
    .on("fail", (test, error) => log(test, [error]));
};
