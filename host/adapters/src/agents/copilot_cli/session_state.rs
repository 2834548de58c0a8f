//! What an event leaves out, read from the transcripts in `~/.copilot/session-state`.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::DIRECTORY;

const SESSIONS: &str = "session-state";
const TRANSCRIPT: &str = "events.jsonl";

/// Only the end of a transcript is read, so that a long session costs no more than a short one.
const TAIL_BYTES: u64 = 4 << 20;
/// A session with a subagent at work is among those that were written last.
const RECENT_SESSIONS: usize = 16;
/// Copilot writes its transcript about a tenth of a second late.
const MAX_WAIT: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(20);

/// Where a session's transcript is, whether or not it exists.
pub fn transcript(session_id: &str) -> Option<PathBuf> {
    let is_plain = |letter: char| letter.is_alphanumeric() || matches!(letter, '-' | '_');
    let sessions = DIRECTORY.path_of(SESSIONS).ok()?;
    (session_id.chars().all(is_plain)).then(|| sessions.join(session_id).join(TRANSCRIPT))
}

/// The session in which a subagent works, if its `parent` is a subagent too. Only sessions have
/// a directory, and their transcripts hold the events of all their subagents.
pub fn session_of(subagent: &str, parent: &str) -> Option<String> {
    if transcript(parent)?.parent()?.exists() {
        return None;
    }
    let sessions = fs::read_dir(DIRECTORY.path_of(SESSIONS).ok()?).ok()?;
    let mut recent = Vec::from_iter(sessions.flatten().filter_map(|session| {
        let path = session.path().join(TRANSCRIPT);
        let written = path.metadata().ok()?.modified().ok()?;
        Some((Reverse(written), path, session.file_name()))
    }));
    recent.sort();
    // Inside a string the quotes would be escaped, so no tool's output can hold this.
    let marks = [subagent, parent].map(|id| format!(r#""agentId":"{id}""#));
    let has_mark = |text: String| marks.iter().any(|mark| text.contains(mark));
    let mut recent = recent.into_iter().take(RECENT_SESSIONS);
    let (_, _, id) = recent.find(|(_, path, _)| tail(path).is_some_and(has_mark))?;
    id.into_string().ok()
}

/// The last text of the turn whose `agentStop` event has this `time`.
pub fn answer(transcript: &Path, time: i64) -> Option<String> {
    let start = Instant::now();
    loop {
        let text = tail(transcript)?;
        let lines = text.lines().rev();
        let entries = lines.filter_map(|line| serde_json::from_str::<Value>(line).ok());
        let mut entries = entries.filter(|entry| entry.get("agentId").is_none());
        let is_message =
            |entry: &Value| entry["type"] == "assistant.message" || entry["type"] == "user.message";
        let is_stop = |entry: &Value| {
            entry["data"]["hookType"] == "agentStop" && entry["data"]["input"]["timestamp"] == time
        };
        // The entry about this very event shows that all of the turn has been written.
        let latest = entries.find(|entry| is_stop(entry) || is_message(entry));
        if latest.as_ref().is_some_and(is_stop) {
            let last = entries.find(is_message)?;
            let content = last["data"]["content"].as_str()?.to_owned();
            return (last["type"] == "assistant.message").then_some(content);
        }
        if start.elapsed() > MAX_WAIT {
            return None;
        }
        std::thread::sleep(POLL);
    }
}

fn tail(path: &Path) -> Option<String> {
    // Opening a pipe would wait for a writer.
    let found = path.metadata().ok().filter(fs::Metadata::is_file)?;
    let (mut file, mut bytes) = (File::open(path).ok()?, Vec::new());
    let start = found.len().saturating_sub(TAIL_BYTES);
    file.seek(SeekFrom::Start(start)).ok()?;
    file.take(TAIL_BYTES).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
