//! What common programs do with their arguments.

use crate::protection::Access::{self, Read, ReadTree, Unknown, Write};

/// What a program does with the arguments that are no options.
#[derive(Clone, Copy)]
pub enum Operands {
    /// They are text, or only their names are looked at.
    Data,
    Files(Access),
    /// A pattern or script, unless an option gives it, and then files.
    Script(Access),
    /// Sources, and then a destination.
    Copy,
    Move,
    Link,
    Attributes,
    Archive,
}

/// Each list of options is set apart by spaces.
#[derive(Clone, Copy)]
pub struct Program {
    pub operands: Operands,
    /// Options whose value is no file.
    pub data: &'static str,
    /// Options whose value is a file that is read.
    pub reads: &'static str,
    /// Options whose value is a file that is written.
    pub writes: &'static str,
    /// Options that make it go into directories.
    pub recursive: &'static str,
    /// Options that make it write the files that it reads.
    pub in_place: &'static str,
}

/// Whatever the program, these take text.
pub const DATA_OPTIONS: &str = "--message --title --body --description --subject --grep --exclude \
    --exclude-dir --ignore --ignore-pattern --ignore-glob --filter --format --query";

const fn with(operands: Operands) -> Program {
    Program {
        operands,
        data: "",
        reads: "",
        writes: "",
        recursive: "",
        in_place: "",
    }
}

#[rustfmt::skip]
pub fn named(name: &str) -> Program {
    use Operands::{Archive, Attributes, Copy, Data, Files, Link, Move, Script};
    match name {
        "echo" | "printf" | "ls" | "dir" | "tree" | "du" | "df" | "stat" | "file" | "test" | "[" | "[["
        | "cd" | "pushd" | "mkdir" | "rmdir" | "basename" | "dirname" | "realpath" | "readlink"
        | "which" | "type" | "locate" | "export" | "declare" | "local" | "read" | "alias" | "tr"
        | "man" | "find" | "fd" | "ssh-add" | "virtualenv" | ":" | "true" => with(Data),
        "cat" | "tac" | "bat" | "head" | "tail" | "less" | "more" | "nl" | "wc" | "cut" | "paste"
        | "join" | "comm" | "cmp" | "column" | "fold" | "rev" | "uniq" | "od" | "xxd" | "hexdump"
        | "strings" | "base64" | "zcat" | "cksum" | "md5sum" | "sha1sum" | "sha256sum" | "shasum"
        | "source" | "." | "hookcell" => with(Files(Read)),
        "diff" => Program { data: "-x -I", recursive: "-r --recursive", ..with(Files(Read)) },
        "sort" => Program { writes: "-o --output", ..with(Files(Read)) },
        "curl" => Program { data: "-A -u -X", reads: "-d -F -T -K", writes: "-o --output", ..with(Files(Read)) },
        "wget" => Program { writes: "-O --output-document -P", ..with(Files(Read)) },
        "grep" | "egrep" | "fgrep" | "zgrep" => Program {
            data: "-e --regexp -A -B -C -m -d", reads: "-f --file --include", recursive: "-r -R --recursive",
            ..with(Script(Read))
        },
        "rg" | "ag" | "ack" => Program {
            data: "-e --regexp -A -B -C -m -t -T --type -r --replace", reads: "-f --file -g --glob",
            ..with(Script(ReadTree))
        },
        "sed" | "gsed" => Program { data: "-e --expression", reads: "-f --file", in_place: "-i --in-place", ..with(Script(Read)) },
        "perl" | "ruby" => Program { data: "-e", in_place: "-i", ..with(Files(Unknown)) },
        "awk" | "gawk" | "mawk" => Program { data: "-F -v", reads: "-f", ..with(Script(Read)) },
        "jq" | "yq" => Program { data: "--arg --argjson --indent", reads: "-f", in_place: "-i --inplace", ..with(Script(Read)) },
        "rm" => Program { recursive: "-r -R --recursive", ..with(Files(Write)) },
        "trash" | "trash-put" => with(Files(Access::WriteTree)),
        "tee" | "sponge" | "truncate" | "shred" | "unlink" | "touch" => with(Files(Write)),
        "patch" => Program { reads: "-i --input", ..with(Files(Write)) },
        "cp" | "install" => Program { writes: "-t --target-directory", recursive: "-r -R -a --recursive --archive", ..with(Copy) },
        "rsync" => Program { data: "-e --rsh", recursive: "-r -a --recursive --archive", ..with(Copy) },
        "mv" => Program { writes: "-t --target-directory", ..with(Move) },
        "ln" => Program { writes: "-t --target-directory", ..with(Link) },
        // SSH uses a key without showing it, and would find the usual ones by itself.
        "scp" => Program { data: "-i -o -F -P", recursive: "-r", ..with(Copy) },
        "ssh" | "sftp" | "ssh-copy-id" | "autossh" => Program { data: "-i -o -F -S", ..with(Files(Read)) },
        "chmod" | "chown" | "chgrp" | "chattr" | "setfacl" => Program { recursive: "-R --recursive", ..with(Attributes) },
        "tar" | "gtar" | "bsdtar" => Program { reads: "-f --file -C --directory -T -X", ..with(Archive) },
        "zip" | "7z" | "7za" => Program { data: "-x", ..with(Files(ReadTree)) },
        "unzip" => Program { data: "-x", writes: "-d", ..with(Files(Read)) },
        "python" | "python3" | "node" => Program { data: "-c -e -p", ..with(Files(Unknown)) },
        _ => with(Files(Unknown)),
    }
}

#[rustfmt::skip]
pub fn of_git(subcommand: &str) -> Program {
    use Operands::{Data, Files, Move, Script};
    match subcommand {
        "status" | "check-ignore" | "ls-files" | "ls-tree" | "branch" | "config" | "reset" | "update-index" => with(Data),
        "grep" => Program { data: "-e -A -B -C", reads: "-f", ..with(Script(Read)) },
        "rm" => Program { recursive: "-r", ..with(Files(Write)) },
        "checkout" | "restore" => Program { data: "-b -B", ..with(Files(Write)) },
        "mv" => with(Move),
        _ => Program { data: "-m -S -G", reads: "-F", writes: "--output", ..with(Files(Read)) },
    }
}
