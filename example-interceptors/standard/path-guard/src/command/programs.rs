//! What common programs do with their arguments.

use crate::protection::Access::{self, Create, Load, Read, ReadTree, Unknown, Use, Write};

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
    /// Options whose value is a credential that it uses, and does not show.
    pub uses: &'static str,
    /// Options whose value is a file that it puts into the environment.
    pub loads: &'static str,
    /// Options that keep it from printing what the files hold.
    pub quiet: &'static str,
    /// Options that make it go into directories.
    pub recursive: &'static str,
    /// Options that make it write the files that it reads.
    pub in_place: &'static str,
}

/// Whatever the program, these take text.
pub const DATA_OPTIONS: &str = "--message --title --body --description --subject --grep --exclude \
    --exclude-dir --ignore --ignore-pattern --ignore-glob --filter --format --query --jq --set \
    --set-string --set-json --label --selector --field-selector --sort-by --define --namespace";

const fn with(operands: Operands) -> Program {
    Program {
        operands,
        data: "",
        reads: "",
        writes: "",
        uses: "",
        loads: "",
        quiet: "",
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
        "cat" | "tac" | "bat" | "head" | "tail" | "less" | "more" | "nl" | "cut" | "paste"
        | "join" | "comm" | "cmp" | "column" | "fold" | "rev" | "uniq" | "od" | "xxd" | "hexdump"
        | "strings" | "base64" | "zcat" | "hookcell" => with(Files(Read)),
        "wc" | "cksum" | "md5sum" | "sha1sum" | "sha256sum" | "shasum" => with(Files(Use)),
        "source" | "." => with(Files(Load)),
        "diff" => Program { data: "-x -I", quiet: "-q --brief", recursive: "-r --recursive", ..with(Files(Read)) },
        "sort" => Program { writes: "-o --output", ..with(Files(Read)) },
        "curl" => Program {
            data: "-A -u -X", reads: "-d -F -T -K", writes: "-o --output",
            uses: "-E --cert --key --proxy-cert --proxy-key --netrc-file", ..with(Files(Read))
        },
        "wget" => Program { writes: "-O --output-document -P", uses: "--private-key --certificate", ..with(Files(Read)) },
        "grep" | "egrep" | "fgrep" | "zgrep" => Program {
            data: "-e --regexp -A -B -C -m -d", reads: "-f --file --include", recursive: "-r -R --recursive",
            quiet: "-q -c -l -L --quiet --silent --count --files-with-matches", ..with(Script(Read))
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
        "tee" | "sponge" | "truncate" | "shred" | "unlink" => with(Files(Write)),
        "touch" => with(Files(Create)),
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
        "python" | "python3" | "node" => Program { data: "-c -e -p -m", ..with(Files(Unknown)) },
        "dotenv" | "dotenvx" | "godotenv" | "env-cmd" => Program { loads: "-e -f --file", ..with(Files(Unknown)) },
        "foreman" | "honcho" | "nf" => Program { loads: "-e", ..with(Files(Unknown)) },
        "docker" | "podman" => Program { uses: "--secret --ssh", ..with(Files(Unknown)) },
        "kubectl" | "oc" => Program { data: "-l -n", ..with(Files(Unknown)) },
        "aws" => Program { reads: "--body", ..with(Files(Unknown)) },
        "age" | "rage" | "mosh" => Program { uses: "-i", ..with(Files(Unknown)) },
        "ssh-keygen" => Program { data: "-C -N", uses: "-lf -yf -s", ..with(Files(Unknown)) },
        "openssl" => Program { uses: "-sign", ..with(Files(Unknown)) },
        "http-server" => Program { uses: "-K -C", ..with(Files(Unknown)) },
        "s3cmd" => Program { uses: "-c", ..with(Files(Unknown)) },
        "kinit" => Program { uses: "-t -kt", ..with(Files(Unknown)) },
        "apksigner" => Program { uses: "--ks", ..with(Files(Unknown)) },
        _ => with(Files(Unknown)),
    }
}

#[rustfmt::skip]
pub fn of_git(subcommand: &str) -> Program {
    use Operands::{Data, Files, Move, Script};
    match subcommand {
        "status" | "check-ignore" | "ls-files" | "ls-tree" | "branch" | "config" | "reset" | "update-index"
        | "switch" | "push" | "pull" | "fetch" | "rebase" | "remote" | "rev-list" | "rev-parse" => with(Data),
        "grep" => Program { data: "-e -A -B -C", reads: "-f", ..with(Script(Read)) },
        "rm" => Program { recursive: "-r", ..with(Files(Write)) },
        "checkout" | "restore" => Program { data: "-b -B", ..with(Files(Write)) },
        "mv" => with(Move),
        _ => Program { data: "-m -S -G", reads: "-F", writes: "--output", ..with(Files(Read)) },
    }
}
