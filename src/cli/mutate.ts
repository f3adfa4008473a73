import type { Command } from "commander";
import { examples, numberBetween, repeatable, withCommonFlags, withScopeFlags } from "./flags.ts";
import { respond } from "./respond.ts";

export function addMutate(program: Command): void {
  const command = program
    .command("mutate")
    .summary("which small faults go unnoticed?")
    .description("Put small faults into the source, one at a time, and run the tests that reach each.");
  withScopeFlags(command)
    .option("--mutant <id>", "one mutant", repeatable())
    .option("--min-score <percent>", "block only if fewer mutants than this are killed", numberBetween(0, 100));
  withCommonFlags(command)
    .addHelpText(
      "after",
      examples(
        ["mutate --since main", "the lines of this branch"],
        ["mutate src --min-score 80", "a folder, with a threshold"],
        ["mutate --format html --output r.html", "a report to browse"],
      ),
    )
    .action((paths, flags) =>
      respond("mutate", flags, async (common) =>
        (await import("../commands/mutate.ts")).mutate({ ...flags, ...common, paths }),
      ),
    );
}
