// Keeps one Vite server alive, and passes trials on to a Vitest worker in which harness.ts has taken over.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, type Socket } from "node:net";
import { basename, join } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { Channel, fromRoot, settings } from "../inside/channel.ts";
import { writeStub } from "../inside/stubs.ts";
import { lineOf } from "../protocol.ts";

interface Project {
  readonly config: { runner?: string; pool: string; browser?: { enabled?: boolean } } & Record<string, unknown>;
}

/** Vitest 2 gives a pair as well as these fields. */
interface Specification {
  readonly moduleId: string;
  readonly project: Project;
}

interface Vitest extends Project {
  close(): Promise<void>;
  readonly projects: readonly Project[];
  readonly state: { getUnhandledErrors(): unknown[]; clearErrors(): void };
  init?(): Promise<void>;
  initializeGlobalSetup?(specifications: Specification[]): Promise<void>;
  standalone?(): Promise<void>;
  globTestSpecifications?(filters: string[]): Promise<Specification[]>;
  globTestFiles(filters: string[]): Promise<Specification[]>;
  runTestSpecifications?(specifications: Specification[]): Promise<unknown>;
  runFiles(specifications: Specification[], allTestsRun: boolean): Promise<unknown>;
}

const [vitestDir = "", version = "", ...args] = process.argv.slice(2);
const innerAddress = `${settings.socket}i`;

/** The module that Vitest loads as its runner. */
function writeRunner(number: number, custom: string | undefined): string {
  const lines = [
    `import { createRunner } from ${JSON.stringify(new URL("harness.js", import.meta.url))};`,
    `export default await createRunner(${JSON.stringify({ vitestDir, address: innerAddress, custom })}, (name) => import(name));`,
  ];
  // Each new worker reads it again, and another suite's host may be alive in the same folder.
  return writeStub(`vitest-runner-${basename(settings.socket)}-${number}.mjs`, lines.join("\n"));
}

/** Where a project's tests run, if that is not in Node. */
function foreignPlaceOf({ browser, pool }: Project["config"]): string | undefined {
  if (browser?.enabled) return "Vitest's browser mode";
  return /^(forks|threads|vmForks|vmThreads)$/.test(pool) ? undefined : `Vitest's custom pool ${pool}`;
}

async function start(): Promise<{ vitest: Vitest; specifications: Specification[]; unserved: Record<string, string> }> {
  Object.assign(process.env, { TEST: "true", VITEST: "true", NODE_ENV: process.env.NODE_ENV ?? "test" });
  const { createVitest, parseCLI } = await import(pathToFileURL(join(vitestDir, "dist", "node.js")).href);
  const { filter, options } = parseCLI(["vitest", ...args], { allowUnknownOptions: true });
  const off = { enabled: false };
  const ours = {
    watch: false,
    run: true,
    ui: false,
    api: false,
    changed: false,
    bail: 0,
    update: false,
    reporters: [{}],
    coverage: off,
    typecheck: off,
  };
  const created = [{ ...options, shard: undefined, ...ours }, { server: { fs: { strict: false } } }];
  const vitest: Vitest = await (Number.parseInt(version, 10) < 5
    ? createVitest("test", ...created)
    : createVitest(...created));

  for (const [i, { config }] of vitest.projects.entries()) {
    if (foreignPlaceOf(config)) continue;
    const pool = config.pool === "threads" ? "threads" : "forks";
    Object.assign(config, {
      runner: writeRunner(i, config.runner),
      pool,
      isolate: true,
      allowOnly: true,
      disableConsoleIntercept: true,
    });
    Object.assign(config.sequence as object, { shuffle: false });
    Object.assign(config.typecheck as object, off);
  }
  await (vitest.standalone ?? vitest.init)?.call(vitest);
  const all = await (vitest.globTestSpecifications ?? vitest.globTestFiles).call(vitest, filter);
  // Version 1 gives the pair alone.
  for (const each of all)
    if (Array.isArray(each) && !each.moduleId) Object.assign(each, { project: each[0], moduleId: each[1] });
  const specifications = all.filter(({ project }) => !foreignPlaceOf(project.config));
  const served = new Set(specifications.map(({ moduleId }) => moduleId));
  const foreign = all.filter(({ moduleId }) => !served.has(moduleId));
  const unserved = foreign.map(({ moduleId, project }) => [fromRoot(moduleId), foreignPlaceOf(project.config)]);
  return { vitest, specifications, unserved: Object.fromEntries(unserved) };
}

const { vitest, specifications, unserved } = await start();
const projectOf = ({ project }: Specification): number =>
  vitest.projects.findIndex(({ config }) => config === project.config);
// Vitest lists them in the order in which its searches end.
specifications.sort((a, b) => projectOf(a) - projectOf(b));
const byFile = Map.groupBy(specifications, ({ moduleId }) => fromRoot(moduleId));
// A project's own would otherwise run with its first trial, and the files that it writes would be removed as that test's.
await vitest.initializeGlobalSetup?.(specifications);
const server = createServer().listen(innerAddress);
const channel = new Channel();

/** Files of one group can share a worker: they have the same project and ask for the same environment. */
const groups = new Map<Specification, string>();
function groupOf(specification: Specification): string {
  if (!groups.has(specification)) {
    const pragmas = readFileSync(specification.moduleId, "utf8").match(/@(vitest|jest)-environment.*/g);
    groups.set(specification, `${projectOf(specification)} ${pragmas}`);
  }
  return groups.get(specification) as string;
}

interface Inner {
  readonly group: string;
  readonly socket: Socket;
  readonly ended: Promise<unknown>;
  isUsed: boolean;
  isBusy: boolean;
}

async function startInner(specification: Specification): Promise<Inner> {
  vitest.state.clearErrors();
  const ended = vitest.runTestSpecifications?.([specification]) ?? vitest.runFiles([specification], false);
  const connected = once(server, "connection");
  const [socket]: Socket[] = (await Promise.race([connected, ended.then(() => undefined)])) ?? [];
  if (!socket) throw vitest.state.getUnhandledErrors()[0] ?? new Error("Vitest's worker ended before it ran anything.");

  const inner = { group: groupOf(specification), socket, ended, isUsed: false, isBusy: false };
  createInterface({ input: socket })
    .on("error", () => {})
    .on("line", (line) => {
      inner.isBusy &&= !line.startsWith('{"type":"done"');
      channel.socket.write(`${line}\n`);
    });
  socket.on("close", () => {
    if (inner.isBusy) channel.send({ type: "died", how: "The process ended." });
  });
  return inner;
}

// A worker that cannot start, for want of its environment or through a failing global set-up, is found out here.
const [first] = specifications;
let inner = first && (await startInner(first));
if (inner && settings.isolate) inner.isUsed = true;
const hasTeardown = [vitest, ...vitest.projects].some(({ config }) => String(config.globalSetup ?? "") !== "");
channel.ready(
  specifications.map(({ moduleId }) => moduleId),
  { restartsFor: ["fresh"], hasTeardown, unserved },
);

for (let trial = await channel.next(); trial; trial = await channel.next()) {
  const specification = byFile.get(trial.file)?.[trial.variant ?? 0] as Specification;
  if (!inner || inner.socket.destroyed || inner.group !== groupOf(specification) || (trial.fresh && inner.isUsed)) {
    inner?.socket.end();
    await inner?.ended;
    inner = await startInner(specification);
  }
  inner.isUsed = true;
  inner.isBusy = true;
  inner.socket.write(lineOf(trial));
}
inner?.socket.end();
await inner?.ended;
await vitest.close();
process.exit();
