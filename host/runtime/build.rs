//! Digests the standard pack, so that no process has to when it starts.

use std::path::Path;
use std::{env, fs, io};

use sha2::{Digest, Sha256};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=pack");
    let out = env::var_os("OUT_DIR").expect("cargo sets it");
    for entry in fs::read_dir("pack")? {
        let entry = entry?;
        let digest = hex::encode(Sha256::digest(fs::read(entry.path())?));
        fs::write(
            Path::new(&out)
                .join(entry.file_name())
                .with_extension("sha256"),
            digest,
        )?;
    }
    Ok(())
}
