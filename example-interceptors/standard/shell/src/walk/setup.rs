//! Tools that print a script for `eval`, which sets variables and defines functions.

use crate::{Arg, Options};

/// Programs, and the subcommands with which they print such a script.
#[rustfmt::skip]
const SUBCOMMANDS: &[(&str, &str)] = &[
    ("pyenv rbenv nodenv goenv jenv plenv phpenv luaenv exenv swiftenv scalaenv", "init virtualenv-init"),
    ("starship zoxide atuin oh-my-posh mcfly frum", "init"),
    ("brew devbox", "shellenv"),
    ("direnv", "hook export"),
    ("mise rtx vfox proto", "activate env hook-env"),
    ("fnm opam docker-machine go hermit", "env"),
    ("conda mamba micromamba", "shell shell.bash shell.zsh shell.posix"),
    ("minikube", "docker-env podman-env"),
    ("crc", "oc-env podman-env"),
    ("pixi", "shell-hook"),
    ("nix", "print-dev-env"),
    ("flox", "activate"),
    ("luarocks", "path"),
    ("op", "signin"),
    ("uv", "generate-shell-completion"),
];

/// Programs, and the two words with which they do.
const PAIRS: &[(&str, [&str; 2])] = &[
    ("aws", ["configure", "export-credentials"]),
    ("cargo", ["llvm-cov", "show-env"]),
    ("devbox", ["global", "shellenv"]),
    ("opam", ["config", "env"]),
    ("pdm", ["venv", "activate"]),
    ("poetry", ["env", "activate"]),
];

/// The options of these tools that take a value before the subcommand.
const VALUED: &str = "-a -t -p -C --profile --shell --cd";

pub(super) fn prints_setup(name: &str, args: &[Arg]) -> bool {
    let options = Options::anywhere(args, VALUED);
    let word = |at: usize| options.operands.get(at).map_or("", |it| it.text());
    let is_in = |list: &str, word: &str| list.split(' ').any(|it| it == word);
    match name {
        // With an operand these run it, and print what it prints.
        "ssh-agent" | "gpg-agent" | "dbus-launch" => options.operands.is_empty(),
        "dircolors"
        | "lesspipe"
        | "lesspipe.sh"
        | "path_helper"
        | "keychain"
        | "register-python-argcomplete" => true,
        "fzf" => options.has("--bash --zsh"),
        "thefuck" => options.has("--alias"),
        "perl" => args
            .last()
            .is_some_and(|it| it.text().starts_with("-Mlocal::lib")),
        "echo" | "printf" | "cat" => false,
        _ => {
            matches!(word(0), "completion" | "completions")
                && matches!(word(1), "" | "bash" | "zsh")
                || (SUBCOMMANDS.iter()).any(|it| is_in(it.0, name) && is_in(it.1, word(0)))
                || PAIRS.contains(&(name, [word(0), word(1)]))
        }
    }
}
