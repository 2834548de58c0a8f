//! Writes to disk devices.

use shell::{Arg, Invocation, Options, Place, UNKNOWN};

use crate::hazard::{Hazard, Reason};

/// How the names of disks in `/dev` start on Linux, macOS and the BSDs.
#[rustfmt::skip]
const DISKS: &[&str] = &[
    "sd", "hd", "vd", "xvd", "nvme", "mmcblk", "dm-", "mtd", "dasd", "root", "disk", "rdisk",
];

/// Those that a number follows.
#[rustfmt::skip]
const NUMBERED: &[&str] = &[
    "md", "loop", "nbd", "rbd", "drbd", "bcache", "pmem", "zd", "ada", "da", "nda", "nvd", "vtbd",
];

/// Any other directory of `/dev` may be a volume group, as in `/dev/vg0/home`.
#[rustfmt::skip]
const NO_VOLUMES: &[&str] = &[
    "fd", "pts", "shm", "tcp", "udp", "mqueue", "hugepages", "bus", "usb", "serial", "input", "snd",
    "dri", "net", "cpu", "null",
];

fn writes_disk() -> Hazard {
    Hazard::new(
        Reason::WritesDisk,
        "A write to a disk device",
        "destroys the files on it",
        "Work on an image file, or ask the user to do it.",
    )
}

/// The hazard for a write to `file`.
pub fn written(place: &Place, file: &Arg) -> Option<Hazard> {
    let path = place.locate(file);
    let name = path.below("/dev")?;
    let is_disk = match name.split_once('/') {
        _ if name.starts_with(UNKNOWN) => return Some(Hazard::unknown_target()),
        Some((directory, _)) => !NO_VOLUMES.contains(&directory),
        None => {
            let start = name.find(['*', '?', '[']).map(|at| &name[..at]);
            let could_be = |disk: &str| start.is_some_and(|start| disk.starts_with(start));
            let stem = name.split(|c: char| !c.is_ascii_alphabetic()).next();
            DISKS.iter().any(|it| name.starts_with(it) || could_be(it))
                || NUMBERED.iter().any(|it| stem == Some(it) || could_be(it))
        }
    };
    is_disk.then(writes_disk)
}

pub fn judge(command: &Invocation) -> Option<Hazard> {
    let Invocation { args, place, .. } = command;
    let name = command.name.as_str();
    match formats(name, args) {
        Some(true) if name == "diskutil" => Some(writes_disk()),
        Some(true) => {
            let hazard = args.iter().find_map(|it| written(place, it));
            // These tools are made for disks, so what they are given at run time is likely one.
            let is_unknown = args.last().is_some_and(|it| it.text() == "\0");
            hazard.or(is_unknown.then(Hazard::unknown_target))
        }
        Some(false) => None,
        None => Hazard::gravest(
            outputs(name, args)
                .iter()
                .filter_map(|it| written(place, it)),
        ),
    }
}

/// For a tool that is made for disks, whether it changes the one that it is given.
fn formats(name: &str, args: &[Arg]) -> Option<bool> {
    let has = |names| Options::anywhere(args, "").has(names);
    let says = |words: &str| {
        let mut words = words.split_ascii_whitespace();
        words.any(|word| args.iter().any(|it| it.text().eq_ignore_ascii_case(word)))
    };
    Some(match name.split(['.', '_']).next()? {
        "mkfs" | "newfs" | "mke2fs" | "mkdosfs" | "mkntfs" | "mkexfatfs" | "mkswap"
        | "blkdiscard" | "pvcreate" | "pvremove" | "lvremove" => true,
        "wipefs" => has("-a --all -o --offset") && !has("-n --no-act"),
        "fdisk" | "gdisk" | "cfdisk" | "cgdisk" => !has("-l --list -x --list-details -s"),
        "sfdisk" => !has("-l --list -d --dump -J --json -s -F -V --verify -n --no-act"),
        "sgdisk" => has(
            "-z --zap -Z --zap-all -o --clear -n --new -d --delete -t --typecode \
                         -l --load-backup -R --replicate -g --mbrtogpt -N --largest-new",
        ),
        "parted" => {
            says("mklabel mktable mkpart rm resizepart set toggle name")
                || !(has("-l --list") || says("print p align-check"))
        }
        "badblocks" => has("-w"),
        "cryptsetup" => says("luksFormat luksErase erase reencrypt"),
        "nvme" => says("format sanitize write write-zeroes delete-ns"),
        "mdadm" => says("-C --create --zero-superblock"),
        "zpool" => says("create labelclear"),
        "hdparm" => says("--security-erase --security-erase-enhanced --write-sector"),
        "diskutil" => says(
            "eraseDisk eraseVolume reformat partitionDisk zeroDisk randomDisk \
                            secureErase deleteContainer deleteVolume",
        ),
        _ => return None,
    })
}

/// The files that a program for ordinary files writes.
fn outputs(name: &str, args: &[Arg]) -> Vec<Arg> {
    let operands = |valued| {
        Options::anywhere(args, valued)
            .operands
            .into_iter()
            .cloned()
    };
    let values = |names| {
        Options::anywhere(args, names)
            .values(names)
            .cloned()
            .collect()
    };
    match name {
        "dd" | "gdd" | "dcfldd" | "dc3dd" => {
            let output = |it: &Arg| Some(it.with_text(it.text().strip_prefix("of=")?));
            args.iter().filter_map(output).collect()
        }
        "tee" | "sponge" | "shred" | "wipe" | "truncate" => operands("--random-source").collect(),
        "cp" | "mv" | "install" | "rsync" => operands("").skip(1).last().into_iter().collect(),
        "ddrescue" => operands("-b -c -i -o -r -s").skip(1).collect(),
        "curl" | "pv" | "sort" => values("-o --output"),
        "wget" => values("-O --output-document"),
        "tar" if Options::anywhere(args, "-f").has("-c --create") => values("-f --file"),
        _ => Vec::new(),
    }
}
