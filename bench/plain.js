import { measure } from "./measure.js";
import { PROJECTS, prepare } from "./projects.js";

/** Commands that run just the files that they are given. */
const FOR_FILES = {
  pytest: "python -m pytest -q",
  "node-test": "node --test",
  mocha: "mocha --no-config --timeout 20000",
};

/** The project's own test command, on some files or on all. `wrapper` is a command that starts it. */
export function plainRun(name, files = [], limitSeconds = undefined, wrapper = []) {
  const { runner, command } = PROJECTS[name];
  const setUp = name === "pg-protocol" ? " -r ts-node/register/transpile-only" : "";
  const line = files.length > 0 || !command ? `${FOR_FILES[runner] ?? command}${setUp} ${files.join(" ")}` : command;
  return measure(prepare(name), [...wrapper, "sh", "-c", line], limitSeconds);
}
