import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { firstTagOf, isTagOfRun, readTag } from "../containment/linux/tags.ts";

/** Every process that a run starts inherits this variable, set to the run's scratch folder. */
export const MARKER_VARIABLE = "REDPROOF_SCRATCH";

const PAGE_BYTES = 4096;

/** A process can end, or turn out to be someone else's, between any two calls. */
function quietly<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

function linuxPids(): number[] {
  return readdirSync("/proc").map(Number).filter(Boolean);
}

/** The fields of /proc/PID/stat that follow the command's name. */
function statOf(pid: number): string[] {
  const stat = quietly(() => readFileSync(`/proc/${pid}/stat`, "latin1")) ?? "";
  return stat.slice(stat.lastIndexOf(")") + 2).split(" ");
}

function psRows(...args: string[]): string[] {
  return String(spawnSync("ps", args, { maxBuffer: Infinity }).stdout ?? "").split("\n");
}

export function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

/** Ends a worker with everything that it started. */
export function killGroup(pid: number): void {
  // A process that could not be started has no id, and 0 would mean redproof's own group.
  if (!(pid > 0)) return;
  if (process.platform === "win32") spawnSync("taskkill", ["/pid", String(pid), "/T", "/F"]);
  else quietly(() => process.kill(-pid, "SIGKILL"));
}

/** The processes that were there before this one. Most are such, and reading about them all takes long. */
export function elderProcesses(): Set<number> {
  const startOf = (pid: number): number => Number(statOf(pid)[19]);
  const own = startOf(process.pid);
  return new Set(process.platform === "linux" ? linuxPids().filter((pid) => startOf(pid) < own) : []);
}

/** The resident bytes of each process group. It need not look at the `elders`, and drops those that have ended. */
export function memoryByGroup(elders: Set<number>): Map<number, number> {
  const totals = new Map<number, number>();
  const add = (group: number, bytes: number): void => void totals.set(group, (totals.get(group) ?? 0) + bytes);
  if (process.platform === "linux") {
    const pids = new Set(linuxPids());
    for (const pid of elders.difference(pids)) elders.delete(pid);
    for (const stat of [...pids.difference(elders)].map(statOf))
      add(Number(stat[2]), Number(stat[21] ?? 0) * PAGE_BYTES);
  } else if (process.platform !== "win32") {
    for (const [group, kilobytes] of psRows("-axo", "pgid=,rss=").map((row) => row.trim().split(/\s+/))) {
      add(Number(group), Number(kilobytes ?? 0) * 1024);
    }
  }
  return totals;
}

/** Ends what tests detached from their worker: it still has the tag or the marker, or works in the scratch folder. */
export function killDetached(scratch: string): void {
  const marker = `${MARKER_VARIABLE}=${scratch}`;
  const firstTag = firstTagOf(scratch);
  const isOurs = (pid: number): boolean => {
    if (statOf(pid)[0] === "Z") return false;
    if (isTagOfRun(quietly(() => readTag(pid)) ?? 0, firstTag)) return true;
    if (
      quietly(() => readFileSync(`/proc/${pid}/environ`, "utf8"))
        ?.split("\0")
        .includes(marker)
    )
      return true;
    const hasTerminal = statOf(pid)[4] !== "0";
    return !hasTerminal && Boolean(quietly(() => readlinkSync(`/proc/${pid}/cwd`))?.startsWith(`${scratch}/`));
  };
  const find = (): number[] => {
    if (process.platform === "linux") return linuxPids().filter(isOurs);
    if (process.platform === "win32") return [];
    return psRows("-axEwwo", "pid=,command=")
      .filter((row) => row.includes(marker))
      .map((row) => Number.parseInt(row, 10));
  };
  // A detached process may start another while it is being found.
  for (let round = 0, detached = find(); detached.length > 0 && round < 5; round++, detached = find()) {
    for (const pid of detached) quietly(() => process.kill(pid, "SIGKILL"));
  }
}
