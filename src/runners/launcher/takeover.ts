// Is loaded first into a launcher and into each Node process under it. In the one that would be the runner, it starts
// redproof's launch instead, with the arguments, folder and variables that the launcher gave.
import { spawnSync } from "node:child_process";
import { RUNNERS } from "../index.ts";
import { ORDER_VARIABLE, type Order } from "./index.ts";

const FLAG = `--import=${import.meta.url}`;
const { [ORDER_VARIABLE]: text, NODE_OPTIONS: options = "", ...others } = process.env;
const order: Order | undefined = text && JSON.parse(text);
const runner = RUNNERS.find(({ name }) => name === order?.runner);
// A process that the launcher forks has its flags.
const nodeArgs = process.execArgv.filter((arg, i, all) => ![arg, all[i + 1]].includes(import.meta.url));
const invocation = runner?.recognize([process.execPath, ...nodeArgs, ...process.argv.slice(1)], () => undefined);

if (order && runner && invocation?.interpreter) {
  const installation = runner.locate({ ...order.place, invocation });
  const { program, args, env } =
    "home" in order ? installation.worker(order.home) : installation.observed(order.observing);
  const { status } = spawnSync(program, args, {
    stdio: "inherit",
    env: { ...others, NODE_OPTIONS: options.replace(FLAG, ""), ...env },
  });
  process.exit(status ?? 1);
}
if (!options.includes(FLAG)) process.env.NODE_OPTIONS = `${options} ${FLAG}`;
