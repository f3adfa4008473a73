import { type Command, Option } from "commander";
import { examples, withFolderFlag, withOutputFlags } from "./flags.ts";
import { respond } from "./respond.ts";

const commands = () => import("../commands/install.ts");

export function addInstall(program: Command): void {
  const install = program
    .command("install")
    .summary("wire the git hooks in")
    .description("Set up the pre-commit, pre-merge-commit and pre-push hooks, and write .redproof/PRIMER.md.")
    .addOption(
      new Option("--ci [system]", "write a CI workflow instead")
        .choices(["github", "github-sharded", "gitlab"])
        .preset("github"),
    );
  withOutputFlags(withFolderFlag(install))
    .addHelpText("after", examples(["install", "the hooks"], ["install --ci gitlab", "a job for merge requests"]))
    .action((flags) => respond("install", flags, async (common) => (await commands()).install(flags.ci, common)));

  withOutputFlags(withFolderFlag(program.command("uninstall").description("take the git hooks out"))).action((flags) =>
    respond("uninstall", flags, async (common) => (await commands()).uninstall(common)),
  );
}
