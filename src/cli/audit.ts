import type { Command } from "commander";
import { examples, repeatable, withCommonFlags, withScopeFlags } from "./flags.ts";
import { respond } from "./respond.ts";

export function addAudit(program: Command): void {
  const command = program
    .command("audit")
    .summary("which functions could stop working with no test noticing?")
    .description("Take away each function's body in turn, and run the tests that reach it.");
  withScopeFlags(command)
    .option("--only <name>", "one function, such as total or Cart.total", repeatable())
    .option(
      "--fail-on <verdict>",
      "also block on crashed or unreached",
      repeatable(["crashed", "unreached", "unguarded"]),
    )
    .option("--explain", "ask a language model for the missing tests, and verify them");
  withCommonFlags(command)
    .addHelpText(
      "after",
      examples(
        ["audit", "all the source"],
        ["audit src/cart.ts --verbose", "one file, with every verdict"],
        ["audit --since main", "the functions of this branch"],
      ),
    )
    .action((paths, flags) =>
      respond("audit", flags, async (common) =>
        (await import("../commands/audit.ts")).audit({ ...flags, ...common, paths }),
      ),
    );
}
