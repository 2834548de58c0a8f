//! C, through wasi-sdk, zig or clang, with bindings generated here.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, bail};
use wit_bindgen_core::Files;

use crate::author::component;
use crate::author::language::{Language, PREPARE_LESS};
use crate::author::project::Project;
use crate::author::tool::Tool;

pub static LANGUAGE: Language = Language {
    name: "c",
    sdk: "sdk/c",
    targets: &[],
    slow_first_call: PREPARE_LESS,
    traces_lines: false,
    build,
};

const INSTALL: &str = "\
pipx install ziglang                                                # or
brew install zig                                                    # or
sudo apt-get install clang lld wasi-libc libclang-rt-dev-wasm32     # or set WASI_SDK_PATH";

/// clangd reads this file too, so that an editor sees what the compiler does.
const FLAGS_FILE: &str = "compile_flags.txt";

const FLAGS: [&str; 6] = [
    "-mexec-model=reactor",
    "-O2",
    // zig defines it when it optimises, and an assertion that is gone fails open.
    "-UNDEBUG",
    "-Wall",
    "-Wextra",
    // Far above clang's 64 KiB and far below zig's 16 MiB, which would count against the limit.
    "-Wl,-z,stack-size=1048576",
];

fn build(project: &Project, _: Option<&str>) -> Result<Vec<u8>> {
    let (program, mut compile) = compiler()?;
    let scratch = project.scratch()?;
    let module = scratch.join("module.wasm");
    compile.current_dir(&project.dir).args(FLAGS);
    compile.arg(format!("-DHC_NAME=\"{}\"", project.name));
    compile.arg("-I").arg(&scratch).arg("-o").arg(&module);

    let own = [sources(project, ".")?, sources(project, "src")?].concat();
    if own.is_empty() {
        bail!("{} has no .c file, nor has its src/", project.dir.display());
    }
    compile.args(own).args(sources(project, "sdk")?);
    compile.args(write_bindings(&scratch)?);
    compile.args(own_flags(&project.dir.join(FLAGS_FILE))?);

    let install = INSTALL;
    Tool { program, install }.run(&mut compile)?;
    let module = fs::read(&module).with_context(|| format!("cannot read {}", module.display()))?;
    without_dwarf(&module)
}

/// The first compiler that can build for WASI, as its name and the start of a command.
fn compiler() -> Result<(&'static str, Command)> {
    if let Some(sdk) = env::var_os("WASI_SDK_PATH") {
        let clang = std::path::absolute(sdk)?.join("bin").join("clang");
        let found = clang_for_wasi(&clang).with_context(|| {
            let clang = clang.display();
            format!("WASI_SDK_PATH: {clang} cannot build for WASI: name wasi-sdk's directory")
        })?;
        return Ok(("clang", found));
    }
    // The second is what PyPI's `ziglang` installs.
    for zig in ["zig", "python-zig"] {
        if Command::new(zig).arg("version").output().is_ok() {
            let mut command = Command::new(zig);
            command.args(["cc", "--target=wasm32-wasi"]);
            return Ok((zig, command));
        }
    }
    let found = ["/opt/wasi-sdk/bin/clang", "clang"].map(Path::new);
    let found = found
        .into_iter()
        .find_map(clang_for_wasi)
        .with_context(|| {
            let install = INSTALL.replace('\n', "\n  ");
            format!("no C compiler for WASI is on the PATH. Install one with:\n  {install}")
        })?;
    Ok(("clang", found))
}

/// A sysroot has its libc under the target's new name, its old one, or both.
fn clang_for_wasi(clang: &Path) -> Option<Command> {
    let has_libc = |target: &&str| {
        let question = [target, "-print-file-name=libc.a"];
        Command::new(clang)
            .args(question)
            .output()
            .is_ok_and(|answer| {
                let libc = String::from_utf8_lossy(&answer.stdout);
                libc.contains("wasm32") && Path::new(libc.trim_end()).is_file()
            })
    };
    let targets = ["--target=wasm32-wasip1", "--target=wasm32-wasi"];
    let target = targets.into_iter().find(has_libc)?;
    let mut command = Command::new(clang);
    // As with zig, an overflow of the stack then traps, and does not overwrite the data.
    command.args([target, "-Wl,--stack-first"]);
    Some(command)
}

/// The .c files in one folder of the project, by relative paths, which `assert` may embed.
fn sources(project: &Project, folder: &str) -> Result<Vec<PathBuf>> {
    let dir = project.dir.join(folder);
    let mut files = Vec::new();
    if dir.is_dir() {
        for entry in fs::read_dir(&dir).with_context(|| format!("cannot read {}", dir.display()))? {
            let name = entry?.file_name();
            let text = name.to_string_lossy();
            // Editors and macOS leave hidden files with the same ending.
            if text.ends_with(".c") && !text.starts_with('.') {
                files.push(Path::new(folder).join(name));
            }
        }
    }
    files.sort();
    Ok(files)
}

/// Returns the files to compile and link.
fn write_bindings(dir: &Path) -> Result<Vec<PathBuf>> {
    let (mut resolve, world) = component::world()?;
    let options = wit_bindgen_c::Opts {
        no_sig_flattening: true,
        ..Default::default()
    };
    let mut files = Files::default();
    options.build().generate(&mut resolve, world, &mut files)?;
    let mut inputs = Vec::new();
    for (name, content) in files.iter() {
        let path = dir.join(name);
        fs::write(&path, content).with_context(|| format!("cannot write {}", path.display()))?;
        if !name.ends_with(".h") {
            inputs.push(path);
        }
    }
    Ok(inputs)
}

/// One argument a line.
fn own_flags(file: &Path) -> Result<Vec<String>> {
    if !file.exists() {
        return Ok(Vec::new());
    }
    let text =
        fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display()))?;
    let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
    Ok(lines
        .filter(|line| !line.is_empty())
        .map(Into::into)
        .collect())
}

/// DWARF is most of the size, and holds this machine's paths. zig's own stripping would also drop
/// the function names that stack traces need.
fn without_dwarf(module: &[u8]) -> Result<Vec<u8>> {
    let (mut kept, mut start) = (Vec::new(), 0);
    for payload in wasmparser::Parser::new(0).parse_all(module) {
        let (end, is_dwarf) = match payload? {
            wasmparser::Payload::Version { range, .. } => (range.end, false),
            wasmparser::Payload::CustomSection(section) => {
                (section.range().end, section.name().starts_with(".debug_"))
            }
            other => match other.as_section() {
                Some((_, range)) => (range.end, false),
                None => continue,
            },
        };
        let end = usize::try_from(end)?;
        if !is_dwarf {
            kept.extend_from_slice(&module[start..end]);
        }
        start = end;
    }
    Ok(kept)
}
