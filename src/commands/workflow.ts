import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { template, write } from "../gates/templates.ts";
import type { Answer } from "../verdicts/result.ts";

const WORKFLOWS = {
  github: ".github/workflows/redproof.yml",
  "github-sharded": ".github/workflows/redproof-mutate.yml",
  gitlab: ".gitlab/redproof.yml",
};

export type CiSystem = keyof typeof WORKFLOWS;

/** Writes a CI system's workflow file, unless another is in its place. */
export function installWorkflow(root: string, system: CiSystem): Answer {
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
