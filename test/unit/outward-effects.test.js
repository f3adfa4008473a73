import { expect, it } from "vitest";
import { outwardEffects, packageReceivers } from "../../src/languages/javascript/outward-effects.ts";

const PACKAGE = 'import store, { make, useThing } from "store";\n';

function effectsIn(text, surroundings) {
  const effects = outwardEffects({ path: "a.ts", text }, { receivers: [], modulesUsePackages: false, ...surroundings });
  return effects.map(({ start, end }) => text.slice(start, end));
}

it.each([
  ["a call", "function f() { store.clear(); }", ["store.clear();"]],
  ["an assignment", "function f() { store.size = 0; }", ["store.size = 0;"]],
  ["a required package", 'const { wipe } = require("other");\nfunction f() { wipe(); }', ["wipe();"]],
  ["an alias", "const a = make(), b = a.inner;\nfunction f() { b.clear(); }", ["b.clear();"]],
  ["a field", "class A { s = store; f() { this.s.clear(); } }", ["this.s.clear();"]],
  ["a helper", "function g() { store.clear(); }\nfunction f() { g(); }", ["store.clear();", "g();"]],
  ["a parameter", "const g = ({ s }) => { s.clear(); };\nconst made = g({ s: store });", ["s.clear();"]],
  [
    "a constructor",
    "class A { constructor(private s) {} f() { this.s.clear(); } }\nnew A(store);",
    ["this.s.clear();"],
  ],
  ["no instance of its own", "const own = new make();\nfunction f() { own.clear(); }", []],
  ["no hook", "function f() { useThing(); const [, set] = useThing(); set(1); }", []],
  ["no other parameter", "function f(list) { list.push(1); }\nf([]);", []],
  ["no built-in module", 'import fs from "node:fs";\nfunction f() { fs.rmSync("a"); }', []],
])("a package's state may change through %s", (_, text, effects) => {
  expect(effectsIn(PACKAGE + text)).toEqual(effects);
});

it("a helper in another file counts only where the project's source uses packages", () => {
  const text = 'import { wipe } from "./wipe.js";\nfunction f() { wipe(); }';
  expect([true, false].map((modulesUsePackages) => effectsIn(text, { modulesUsePackages }))).toEqual([["wipe();"], []]);
});

it("a test may hand a package to the source", () => {
  const receivers = packageReceivers({ path: "a.test.js", text: `${PACKAGE}api.reset(store); other(make());` });
  expect(receivers).toEqual(["reset"]);
  expect(effectsIn("export function reset(s) { s.clear(); }", { receivers })).toEqual(["s.clear();"]);
});
