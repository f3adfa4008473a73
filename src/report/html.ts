import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { count } from "../support/words.ts";
import type { Finding, Result } from "../verdicts/result.ts";
import { visibleLines } from "./safe-text.ts";
import { strykerReport } from "./stryker.ts";
import { bodyOf, headline, placeOf, totals } from "./summary.ts";

const STYLE = `
body { font: 15px/1.45 system-ui, sans-serif; margin: 0; color: #18181b; background: #fff; }
body.dark { color: #e4e4e7; background: #18181b; }
header, details { max-width: 80rem; margin: 1rem auto; padding: 0 1rem; }
h1 { font-size: 1.4rem; margin: 0; }
summary { font-weight: 600; cursor: pointer; }
table { border-collapse: collapse; width: 100%; }
th, td { text-align: left; vertical-align: top; padding: .35rem .6rem; border-bottom: 1px solid #8884; overflow-wrap: anywhere; }
td:first-child { white-space: nowrap; font-weight: 600; }
pre { margin: 0; white-space: pre-wrap; font-size: 13px; }
a { color: inherit; }
.bad { color: #dc2626; }
.fine { color: #16a34a; }`;

const START = `
const app = document.querySelector("mutation-test-report-app");
const followTheme = () => document.body.classList.toggle("dark", app.theme === "dark");
app.addEventListener("theme-changed", followTheme);
app.report = JSON.parse(document.getElementById("report").textContent);
addEventListener("hashchange", () => location.hash.includes("/") && app.scrollIntoView());`;

/** The viewer has them all; a table this long only slows the page. */
const MAX_ROWS = 2000;

function escaped(text: string): string {
  return visibleLines(text)
    .join("\n")
    .replace(/[&<>"']/g, (char) => `&#${char.charCodeAt(0)};`);
}

function section(
  title: string,
  isOpen: boolean,
  heads: readonly string[],
  rows: readonly (readonly string[])[],
): string {
  if (rows.length === 0) return "";
  const row = (tag: string, cells: readonly string[]): string =>
    `<tr>${cells.map((cell) => `<${tag}>${cell}</${tag}>`).join("")}</tr>`;
  const shown = rows.length > MAX_ROWS ? `, of which the first ${MAX_ROWS}` : "";
  return `<details${isOpen ? " open" : ""}><summary>${count(rows.length, title)}${shown}</summary><table>${row("th", heads)}${rows
    .slice(0, MAX_ROWS)
    .map((cells) => row("td", cells))
    .join("\n")}</table></details>`;
}

/** One file that needs no network: the findings, the tests, and the source with each verdict in place. */
export function html(result: Result): string {
  const { findings, tests = [], gates = [], notes, error, ok, sources = {} } = result;
  const paths = Object.keys(sources);
  const verdict = (word: string, isBad: boolean, isFine = false): string =>
    `<span class="${isBad ? "bad" : isFine ? "fine" : ""}">${escaped(word)}</span>`;
  // The viewer's addresses leave out the folders that all files share.
  const folders = paths[0]?.split("/").slice(0, -1) ?? [];
  const shared = folders.filter((_, i) =>
    paths.every((path) => path.startsWith(`${folders.slice(0, i + 1).join("/")}/`)),
  ).length;
  const link = (finding: Finding): string => {
    const address = finding.file.split("/").slice(shared).map(encodeURIComponent).join("/");
    return paths.includes(finding.file)
      ? `<a href="#mutant/${escaped(address)}">${escaped(placeOf(finding))}</a>`
      : escaped(placeOf(finding));
  };
  const viewer = (): string => {
    const script = readFileSync(createRequire(import.meta.url).resolve("#report-viewer"), "utf8").replace(
      /<(\/script|!--)/gi,
      "\\x3C$1",
    );
    const report = JSON.stringify(strykerReport(result)).replaceAll("<", "\\u003c");
    return `<mutation-test-report-app title-postfix="redproof"></mutation-test-report-app>\n<script id="report" type="application/json">${report}</script>\n<script>${script}</script>\n<script>${START}</script>`;
  };

  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:">
<title>redproof ${escaped(result.command)}</title>
<style>${STYLE}</style>
</head>
<body>
<header>
<h1>redproof ${escaped(result.command)}: ${verdict(headline(result), !ok, ok)}</h1>
<p>${escaped(totals(result).join(" · "))}</p>
${[...(error ? [error.message] : []), ...notes].map((note) => `<p>${escaped(note)}</p>`).join("\n")}
</header>
${section(
  "gate",
  true,
  ["Status", "Gate"],
  gates.map(({ name, status }) => [verdict(status, status !== "pass", true), name]),
)}
${section(
  "finding",
  paths.length === 0 || findings.length <= 10,
  ["Rule", "Where", "What"],
  findings.map((each) => [
    verdict(each.rule, each.blocking),
    `${link(each)}<br>${escaped(each.subject ?? "")}`,
    `<pre>${escaped(bodyOf(each))}</pre>`,
  ]),
)}
${section(
  "test",
  true,
  ["Verdict", "Test", "Base", "Change", "Why"],
  tests.map((test) => [
    verdict(test.verdict, /^(vacuous|broken|flaky)$/.test(test.verdict), test.verdict === "good"),
    `${escaped(test.name)}<br>${escaped(placeOf(test))}`,
    test.base,
    test.head,
    escaped(test.reason),
  ]),
)}
${paths.length > 0 ? viewer() : ""}
</body>
</html>
`;
}
