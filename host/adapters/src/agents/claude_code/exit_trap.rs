//! Gets a shell command's output to the hook before Claude Code acts on it.
//!
//! Two things would otherwise take a secret past the hook. Claude Code accepts a new output only from
//! a command that exits with 0. And if an output shows a file, as that of `cat` does, it watches the
//! file and sends the model its later changes, with no hook.
//!
//! Changing the command would change what the user's permission rules match. But Claude Code runs the
//! script in `$CLAUDE_ENV_FILE` before each command, in the same shell, and the output goes to a file.
//! So that script sets an exit trap, which asks whether the output has to be replaced. Only then does
//! it add any exit code to the output, move the output aside for the hook, and exit with 0.
//!
//! Where the trap does not run, the hook gets the output as usual, and stops the turn if it must.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use serde_json::value::{RawValue, to_raw_value};

use crate::agents::claude_style::event::{EventName, tool_name};
use crate::agents::payload::Payload;

/// Ends the name of an empty file beside the output of a command that runs in the background. The trap
/// leaves that command alone: the model is told only its exit code, and reads the output with a tool.
const IN_BACKGROUND: &str = ".hookcell-background";

/// Ends the name of the file to which an output was moved.
const MOVED: &str = ".hookcell-output";

/// Stands in place of such an output, before the path of that file.
const MOVED_TO: &str = "Hookcell moved this output to ";

/// Claude Code shows only the start of a longer output. It stays in place, so that this still happens.
const MAX_MOVED_BYTES: u64 = 30_000;

/// The member that marks a payload whose output was put back.
const RESTORED: &str = "hookcell_restored";

const RESPONSE: &str = "tool_response";

type Response = BTreeMap<String, Box<RawValue>>;

/// Sets the trap at a session's start, and does the hook's part after a command.
///
/// A failure is not reported, since it leaves things as they would be with no trap.
pub fn prepare(payload: &mut Payload, precheck: &dyn Fn() -> Option<String>) {
    match EventName::of(payload) {
        // The trap finds the output through `/proc`.
        EventName::SessionStart if cfg!(target_os = "linux") => {
            if let Some(file) = std::env::var_os("CLAUDE_ENV_FILE")
                && let Some(precheck) = precheck()
            {
                append_once(Path::new(&file), &script(&precheck)).ok();
            }
        }
        EventName::PostToolUse if tool_name(payload) == "Bash" => {
            let response: Response = payload.get(RESPONSE).unwrap_or_default();
            if let Some(output) = text(&response, "backgroundOutputPath") {
                File::create_new(output + IN_BACKGROUND).ok();
            } else if let Some(response) = restored(response) {
                payload.set(RESPONSE, response);
                payload.set(RESTORED, RawValue::TRUE.to_owned());
            }
        }
        _ => {}
    }
}

/// Whether the trap moved the output aside. Claude Code then has it only if the reply gives it.
pub fn moved_the_output(payload: &Payload) -> bool {
    payload.raw(RESTORED).is_some()
}

/// For Bash and Zsh. The command may have set `-e`, `-u` or `-x`, or redirected its stdout.
///
/// The exit code goes first, where the start of a long output shows it. If no file can be written
/// beside the output, it goes last.
fn script(precheck: &str) -> String {
    format!(
        r#"__hookcell_status() {{ [ "$1" = 0 ] || printf 'Exit code %s\n' "$1"; }}
__hookcell_exit() {{
  [ "$2" -ef /proc/self/fd/1 ] && [ -f "$2" ] && [ -s "$2" ] &&
    {precheck} <"$2" >/dev/null && [ ! -e "$2{IN_BACKGROUND}" ] || return 0
  if ! {{ __hookcell_status "$1"; command cat "$2"; }} >|"$2{MOVED}"; then
    echo; __hookcell_status "$1"
  elif [ "$(command wc -c <"$2{MOVED}")" -le {MAX_MOVED_BYTES} ]; then
    printf '{MOVED_TO}%s\n' "$2{MOVED}" >|"$2"
  else
    command cat "$2{MOVED}" >|"$2" && command rm "$2{MOVED}"
  fi
  exit 0
}}
{{ __hookcell_output=$(command readlink /proc/self/fd/3 2>/dev/null); }} 3>&1 || true
trap '{{ __hookcell_exit $? "$__hookcell_output"; }} 2>/dev/null' EXIT
"#
    )
}

/// A session starts again when it is resumed or compacted, and the file stays.
fn append_once(path: &Path, script: &str) -> io::Result<()> {
    if fs::read_to_string(path).is_ok_and(|text| text.contains(script)) {
        return Ok(());
    }
    let mut file = File::options().append(true).create(true).open(path)?;
    file.write_all(format!("\n{script}").as_bytes())
}

/// `response` with the output that the trap moved aside, if it did.
fn restored(mut response: Response) -> Option<Box<RawValue>> {
    let stdout = text(&response, "stdout")?;
    let rest = stdout.strip_prefix(MOVED_TO)?;
    // A process that outlived the command may have written more.
    let (path, later) = rest.split_once('\n').unwrap_or((rest, ""));
    // Any command can print these words, and must not make the hook read another file with them.
    let found = fs::symlink_metadata(path).ok()?;
    if !(path.ends_with(MOVED) && found.is_file() && found.len() <= MAX_MOVED_BYTES) {
        return None;
    }
    let output = String::from_utf8_lossy(&fs::read(path).ok()?).into_owned() + later;
    fs::remove_file(path).ok();
    response.insert("stdout".into(), to_raw_value(output.trim_end()).ok()?);
    to_raw_value(&response).ok()
}

fn text(response: &Response, key: &str) -> Option<String> {
    serde_json::from_str(response.get(key)?.get()).ok()
}
