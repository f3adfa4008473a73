import { resolve } from "node:path";
import type { Command } from "commander";
import { examples, withFolderFlag, withOutputFlags } from "./flags.ts";
import { respond } from "./respond.ts";

export function addMerge(program: Command): void {
  const command = program
    .command("merge")
    .description("join the JSON results of shards into one report")
    .argument("<files...>", "one result for each shard");
  withOutputFlags(withFolderFlag(command))
    .addHelpText(
      "after",
      examples(
        ["mutate --shard 1/2 --json --output 1.json", "on one machine"],
        ["mutate --shard 2/2 --json --output 2.json", "on another"],
        ["merge 1.json 2.json", "the whole report"],
      ),
    )
    .action((files: string[], flags) =>
      respond("merge", flags, async () =>
        (await import("../commands/merge.ts")).merge(files.map((file) => resolve(flags.C ?? ".", file))),
      ),
    );
}
