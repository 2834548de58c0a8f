//! Tells a network disk from a local one.

use std::path::Path;

const NETWORK_FILE_SYSTEMS: &[&str] = &[
    "9p",
    "afpfs",
    "afs",
    "beegfs",
    "ceph",
    "ceph-fuse",
    "cifs",
    "davfs",
    "gcsfuse",
    "glusterfs",
    "gpfs",
    "juicefs",
    "lustre",
    "nfs",
    "nfs4",
    "rclone",
    "s3fs",
    "smb3",
    "smbfs",
    "sshfs",
    "webdav",
];

/// The kind of network file system that holds `path`, or will once it exists. `None` for any other.
pub fn network_file_system(path: &Path) -> Option<String> {
    let path = std::path::absolute(path).ok()?;
    let real = path.ancestors().find_map(|part| part.canonicalize().ok())?;
    let kind = file_system(&real)?;
    let name = kind.strip_prefix("fuse.").unwrap_or(&kind);
    NETWORK_FILE_SYSTEMS.contains(&name).then_some(kind)
}

/// `statfs` would not do, since it gives one number for everything that is mounted through FUSE.
#[cfg(not(target_os = "macos"))]
fn file_system(path: &Path) -> Option<String> {
    let table = std::fs::read("/proc/self/mounts").ok()?;
    let table = String::from_utf8_lossy(&table);
    let mounts = table.lines().filter_map(|line| {
        let mut fields = line.split(' ').skip(1);
        Some((fields.next()?.replace("\\040", " "), fields.next()?))
    });
    // Of two mounts at one place, the later hides the earlier.
    let holding = mounts.filter(|(place, _)| path.starts_with(place));
    let (_, kind) = holding.max_by_key(|(place, _)| place.len())?;
    Some(kind.to_owned())
}

#[cfg(target_os = "macos")]
fn file_system(path: &Path) -> Option<String> {
    let name = rustix::fs::statfs(path).ok()?.f_fstypename;
    let letters = name.into_iter().take_while(|letter| *letter != 0);
    Some(letters.map(|letter| char::from(letter as u8)).collect())
}
