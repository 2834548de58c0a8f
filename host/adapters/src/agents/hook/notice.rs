//! What the user is told once in a session.

use crate::agents::hook::session_files::SessionFiles;

/// A remark on the policy, which holds for many steps.
#[derive(Clone)]
pub struct Notice {
    /// A session is told of each id once.
    pub id: String,
    /// Already escaped.
    pub text: String,
}

/// The lines for those of `notices` that the session has not been told yet. They then count as told.
/// If that cannot be stored, a line is repeated and not lost.
pub fn untold(agent: &str, session_id: &str, notices: Vec<Notice>) -> Vec<String> {
    let files = SessionFiles::of(agent, session_id);
    let mut lines = Vec::new();
    for Notice { id, text } in notices {
        if let Some(files) = &files {
            let key = ["told", &id, ""];
            if files.read(key).is_some() {
                continue;
            }
            files.write(key, "").ok();
        }
        lines.push(format!("Hookcell: {text}"));
    }
    lines
}
