import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";

export const CLI = path.join(import.meta.dirname, "../dist/cli/main.js");

/** Every tool runs on this one Node. */
export const NODE = process.execPath;

// So that what is being measured ends too.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

/** The resident megabytes of a process with all its descendants, and of the largest of them. Linux only. */
function memoryUnder(pid) {
  try {
    const own = (Number(fs.readFileSync(`/proc/${pid}/statm`, "utf8").split(" ")[1]) * 4096) / 1e6;
    const children = fs
      .readdirSync(`/proc/${pid}/task`)
      .flatMap((task) => fs.readFileSync(`/proc/${pid}/task/${task}/children`, "utf8").match(/\d+/g) ?? []);
    return children
      .map(memoryUnder)
      .reduce((all, each) => ({ total: all.total + each.total, largest: Math.max(all.largest, each.largest) }), {
        total: own,
        largest: own,
      });
  } catch {
    return { total: 0, largest: 0 };
  }
}

export async function measure(cwd, [command, ...args], limitSeconds = 900) {
  const PATH = [
    path.dirname(NODE),
    path.join(cwd, "node_modules/.bin"),
    path.join(cwd, "node_modules/@oven/bun-linux-x64/bin"),
    path.join(cwd, ".venv/bin"),
    process.env.PATH,
  ].join(path.delimiter);
  const { VIRTUAL_ENV: _, ...env } = process.env;
  const start = performance.now();
  const child = spawn(command, args, {
    cwd,
    env: { ...env, PATH },
    stdio: ["ignore", "pipe", "pipe"],
    detached: true,
  });
  // The whole group, since a runner's workers would keep the pipes open.
  const stop = () => process.kill(-child.pid, "SIGKILL");
  const limit = setTimeout(stop, limitSeconds * 1000);
  process.on("exit", stop);
  const result = { stdout: "", stderr: "", megabytes: 0, workerMegabytes: 0 };
  for (const name of ["stdout", "stderr"]) child[name].on("data", (text) => (result[name] += text));
  const watch = setInterval(() => {
    const { total, largest } = memoryUnder(child.pid);
    Object.assign(result, {
      megabytes: Math.max(result.megabytes, total),
      workerMegabytes: Math.max(result.workerMegabytes, largest),
    });
  }, 250);
  const [code] = await once(child, "close");
  clearInterval(watch);
  clearTimeout(limit);
  process.off("exit", stop);
  return { ...result, code, seconds: (performance.now() - start) / 1000 };
}

export async function redproof(dir, ...args) {
  const run = await measure(dir, [NODE, CLI, ...args, "--json"]);
  const result = JSON.parse(run.stdout);
  if (result.error && !args.includes("--max-seconds")) throw new Error(result.error.message);
  return { ...run, result };
}

/** The middle one of three runs. */
export async function median(run) {
  const runs = [await run(), await run(), await run()];
  return runs.sort((a, b) => a.seconds - b.seconds)[1];
}
