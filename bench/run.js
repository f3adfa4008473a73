// npm run bench -- [mutate] [check] [audit] [hook] [scale] [since] [exact] [--projects a,b] [--tools a,b]
import os from "node:os";
import { parseArgs } from "node:util";
import { benchAudit, benchCheck, benchHook, benchScale } from "./commands.js";
import { benchExact } from "./exact.js";
import { benchMutate } from "./mutate.js";
import { benchSince } from "./since.js";

const PARTS = {
  mutate: benchMutate,
  check: benchCheck,
  audit: benchAudit,
  hook: benchHook,
  scale: benchScale,
  since: benchSince,
  exact: benchExact,
};
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { projects: { type: "string" }, tools: { type: "string" } },
});

console.log(`${os.availableParallelism()} cores of ${os.cpus()[0]?.model}, ${os.type()}\n`);
for (const part of positionals.length > 0 ? positionals : Object.keys(PARTS)) {
  await PARTS[part]({ projects: values.projects?.split(","), tools: values.tools?.split(",") });
}
