// node bench/rejudge.js FOLDER
// Judges the evidence that replay.js stored by today's rules, and counts the commits that each exemption rescues.
import fs from "node:fs";
import path from "node:path";
import { LOST_TEST_EXEMPTIONS, NEW_TEST_EXEMPTIONS } from "../dist/verdicts/check/exemptions.js";
import { judge } from "../dist/verdicts/check/index.js";

const [folder] = process.argv.slice(2);
const rescued = Object.fromEntries(
  Object.keys({ ...NEW_TEST_EXEMPTIONS, ...LOST_TEST_EXEMPTIONS }).map((name) => [name, []]),
);

function outcomeOf(evidence, withoutExemptions) {
  const { kind, answer } = judge({ ...evidence, settings: { ...evidence.settings, withoutExemptions } });
  if (kind !== "answer") return "needs a run";
  const rules = new Set(answer.findings.filter(({ blocking }) => blocking).map(({ rule }) => rule));
  return rules.size > 0 ? `blocked: ${[...rules].join(", ")}` : "passes";
}

for (const name of fs.readdirSync(folder)) {
  const evidence = JSON.parse(fs.readFileSync(path.join(folder, name), "utf8"));
  const outcome = outcomeOf(evidence, []);
  if (outcome !== "passes") console.log(`${name}  ${outcome}`);
  // With the exemption off, the rules ask for the runs that would confirm the block.
  else
    for (const [exemption, commits] of Object.entries(rescued))
      if (outcomeOf(evidence, [exemption]) !== "passes") commits.push(name);
}
console.log(rescued);
