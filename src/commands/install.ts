import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { HOOKS, type HookName, Hooks, LAUNCHER } from "../gates/hooks.ts";
import { ignoreLedger } from "../gates/ledger.ts";
import { someOf } from "../support/words.ts";
import type { Answer, Finding } from "../verdicts/result.ts";
import { type CommonOptions, openRepository } from "./session.ts";

const PRIMER_PATH = ".redproof/PRIMER.md";
const WORKFLOWS = {
  github: ".github/workflows/redproof.yml",
  "github-sharded": ".github/workflows/redproof-mutate.yml",
  gitlab: ".gitlab/redproof.yml",
};

export type CiSystem = keyof typeof WORKFLOWS;

function template(name: string): string {
  return readFileSync(new URL(`../../templates/${name}`, import.meta.url), "utf8");
}

function write(path: string, text: string): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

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

function installWorkflow(root: string, system: CiSystem): Answer {
  const [file, text] = [WORKFLOWS[system], template(`${system}.yml`)];
  if (existsSync(join(root, file)) && readFileSync(join(root, file), "utf8") !== text) {
    return {
      findings: [
        {
          rule: "file-in-the-way",
          file,
          line: 0,
          message: "It exists and differs from the template, so it was left alone.",
          advice: "Move it away, and run this again.",
          blocking: true,
        },
      ],
    };
  }
  write(join(root, file), text);
  return {
    findings: [],
    notes: [`Wrote ${file}.${system === "gitlab" ? ` Add it to .gitlab-ci.yml with "include: ${file}".` : ""}`],
  };
}

export function install(ci: CiSystem | undefined, options: CommonOptions): Answer {
  const repository = openRepository(options);
  if (ci) return installWorkflow(repository.root, ci);
  const hooks = new Hooks(repository);
  hooks.writeLauncher();
  ignoreLedger(repository);
  write(join(repository.root, PRIMER_PATH), template("PRIMER.md"));

  const names = Object.keys(HOOKS) as HookName[];
  const free = names.filter((name) => /^(absent|ours)$/.test(hooks.stateOf(name)));
  for (const name of free) hooks.write(name);
  const wired = names.filter((name) => hooks.stateOf(name) !== "foreign");
  return {
    findings: names.filter((name) => !wired.includes(name)).map((name) => inTheWay(hooks, name, repository.root)),
    notes: [
      ...(wired.length > 0 ? [`The gates run in ${someOf(wired)}.`] : []),
      `Wrote ${PRIMER_PATH}: point your coding agent to it.`,
    ],
  };
}

export function uninstall(options: CommonOptions): Answer {
  const repository = openRepository(options);
  const hooks = new Hooks(repository);
  const callers = (Object.keys(HOOKS) as HookName[]).filter((name) => hooks.stateOf(name) === "calls-us");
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
