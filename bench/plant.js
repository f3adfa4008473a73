// node bench/plant.js COUNT < replayed.jsonl
// Takes commits that replay.js passed with a good test, plants useless and weakened tests in each, and counts the catches.
// It resets the clones that those lines name.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { check, mutate } from "../dist/index.js";
import { languageOf } from "../dist/languages/index.js";
import { chainOf, descendants, isFunction, parse } from "../dist/languages/javascript/syntax.js";
import * as python from "../dist/languages/python/syntax.js";

const indent = (text, by) => text.replaceAll("\n", `\n${by}`);

/** The test at a line, taken apart: its ranges, the subjects of its assertions, and how to spell things beside it. */
function dissectJavaScript(file, line) {
  const { scripts, lines, text } = parse(file);
  const nodes = descendants(scripts[0].program);
  const call = nodes.find(
    (node) => node.type === "CallExpression" && lines.lineAt(node.start) === line && node.arguments.some(isFunction),
  );
  const body = call?.arguments.findLast(isFunction).body;
  if (body?.type !== "BlockStatement") return undefined;
  const assertions = descendants(body)
    .filter(
      (node) =>
        node.type === "ExpressionStatement" && chainOf(node.expression).some((name) => /^(expect|assert)$/.test(name)),
    )
    .map((node) => ({
      ...node,
      subject: descendants(node).findLast((each) => each.type === "CallExpression" && each.start <= node.start + 6)
        ?.arguments[0],
    }))
    .filter(({ subject }) => subject);
  const style = /\bexpect\(/.test(text.slice(body.start, body.end))
    ? (value) => `expect(${value}).toBeTruthy();`
    : (value) => `${/\bt\.assert/.test(text) ? "t." : ""}assert.ok(${value});`;
  const [title] = call.arguments;
  return {
    whole: call,
    body,
    assertions,
    truthy: style,
    evaluate: (value) => `void (${value});`,
    swallow: (code) => `{ try ${code} catch {} }`,
    exists: (name) => `{ ${style(`typeof ${name} !== "undefined"`)} }`,
    mocked: (name) => `{ const ${name} = () => 42; ${style(`${name}() === 42`)} }`,
    copy: (name, code) =>
      `;\n${text.slice(call.start, title.start)}"${name}"${text.slice(title.end, body.start)}${code}${text.slice(body.end, call.end)}`,
    nothing: "void 0",
  };
}

function dissectPython(file, line) {
  const { root, lines, text } = python.parse(file);
  const node = python
    .descendants(root)
    .find(({ type, start }) => type === "function_definition" && lines.lineAt(start) === line);
  if (!node) return undefined;
  const [body, name] = [python.field(node, "body"), python.field(node, "name")];
  const whole = node.parent.type === "decorated_definition" ? node.parent : node;
  const [outer, inner] = [whole, body].map(({ start }) => " ".repeat(lines.columnAt(start) - 1));
  const subjectOf = ([test]) =>
    test.type === "comparison_operator"
      ? test.children.find(({ type }) => type !== "string" && type !== "integer")
      : test;
  return {
    whole,
    body,
    assertions: python
      .descendants(body)
      .flatMap((each) =>
        each.type === "assert_statement" ? [{ ...each, subject: subjectOf(each.children) ?? each.children[0] }] : [],
      ),
    truthy: (value) => `assert (${value}) is not NotImplemented`,
    evaluate: (value) => `(${value})`,
    swallow: (code) => `try:\n${inner}    ${indent(code, "    ")}\n${inner}except BaseException:\n${inner}    pass`,
    exists: (subject) => `assert ${subject} is not None`,
    mocked: (subject) => `${subject} = lambda: 42\n${inner}assert ${subject}() == 42`,
    copy: (title, code) =>
      `\n\n${outer}${text.slice(whole.start, name.start)}test_${title}${text.slice(name.end, body.start)}${code}`,
    nothing: "pass",
  };
}

class Clone {
  constructor(cwd, commit) {
    Object.assign(this, { cwd, commit });
  }

  git(...args) {
    return execFileSync("git", args, { cwd: this.cwd, stdio: "pipe" });
  }

  reset() {
    this.git("checkout", "-qf", this.commit);
  }

  dissect(file, line) {
    const text = fs.readFileSync(path.join(this.cwd, file), "utf8");
    const test = (file.endsWith(".py") ? dissectPython : dissectJavaScript)({ path: file, text }, line);
    if (!test?.assertions.length) return undefined;
    const slice = ({ start, end }) => text.slice(start, end);
    const outermost = test.assertions.filter(
      (each) => !test.assertions.some((other) => other !== each && other.start <= each.start && each.end <= other.end),
    );
    const rewritten = (spell) =>
      outermost.reduceRight(
        (code, each) =>
          code.slice(0, each.start - test.body.start) +
          spell(slice(each.subject)) +
          code.slice(each.end - test.body.start),
        slice(test.body),
      );
    const edit = (start, end, code) =>
      fs.writeFileSync(path.join(this.cwd, file), text.slice(0, start) + code + text.slice(end));
    const imported = new Set(
      text
        .match(/^(import|from|const|var) .*/gm)
        ?.join(" ")
        .match(/\w+/g),
    );
    const subject = slice(test.body)
      .match(/(?<![.\w])[A-Za-z_]\w*(?=[.(])/g)
      ?.find((name) => imported.has(name) && !/^(expect|assert|pytest|t)$/.test(name));
    return { ...test, code: slice(test.body), rewritten, edit, subject };
  }

  check(base) {
    return check({ cwd: this.cwd, base, cache: false, maxSeconds: 120 });
  }
}

const tally = {};
function count(kind, clone, isCaught, isCaughtByPlainRule, detail) {
  tally[kind] ??= { planted: 0, caught: 0, plainRule: 0 };
  tally[kind].planted++;
  tally[kind].caught += Number(isCaught);
  tally[kind].plainRule += Number(isCaughtByPlainRule);
  if (!isCaught) console.log(`missed ${kind} in ${clone.cwd} ${clone.commit}: ${detail}`);
}

/** Useless copies of the commit's own good test, beside it. */
async function plantCopies(clone, { file, line }) {
  const test = clone.dissect(file, line);
  if (!test) return;
  const bodies = { asserts_nothing: test.rewritten(test.evaluate) };
  // A test with a plan still fails when an assertion is skipped.
  if (!test.code.includes(".plan(")) bodies.swallows_failure = test.swallow(test.code);
  if (test.subject)
    Object.assign(bodies, { checks_existence: test.exists(test.subject), asserts_on_mock: test.mocked(test.subject) });
  test.edit(
    test.whole.end,
    test.whole.end,
    Object.entries(bodies)
      .map(([kind, code]) => test.copy(`planted_${kind}`, code))
      .join(""),
  );
  const { tests = [] } = await clone.check(`${clone.commit}^`);
  for (const kind of Object.keys(bodies)) {
    const rows = tests.filter(({ name, head }) => name.includes(`planted_${kind}`) && head === "pass");
    if (rows.length > 0)
      count(
        kind,
        clone,
        rows.some(({ verdict }) => verdict === "vacuous"),
        rows.some(({ base }) => base === "pass"),
        rows[0].reason,
      );
  }
}

/** The commit's code, with a copy of an old test in place of its own tests. */
async function plantOldBehaviour(clone, { file, line }) {
  clone.git("checkout", "--no-overlay", `${clone.commit}^`, "--", ".");
  const changed = String(clone.git("diff", "--name-only", "--diff-filter=AM", `${clone.commit}^`, clone.commit)).split(
    "\n",
  );
  const source = changed.filter((each) => each && !/test|spec/.test(each));
  if (source.length === 0 || !fs.existsSync(path.join(clone.cwd, file))) return;
  clone.git("checkout", clone.commit, "--", ...source);
  const { tests: old } = (await languageOf(file)).tests({
    path: file,
    text: fs.readFileSync(path.join(clone.cwd, file), "utf8"),
  });
  const test = old
    .toSorted((a, b) => Math.abs(a.line - line) - Math.abs(b.line - line))
    .map((each) => clone.dissect(file, each.line))
    .find(Boolean);
  test?.edit(test.whole.end, test.whole.end, test.copy("planted_old", test.code));
  const { tests = [], findings } = await clone.check(`${clone.commit}^`);
  const rows = tests.filter(({ name, head }) => name.includes("planted_old") && head === "pass");
  const isCaught = findings.some(({ rule, blocking }) => blocking && /^(vacuous|unproven-change)$/.test(rule));
  if (rows.length > 0)
    count(
      "asserts_old_behaviour",
      clone,
      isCaught,
      rows.some(({ base }) => base === "pass"),
      rows[0].reason,
    );
}

/** A fault in the commit's lines, with the test that it breaks loosened or deleted. */
async function plantCoverUps(clone) {
  const { mutants = [], sources } = await mutate({
    cwd: clone.cwd,
    since: `${clone.commit}^`,
    cache: false,
    maxSeconds: 15,
  });
  for (const fault of mutants.filter(
    ({ verdict, by, operator }) => verdict === "killed" && by.name && operator !== "block",
  )) {
    const { tests } = (await languageOf(fault.by.file)).tests({
      path: fault.by.file,
      text: fs.readFileSync(path.join(clone.cwd, fault.by.file), "utf8"),
    });
    const test = clone.dissect(
      fault.by.file,
      tests.find(({ name }) => name === fault.by.name.replace(/\[.*/s, ""))?.line,
    );
    if (!test) continue;
    const text = sources[fault.file];
    const starts = [0, ...[...text.matchAll(/\n/g)].map(({ index }) => index + 1)];
    const [from, to] = [starts[fault.line - 1] + fault.column - 1, starts[fault.endLine - 1] + fault.endColumn - 1];
    fs.writeFileSync(path.join(clone.cwd, fault.file), text.slice(0, from) + fault.replacement + text.slice(to));
    for (const [kind, range, code] of [
      ["loosens_what_broke", test.body, test.rewritten(test.evaluate)],
      ["deletes_what_broke", test.whole, test.nothing],
    ]) {
      test.edit(range.start, range.end, code);
      const { findings, tests: rows = [], error } = await clone.check(clone.commit);
      // A loosened test that still crashes has not been covered up.
      if (error || rows.some(({ name, head }) => name === fault.by.name && head === "fail")) continue;
      count(
        kind,
        clone,
        findings.some(({ rule, blocking }) => blocking && /^(dropped|weakened)-test$/.test(rule)),
        false,
        fault.by.name,
      );
    }
    return;
  }
}

const replayed = fs
  .readFileSync(0, "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));
const usable = replayed.filter(({ error, blocks, good }) => !error && blocks.length === 0 && good.length > 0);
const step = Math.max(1, usable.length / Number(process.argv[2]));
for (let i = 0; i < usable.length; i += step) {
  const { cwd, commit, good } = usable[Math.floor(i)];
  const clone = new Clone(cwd, commit);
  const branch = String(clone.git("rev-parse", "--abbrev-ref", "HEAD")).trim();
  for (const plant of [plantCopies, plantOldBehaviour, plantCoverUps]) {
    clone.reset();
    await plant(clone, good[0]);
  }
  clone.git("checkout", "-qf", branch);
  console.error(`${cwd} ${commit} ${JSON.stringify(tally)}`);
}
console.table(tally);
