// Builds the package in dist/: the JavaScript, its types, and the native part.
// It makes a release build, unless HOOKCELL_PREBUILT names a directory such as target/debug.

import { execFileSync } from "node:child_process";
import { copyFileSync, existsSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, resolve } from "node:path";
import { fileURLToPath } from "node:url";

const here = fileURLToPath(new URL(".", import.meta.url));

function buildAddon() {
  // With these packages, dependencies get the features that the command and the wheel give them.
  const packages = ["cli", "python", "node"].map((name) => `--package=hookcell-${name}`);
  const flags = ["--release", "--locked", "--lib", "--message-format=json-render-diagnostics"];
  const options = { cwd: here, stdio: ["ignore", "pipe", "inherit"], maxBuffer: Infinity };
  let output;
  try {
    output = execFileSync("cargo", ["build", ...flags, ...packages], options);
  } catch (error) {
    if (error.code !== "ENOENT") throw error;
    console.error(
      "hookcell: building from source needs Rust 1.95 (https://rustup.rs) and a C compiler",
    );
    process.exit(1);
  }
  const messages = String(output)
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const built = messages.find((one) => one.filenames && one.target.name === "hookcell_node");
  return built.filenames[0];
}

const prebuilt = process.env.HOOKCELL_PREBUILT;
const library = `libhookcell_node.${process.platform === "darwin" ? "dylib" : "so"}`;
const addon = prebuilt ? resolve(prebuilt, library) : buildAddon();
rmSync(resolve(here, "dist"), { recursive: true, force: true });
const tsc = createRequire(import.meta.url).resolve("typescript/bin/tsc");
execFileSync(process.execPath, [tsc, "--project", here], { stdio: "inherit" });
copyFileSync(addon, resolve(here, `dist/hookcell.${process.platform}-${process.arch}.node`));
// `just release` puts the notices beside what it has built.
const notices = resolve(dirname(addon), "THIRD-PARTY-NOTICES");
if (existsSync(notices)) copyFileSync(notices, resolve(here, "dist/THIRD-PARTY-NOTICES"));
