// Builds the package when npm installs it from git. A global install leaves out the development dependencies that this needs.
import { execSync } from "node:child_process";
import fs from "node:fs";

const run = (command) => execSync(command, { stdio: "inherit" });

if (!fs.existsSync("node_modules/typescript"))
  run("npm ci --global=false --prefix=. --include=dev --ignore-scripts --no-audit");
run("npm run build --global=false --prefix=.");
