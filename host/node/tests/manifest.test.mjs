import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { parse } from "smol-toml";

import { PACKAGE, ROOT } from "./support.mjs";

const read = (...path) => readFileSync(join(...path), "utf8");

test("an install from git gets the same package as the tarball, at the crates' version", () => {
  const tarball = JSON.parse(read(PACKAGE, "package.json"));
  const git = JSON.parse(read(ROOT, "package.json").replaceAll("host/node/dist", "dist"));
  const keys = Object.keys(git).filter(
    (key) => !["description", "private", "scripts"].includes(key),
  );
  for (const key of keys) assert.deepEqual(git[key], tarball[key], key);
  assert.equal(tarball.version, parse(read(ROOT, "Cargo.toml")).workspace.package.version);
});

test("the packages that cannot hold a link have a true copy of the licence", () => {
  for (const name of ["node", "python"]) {
    assert.equal(read(ROOT, "host", name, "LICENSE"), read(ROOT, "LICENSE"));
  }
});
