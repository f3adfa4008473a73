// Makes git repositories from published packages: `main` holds one version, and `change` may hold a later one.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

export const HOME = process.env.REDPROOF_BENCH_DIR ?? path.join(os.tmpdir(), "redproof-bench");
export const PROJECTS = JSON.parse(fs.readFileSync(new URL("projects.json", import.meta.url), "utf8"));

export const sh = (cwd, command, ...args) => execFileSync(command, args, { cwd, encoding: "utf8", stdio: "pipe" });
export const npmInstall = (cwd, ...args) =>
  sh(cwd, "npm", "install", "--ignore-scripts", "--legacy-peer-deps", "--no-package-lock", ...args);

export function writeFiles(dir, files) {
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(dir, name)), { recursive: true });
    fs.writeFileSync(path.join(dir, name), text);
  }
}

export function commit(dir, message) {
  sh(dir, "git", "add", "-A");
  sh(dir, "git", "-c", "user.name=bench", "-c", "user.email=bench@example.invalid", "commit", "-qm", message);
}

/** Builds a folder under HOME, unless an earlier run has finished doing so. */
export function built(name, build) {
  const dir = path.join(HOME, name);
  if (!fs.existsSync(`${dir}.ready`)) {
    fs.rmSync(dir, { recursive: true, force: true });
    fs.mkdirSync(dir, { recursive: true });
    build(dir);
    fs.writeFileSync(`${dir}.ready`, "");
  }
  return dir;
}

function unpack(dir, download) {
  const downloads = fs.mkdtempSync(path.join(HOME, "download-"));
  download(downloads);
  sh(dir, "git", "rm", "-rqf", "--ignore-unmatch", ".");
  sh(
    dir,
    "tar",
    "xzf",
    path.join(downloads, fs.readdirSync(downloads)[0]),
    "--strip-components=1",
    "--no-same-owner",
    "--touch",
  );
  fs.rmSync(downloads, { recursive: true });
}

function commitNpmVersion(dir, project, version) {
  unpack(dir, (to) => sh(to, "npm", "pack", "--ignore-scripts", `${project.package}@${version}`));
  for (const name of project.remove) fs.rmSync(path.join(dir, name), { recursive: true, force: true });
  const {
    peerDependencies: _,
    packageManager: __,
    ...manifest
  } = JSON.parse(fs.readFileSync(path.join(dir, "package.json"), "utf8"));
  const devDependencies = Object.fromEntries(project.install.map((spec) => spec.split(/(?<=.)@/)));
  const text = JSON.stringify({ ...manifest, scripts: { test: project.command }, devDependencies }, null, 2);
  writeFiles(dir, { ...project.files, ".gitignore": "node_modules\n", "package.json": text });
  commit(dir, version);
}

/** Installs the project's dependencies, and any `others`, in a checkout of it. */
export function install(name, dir, ...others) {
  if (PROJECTS[name].runner !== "pytest") return npmInstall(dir, ...others);
  sh(dir, "python3", "-m", "venv", ".venv");
  return sh(dir, ".venv/bin/pip", "install", "-e", ".", ...others, ...PROJECTS[name].install);
}

export function prepare(name) {
  const project = PROJECTS[name];
  return built(name, (dir) => {
    sh(dir, "git", "init", "-qb", "main");
    if (project.runner === "pytest") {
      unpack(dir, (to) =>
        sh(
          to,
          "python3",
          "-m",
          "pip",
          "download",
          "--no-deps",
          "--no-binary",
          project.package,
          `${project.package}==${project.head}`,
        ),
      );
      writeFiles(dir, { ".gitignore": ".venv\n__pycache__\n.coverage\ncoverage.xml\n*.egg-info\n" });
      commit(dir, project.head);
    } else {
      if (project.base) {
        commitNpmVersion(dir, project, project.base);
        sh(dir, "git", "checkout", "-qb", "change");
      }
      commitNpmVersion(dir, project, project.head);
    }
    install(name, dir);
  });
}
