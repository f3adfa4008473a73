import { existsSync, readFileSync, rmSync } from "node:fs";
import { join, relative } from "node:path";
import { HOOK_NAMES, HOOKS, type HookName, Hooks, LAUNCHER } from "../gates/hooks.ts";
import { ignoreLedger } from "../gates/ledger.ts";
import { template, write } from "../gates/templates.ts";
import { someOf } from "../support/words.ts";
import type { Answer, Finding } from "../verdicts/result.ts";
import { type CommonOptions, openRepository } from "./session.ts";
import { type CiSystem, installWorkflow } from "./workflow.ts";

const PRIMER_PATH = ".redproof/PRIMER.md";
/** How to call a gate from the hook that is in the way. */
function inTheWay(hooks: Hooks, name: HookName, root: string): Finding {
  const call = `sh ${LAUNCHER} ${HOOKS[name]}`;
  const file = relative(root, join(hooks.dir, name)).replaceAll("\\", "/");
  const ways = {
    husky: [`.husky/${name}`, call],
    lefthook: [
      "lefthook.yml",
      `${name}:`,
      "  commands:",
      "    redproof:",
      `      run: ${call}`,
      ...(name === "pre-push" ? ["      use_stdin: true"] : []),
    ],
    "pre-commit": [
      ".pre-commit-config.yaml, under repos",
      "- repo: local",
      "  hooks:",
      "    - id: redproof",
      "      name: redproof",
      `      entry: sh -c '${call}'`,
      "      language: system",
      `      stages: [${name}]`,
      "      pass_filenames: false",
      "      always_run: true",
    ],
  };
  const manager = hooks.managerOf(name);
  const [where, ...lines] = manager ? ways[manager] : ["that hook", `${call} || exit $?`];
  const message = `${manager ?? "Someone else"} has the ${name} hook, so it was left alone. Add this to ${where}:`;
  return { rule: "foreign-hook", file, line: 0, message, diff: { before: [], after: lines }, blocking: true };
}

export function install(ci: CiSystem | undefined, options: CommonOptions): Answer {
  const repository = openRepository(options);
  if (ci) return installWorkflow(repository.root, ci);
  const hooks = new Hooks(repository);
  hooks.writeLauncher();
  ignoreLedger(repository);
  write(join(repository.root, PRIMER_PATH), template("PRIMER.md"));

  const free = HOOK_NAMES.filter((name) => /^(absent|ours)$/.test(hooks.stateOf(name)));
  for (const name of free) hooks.write(name);
  const wired = HOOK_NAMES.filter((name) => hooks.stateOf(name) !== "foreign");
  return {
    findings: HOOK_NAMES.filter((name) => !wired.includes(name)).map((name) => inTheWay(hooks, name, repository.root)),
    notes: [
      ...(wired.length > 0 ? [`The gates run in ${someOf(wired)}.`] : []),
      `Wrote ${PRIMER_PATH}: point your coding agent to it.`,
    ],
  };
}

export function uninstall(options: CommonOptions): Answer {
  const repository = openRepository(options);
  const hooks = new Hooks(repository);
  const callers = HOOK_NAMES.filter((name) => hooks.stateOf(name) === "calls-us");
  const removed = hooks.removeOurs();
  // Another tool's hook would fail without the launcher that it calls.
  if (callers.length > 0) hooks.writeLauncher();
  const primer = join(repository.root, PRIMER_PATH);
  if (existsSync(primer) && readFileSync(primer, "utf8") === template("PRIMER.md")) rmSync(primer);
  const notes = [
    removed.length > 0
      ? `Removed ${someOf(removed)}. The ledger and the configuration are kept.`
      : "None of redproof's own hooks was installed.",
    ...(callers.length > 0
      ? [`Your own ${someOf(callers)} still calls redproof: take that line out, and run this again.`]
      : []),
  ];
  return { findings: [], notes };
}
