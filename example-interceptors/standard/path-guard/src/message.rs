//! What a deny or a question says. It names the rule and never the path, which is payload.

use crate::protection::Access;

pub const UNREADABLE: &str = "The files that this call uses cannot be told, because it is malformed \
    or too large, so it might reach a protected one. Check its syntax, or split it up. The user can \
    let such calls through with `allow_unreadable = true` in path-guard's settings.";

const EXEMPT: &str = "The user can let it through with `hookcell allow`.";

pub fn credential(glob: &str, access: Access, is_above: bool) -> String {
    let (what, instead) = match access {
        Access::Write | Access::WriteTree | Access::Create => (
            "This would change or remove credentials",
            "They may be the only copy, or decide who can log in. Tell the user what to change; a \
             missing env file can be made from its example with `cp -n`.",
        ),
        Access::Printed => (
            "This loads credentials and then prints variables",
            "The values would reach the model and its logs. Run the program without printing \
             them; `${NAME:+set}` tells whether one is set.",
        ),
        _ if is_above => (
            "This reads a whole directory that holds credentials",
            "They could reach the model or leave this machine. Name only the files that you need.",
        ),
        _ => (
            "This could show or copy credentials",
            "They could reach the model or leave this machine. Read an example file, let the \
             program load the file itself (`--env-file`, `--key`), or ask the user to do this step.",
        ),
    };
    format!("{what} (`{glob}`). {instead} {EXEMPT}")
}

pub fn credential_use(glob: &str) -> String {
    format!(
        "This hands credentials (`{glob}`) to a program, which could show or send them. Ask the user \
         to do this step. The user can let it through with `allow_use = true` in path-guard's settings."
    )
}

pub fn read_only(glob: &str, reason: &str, is_certain: bool) -> String {
    let verb = if is_certain { "would" } else { "may" };
    let why = match reason {
        "hookcell_file" => "It is one of Hookcell's own, so a change could switch the guards off.",
        "hook_settings" => {
            "It sets up an agent's hooks or servers, so a change could switch the guards off."
        }
        _ => "The policy lists it as `read_only`.",
    };
    let way_out = match reason {
        "hookcell_file" => "Only `exempt` in path-guard's settings lets it through.",
        _ => EXEMPT,
    };
    format!(
        "This {verb} change a protected file (`{glob}`). {why} You may read it; tell the user what \
         should change. {way_out}"
    )
}
