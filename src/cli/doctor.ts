import type { Command } from "commander";
import { withCommonFlags } from "./flags.ts";
import { respond } from "./respond.ts";

export function addDoctor(program: Command): void {
  withCommonFlags(program.command("doctor").description("show what was detected, and what is amiss")).action((flags) =>
    respond("doctor", flags, async (common) => (await import("../commands/doctor.ts")).doctor({ ...flags, ...common })),
  );
}
