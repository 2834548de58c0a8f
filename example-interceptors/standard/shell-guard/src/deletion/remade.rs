//! Trees outside the project that a tool fills. To delete one seldom loses work, so a person decides.

use shell::Path;

use super::project::holds_history;

/// Each directory in one of these belongs to one tool.
const CACHES: [&str; 2] = [".cache", "Caches"];

/// One command makes any of these again, wherever it is.
const REBUILDABLE_DIRECTORIES: [&str; 3] = ["node_modules", "__pycache__", ".venv"];

/// Whether the path is such a tree, or a part of one. An agent that works inside it would lose its project.
pub fn is_remade(path: &Path, project: &Path) -> bool {
    let tree = path.as_str().trim_end_matches("/*");
    let parts = Vec::from_iter(tree.split('/'));
    let is_one_tools = |(at, part): (usize, &&str)| match (*part, &parts[at + 1..]) {
        (part, _) if REBUILDABLE_DIRECTORIES.contains(&part) => true,
        (_, []) => false,
        (_, [entry, ..]) if entry.contains(['*', '?', '[']) => false,
        // As in the repository that a working tree belongs to.
        (".git", below) => !holds_history(below),
        (part, _) if CACHES.contains(&part) => true,
        // One entry of what a tool keeps in its hidden directory: `~/.tool/sessions/old`.
        (part, [_, entry, ..]) if part.starts_with('.') && part != ".." => {
            !entry.contains(['*', '?', '[']) && !parts.contains(&".git")
        }
        _ => false,
    };
    project.below(tree).is_none() && parts.iter().enumerate().any(is_one_tools)
}
