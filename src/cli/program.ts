import { Command, CommanderError } from "commander";
import { UserError } from "../support/errors.ts";
import { version } from "../support/version.ts";
import { addAudit } from "./audit.ts";
import { addCheck } from "./check.ts";
import { addDoctor } from "./doctor.ts";
import { examples } from "./flags.ts";
import { addGate } from "./gate.ts";
import { addInstall } from "./install.ts";
import { addMerge } from "./merge.ts";
import { addMutate } from "./mutate.ts";
import { respond } from "./respond.ts";
import { addRun } from "./run.ts";
import { addShow } from "./show.ts";

const EXIT_CODES = "\n\nExit codes: 0 nothing blocks, 1 a finding blocks, 2 no answer.";

export function createProgram(): Command {
  const program = new Command("redproof")
    .description("Finds out whether your tests can fail, by trying.")
    .version(version(), "-v, --version")
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({ outputError() {} })
    .addHelpText(
      "after",
      examples(
        ["main", "check this branch against main"],
        ["audit src", "find functions that no test guards"],
        ["install", "check every commit and push"],
      ) + EXIT_CODES,
    );
  for (const add of [addCheck, addAudit, addMutate, addRun, addGate, addInstall, addMerge, addShow, addDoctor])
    add(program);
  return program;
}

/** `-C DIR` may come before the command, as it does with git. */
function withCommandFirst(args: readonly string[], program: Command): string[] {
  const [flag, dir, command = "", ...rest] = args;
  const known = program.commands.find((each) => each.name() === command);
  if (flag !== "-C" || !dir || !known) return [...args];
  const depth = known.commands.length > 0 ? 1 : 0;
  return [command, ...rest.slice(0, depth), flag, dir, ...rest.slice(depth)];
}

export async function runProgram(args: readonly string[]): Promise<void> {
  const program = createProgram();
  try {
    await program.parseAsync(withCommandFirst(args, program), { from: "user" });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    if (error.code === "commander.help" || error.exitCode === 0) process.exitCode = error.exitCode === 0 ? 0 : 2;
    else {
      const usage = new UserError(error.message.replace(/^error: /, ""), {
        remedy: "See redproof --help, or redproof COMMAND --help.",
      });
      await respond("usage", { json: args.includes("--json") }, () => Promise.reject(usage));
    }
  }
}
