import type { Command } from "commander";
import { examples, withPlaceFlags } from "./flags.ts";
import { respond } from "./respond.ts";

export function addRun(program: Command): void {
  const command = program
    .command("run")
    .summary("run the tests, and record the outcome in the ledger")
    .description(
      "Run the project's tests as usual, and record reds and greens for the commit gate. Exits as the runner does.",
    )
    .argument("[runner-args...]", "after --, passed on to the runner");
  withPlaceFlags(command)
    .addHelpText("after", examples(["run", "the whole suite"], ["run -- test/cart.test.js", "one file"]))
    .action(async (args, flags) => {
      try {
        process.exitCode = await (await import("../commands/run.ts")).run(args, { ...flags, cwd: flags.C });
      } catch (error) {
        await respond("run", flags, () => Promise.reject(error));
      }
    });
}
