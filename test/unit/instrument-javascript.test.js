import * as fc from "fast-check";
import { expect, it } from "vitest";
import { instrument, replacementsIn } from "../support/instrument.js";

const template =
  (...forms) =>
  (parts) =>
    fc
      .tuple(fc.constantFrom(...forms), ...parts)
      .map(([form, ...values]) => form.replace(/§(\d)/g, (_, i) => values[i]));

const { statement } = fc.letrec((tie) => ({
  expression: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(
      "a",
      "b",
      "0",
      "2",
      '""',
      '"x y"',
      "true",
      "null",
      "[]",
      "o",
      "o.n",
      "o?.deep?.n",
      "u?.n.m",
      "u?.()",
      "a++",
      "--b",
      "`t${a}`",
      "/^x\\d+$/.test('x1')",
      "o.text?.trim().length",
    ),
    template(
      ...["+", "-", "*", "%", "<", ">=", "===", "!=", "&&", "||", "&", "|", "<<"].map(
        (operator) => `§0 ${operator} §1`,
      ),
    )([tie("expression"), tie("expression")]),
    template(
      "(§0)",
      "(!§0)",
      "(- §0)",
      "((§0) ?? (§1))",
      "(§0 ? §1 : a)",
      "[§0, §1]",
      "({ k: §0 }).k",
      "log(§0)",
      "Math.min(§0, §1)",
      "(a += §0)",
      "(b ||= §0)",
      "(() => (§0))()",
      "[§0].filter((x) => x).length",
      "o.self(§0)",
      "String(§0) /* c */\n.toUpperCase()",
    )([tie("expression"), tie("expression")]),
  ),
  statement: fc.oneof(
    { maxDepth: 3 },
    template(
      "log(§0);",
      "log(§0)\n",
      "a = §0\n",
      "o.n -= §0;",
      "u?.go(§0)\n",
      "a && log(§0)\n",
      "if (§0) throw new Error('no');",
      "if (§0) return a;",
    )([tie("expression")]),
    template(
      "if (§0) §1 else { §2 }",
      "if (§0) { §1 §2 }",
      "for (const x of [1, 2]) §1",
      "for (let i = 0; i < 2 && fuel(); i++) { §1 }",
      "do { §1 } while (fuel() && (§0) && fuel() > 20);",
      "switch (§0) { case 0: §1 break; case 2: { §2 } default: log('d'); }",
      "try { §1 } catch (e) { log(e.name); } finally { log('f'); }",
      "log((function named(p = §0) { §1 return p; })());",
      "log((function strict() { 'use strict'\n §1 return this; })());",
      "log([...(function* g() { yield §0; §1 })()]);",
      "log(new (class extends Array { f = §0; constructor() { super(); §1 } })().f);",
    )([tie("expression"), tie("statement"), tie("statement")]),
  ),
}));

/** Everything that a program does, with the given mutant on. */
function trace(code, { site, choice } = {}, hits = new Set()) {
  const events = [];
  let left = 25;
  const fuel = () => {
    if (--left < 0) throw new RangeError("out of fuel");
    return left;
  };
  const log = (value) => events.push(JSON.stringify(value)) && value;
  const o = {
    n: 1,
    text: " t ",
    self(value) {
      return this === o && value;
    },
  };
  let steps = 0;
  const hit = (number) => {
    if (++steps > 1e5) throw new SyntaxError("does not end");
    hits.add(number);
    return number === site ? choice : 0;
  };
  const run = new Function("globalThis", "log", "fuel", "o", "u", "a", "b", code);
  try {
    log(run({ __redproof: { hit } }, log, fuel, o, undefined, 1, 2));
  } catch (error) {
    events.push(error.name);
  }
  return steps > 1e5 ? undefined : [...events, o.n];
}

it("instrumented JavaScript behaves as the original, and with a mutant on as the same edit made by hand", async () => {
  const property = fc.property(fc.array(statement, { minLength: 1, maxLength: 4 }), async (statements) => {
    const text = `${statements.join("\n")}\nreturn [a, b];`;
    const { woven, mutants } = await instrument("program.js", text);
    expect(trace(woven)).toEqual(trace(text));
    for (const mutant of mutants) {
      const switched = trace(woven, mutant);
      // Without a probe, nothing would stop the edit made by hand.
      if (switched) expect(switched, mutant.byHand).toEqual(trace(mutant.byHand));
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

it("a mutant whose watch is silent changes nothing, unless it leaves code out", async () => {
  let silent = 0;
  for (const statements of await fc.sample(fc.array(statement, { minLength: 1, maxLength: 4 }), {
    seed: 2,
    numRuns: 300,
  })) {
    const text = `${statements.join("\n")}\nreturn [a, b];`;
    const [{ woven, mutants }, hits] = [await instrument("program.js", text), new Set()];
    const usual = trace(woven, {}, hits);
    const isSilent = ({ site, watchSite, mutation }) =>
      watchSite && hits.has(site) && !hits.has(watchSite) && mutation.watch.skips !== "code";
    for (const mutant of mutants.filter(isSilent)) {
      expect(trace(woven, mutant), mutant.byHand).toEqual(usual);
      silent++;
    }
  }
  expect(silent).toBeGreaterThan(50);
});

it.each([
  ["(a.x as number)--;", "(a.x as number)++"],
  ["++(<number>a.x);", "--(<number>a.x)"],
  ["(a.x satisfies number) += a.y;", "(a.x satisfies number) -= a.y"],
])("keeps the brackets around a cast in %s", async (text, replacement) => {
  expect(await replacementsIn("a.ts", text)).toEqual([replacement]);
});
