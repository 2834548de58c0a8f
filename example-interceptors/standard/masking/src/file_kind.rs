//! What sort of file a path names, which says how likely a mask in it took the place of a value.

use hookcell_guest::Context;
use shell::Place;

const DOCUMENTS: &str = "md mdx markdown rst adoc asciidoc org tex log snap";
const DOCUMENT_NAMES: &str = "readme changelog changes contributing news notes";
const DIRECTORIES: &str = "doc docs test tests __tests__ spec specs testdata fixtures e2e";
const CODE: &str = "c cc cpp cs dart ex exs go h hpp html ipynb java js jsx kt lua mjs cjs php pl \
    py rb rs scala svelte swift ts tsx vue";
const CONFIGURATION: &str =
    "cfg conf config env ini json plist properties tfvars toml xml yaml yml";

/// In the order of growing suspicion.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FileKind {
    DocsOrTests,
    /// Also text that goes to a program, and to no file that is known.
    Code,
    /// Configuration, data, scripts and whatever else.
    Configuration,
}

/// Sorts the paths of one call.
pub struct FileKinds {
    /// The directories above the project's root say nothing of a file in it.
    root: Option<String>,
}

impl FileKinds {
    pub fn new(context: &Context) -> Self {
        let directory = |key| context.text(&format!("/extensions/hookcell/{key}"));
        let root = directory("project").or_else(|| directory("cwd"));
        Self {
            root: root.map(|root| format!("{}/", root.trim_end_matches('/'))),
        }
    }

    /// The kind of the file at `path`, which counts from `place`.
    pub fn of(&self, place: &Place, path: &str) -> FileKind {
        let path = place.resolve(path.strip_prefix("file://").unwrap_or(path));
        let path = path.as_str();
        let name = path.rsplit('/').next().unwrap_or_default();
        let within = match &self.root {
            Some(root) => path.strip_prefix(root).unwrap_or(name),
            None => path,
        };
        let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
        let is_code = is_listed(CODE, extension);
        let mut directories = within.rsplit('/').skip(1);
        if directories.any(|directory| is_listed(DIRECTORIES, directory))
            || is_listed(DOCUMENTS, extension)
            || is_listed(DOCUMENT_NAMES, stem) && matches!(extension, "" | "txt")
            || is_code && names_a_test(stem)
        {
            FileKind::DocsOrTests
        } else if is_code {
            FileKind::Code
        } else {
            FileKind::Configuration
        }
    }
}

/// Whether a word of a command or a script ends as the name of a file does.
pub fn is_file_name(word: &str) -> bool {
    let Some((_, extension)) = word.rsplit_once('.') else {
        return false;
    };
    let lists = [DOCUMENTS, CODE, CONFIGURATION];
    !word.contains(char::is_whitespace) && lists.iter().any(|it| is_listed(it, extension))
}

/// As `test_mask`, `mask.spec` and `MaskTests` do.
fn names_a_test(stem: &str) -> bool {
    let mut words = stem.split(['_', '.', '-']);
    words.any(|word| is_listed("test tests spec", word))
        || ["Test", "Tests", "Spec"]
            .iter()
            .any(|it| stem.ends_with(it))
}

/// Whether `word` is one of the words of `list`, in any case.
pub fn is_listed(list: &str, word: &str) -> bool {
    (list.split_ascii_whitespace()).any(|listed| listed.eq_ignore_ascii_case(word))
}
