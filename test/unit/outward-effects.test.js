import { expect, it } from "vitest";
import { handsOnPackage, outwardEffects } from "../../src/languages/javascript/outward-effects.ts";

const fileWith = (code) => ({ path: "a.tsx", text: `import store, { make, useThing } from "store";\n${code}` });

it.each([
  ["a call", "function f() { store.clear(); }", ["store.clear();"]],
  ["an assignment", "function f() { store.size = 0; }", ["store.size = 0;"]],
  ["a required package", 'function f() { require("other").wipe(); }', ['require("other").wipe();']],
  ["an alias", "const a = make(), b = a.inner;\nfunction f() { b.clear(); }", ["b.clear();"]],
  ["a field", "class A { s = store; f() { this.s.clear(); } }", ["this.s.clear();"]],
  ["an injected field", "class A { @Inject() s; f() { this.s.clear(); } }", ["this.s.clear();"]],
  ["a helper", "const g = () => store.clear();\nfunction f() { g(); }", ["g();"]],
  ["a parameter", "const g = ({ s }) => { s.clear(); };", ["s.clear();"]],
  ["a constructor", "class A { constructor(private s) {} f() { this.s.clear(); } }", ["this.s.clear();"]],
  ["a setter", "let s = null;\nconst set = (x) => { s = x; };\nfunction f() { s.clear(); }", ["s.clear();"]],
  ["an object around it", "const all = { store };\nfunction f() { all.store.clear(); }", ["all.store.clear();"]],
  ["a loop's variable", "function f() { for (const s of [store]) s.clear(); }", ["s.clear();"]],
  ["no collection of its own", "const a = [], b = new Map();\nfunction f() { a.pop(); b.clear(); }", []],
  ["no field that it made", "class A { s = new Set(); f() { this.s.clear(); this.n = 0; } }", []],
  ["no hook", "function f() { useThing(); const [, set] = useThing(); set(1); }", []],
  ["no global", "function f() { console.log(1); }", []],
])("a package's state may change through %s", (_, code, effects) => {
  const file = fileWith(code);
  expect(outwardEffects(file).map(({ start, end }) => file.text.slice(start, end))).toEqual(effects);
});

it.each([
  ["api.reset(store);", true],
  ["new api.Service(store.inner);", true],
  ['const found = make("key");\napi(found);', true],
  ["const providers = [{ useValue: store }];", true],
  ["api.store = store;", true],
  ["const view = <Api store={store} />;", true],
  ["api(make({ a: 1 }));", true],
  ["api(new make());", true],
  ["make(store);", false],
  ["expect(api()).toBe(store.size);", false],
])("whether a test hands a package on: %s", (code, expected) => {
  const file = fileWith(`import api from "./api.js";\n${code}`);
  expect(handsOnPackage(file, (specifier) => specifier === "store")).toBe(expected);
});
