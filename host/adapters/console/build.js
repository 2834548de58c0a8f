// Builds the page into dist/. With --check it writes nothing, and fails if dist/ is stale.

import { mkdirSync, readFileSync, existsSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

import { buildSync } from "esbuild";

process.chdir(fileURLToPath(new URL(".", import.meta.url)));

// The libraries' licences ask that their text goes wherever their code does.
const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));
const licences = Object.entries(dependencies).map(
  ([name, version]) => `${name} ${version}\n\n${readFileSync(`node_modules/${name}/LICENSE`)}`,
);

const { outputFiles } = buildSync({
  absWorkingDir: process.cwd(),
  entryPoints: [
    { in: "src/main.tsx", out: "console" },
    { in: "src/styles/all.css", out: "console" },
    { in: "src/index.html", out: "index" },
  ],
  loader: { ".html": "copy" },
  footer: { js: `/*\n${licences.join("\n")}*/` },
  bundle: true,
  minify: true,
  target: ["chrome114", "firefox135", "safari18"],
  outdir: "dist",
  write: false,
});

for (const { path, contents } of outputFiles) {
  if (!process.argv.includes("--check")) {
    mkdirSync("dist", { recursive: true });
    writeFileSync(path, contents);
  } else if (!existsSync(path) || !readFileSync(path).equals(contents)) {
    console.error(`${path} does not match its sources: run \`just console\`, and commit it`);
    process.exitCode = 1;
  }
}
