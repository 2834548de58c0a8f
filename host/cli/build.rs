//! Lists the files that `hookcell new` writes, for `src/author/embedded.rs` to include, and says how
//! the binary is linked.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

/// What tools leave behind in a source folder.
const LEFTOVERS: [&str; 9] = [
    ".DS_Store",
    ".build",
    ".mypy_cache",
    ".pytest_cache",
    ".ruff_cache",
    "__pycache__",
    "dist",
    "node_modules",
    "target",
];

fn main() -> io::Result<()> {
    pack_relocations();
    let mut files = Vec::new();
    for root in ["sdk", "templates", "wit"] {
        println!("cargo::rerun-if-changed={root}");
        walk(root, &mut files)?;
    }
    files.sort();
    let mut table = String::from("&[\n");
    for file in files {
        // `cargo package` drops a folder that holds a Cargo.toml, so that is kept as Cargo.toml.in.
        let name = file.strip_suffix(".in").unwrap_or(&file);
        let text = format!("include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/\", {file:?}))");
        writeln!(table, "({name:?}, {text}),").expect("writing to a string");
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("set by cargo"));
    fs::write(out.join("embedded.rs"), table + "]")
}

fn walk(path: &str, files: &mut Vec<String>) -> io::Result<()> {
    if !Path::new(path).is_dir() {
        files.push(path.to_owned());
        return Ok(());
    }
    for entry in fs::read_dir(path)? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        if !LEFTOVERS.contains(&name.as_str()) {
            walk(&format!("{path}/{name}"), files)?;
        }
    }
    Ok(())
}

/// A hook is a new process for each step, and would read two megabytes of relocations before it
/// starts. Only glibc 2.36 and later can unpack them.
fn pack_relocations() {
    let is_native = env::var_os("HOST") == env::var_os("TARGET");
    if is_native && glibc().is_some_and(|version| version >= (2, 36)) {
        println!("cargo::rustc-link-arg-bins=-Wl,-z,pack-relative-relocs");
    }
}

fn glibc() -> Option<(u32, u32)> {
    let output = Command::new("getconf").arg("GNU_LIBC_VERSION").output();
    let text = String::from_utf8(output.ok()?.stdout).ok()?;
    let mut numbers = text.trim().strip_prefix("glibc ")?.split('.');
    Some((numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?))
}
