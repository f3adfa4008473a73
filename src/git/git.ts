import { spawnSync } from "node:child_process";
import { codeOf, UserError } from "../support/errors.ts";

export interface GitResult {
  readonly ok: boolean;
  readonly stdout: Buffer;
  readonly stderr: string;
}

/** The only place that starts git. */
export function runGit(cwd: string, args: readonly string[], input?: string): GitResult {
  // Without optional locks, a read never rewrites the index.
  const env = { ...process.env, GIT_OPTIONAL_LOCKS: "0" };
  const { error, status, stdout, stderr } = spawnSync("git", args, { cwd, env, input, maxBuffer: Infinity });
  if (codeOf(error) === "ENOENT") {
    throw new UserError("Cannot start git.", { remedy: "Install git and put it on PATH.", cause: error });
  }
  return { ok: status === 0, stdout, stderr: String(stderr).trim() };
}

export function gitBytes(cwd: string, args: readonly string[], input?: string): Buffer {
  const { ok, stdout, stderr } = runGit(cwd, args, input);
  if (ok) return stdout;
  throw new UserError(`git ${args[0]} failed: ${stderr}`, { remedy: "Put right what git reports, and run again." });
}

/** The entries of a NUL-separated answer. */
export function gitList(cwd: string, args: readonly string[]): string[] {
  return String(gitBytes(cwd, args)).split("\0").filter(Boolean);
}

/** A one-line answer, or nothing where git says no. */
export function gitLine(cwd: string, args: readonly string[], input?: string): string | undefined {
  const { ok, stdout } = runGit(cwd, args, input);
  return ok ? String(stdout).replace(/\r?\n$/, "") : undefined;
}
