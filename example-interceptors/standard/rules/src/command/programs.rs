//! The options of common programs that are sure to take a value.
//!
//! An option that is left out costs little: its value also counts as a word. One that is listed
//! wrongly hides a word, so an option that has no value in some subcommand is left out.

use shell::GIT_VALUED;

/// Programs in which `-name` and `--name` are one option, and short options do not combine.
const GO_FLAGS: [&str; 8] = [
    "terraform",
    "tofu",
    "terragrunt",
    "packer",
    "vault",
    "nomad",
    "consul",
    "go",
];

/// How a program reads its options.
pub struct Syntax {
    valued: &'static str,
    /// No other option takes a value.
    pub is_complete: bool,
    pub has_go_flags: bool,
}

impl Syntax {
    /// `subcommand` is the first word, once that has been read.
    pub fn of(program: &str, subcommand: Option<&str>) -> Self {
        Self {
            valued: valued(program, subcommand),
            is_complete: program == "git" && matches!(subcommand, None | Some("push")),
            has_go_flags: GO_FLAGS.contains(&program),
        }
    }

    pub fn takes_value(&self, option: &str) -> bool {
        self.valued.split(' ').any(|name| name == option)
    }
}

#[rustfmt::skip]
fn valued(program: &str, subcommand: Option<&str>) -> &'static str {
    match (program, subcommand) {
        ("git", None) => GIT_VALUED,
        ("git", Some("push")) => {
            "-o --push-option --repo --receive-pack --exec --recurse-submodules"
        }
        ("git", Some("commit")) => "-m -F -C -c --message --file --author --date --fixup --squash",
        ("git", Some("merge" | "tag")) => "-m -F --message --file",
        ("kubectl" | "oc", _) => {
            "-n -l -o -c -s --namespace --context --cluster --user --kubeconfig --server --token \
             --as --selector --field-selector --output --container --filename --request-timeout"
        }
        ("helm", _) => {
            "-n --namespace --kube-context --kubeconfig --values --set --set-string --timeout"
        }
        ("docker", None) => "-H -c -l --host --context --config --log-level",
        ("gh", _) => "-R --repo --base --head --title --body --body-file --jq",
        ("aws", _) => "--profile --region --output --query --endpoint-url",
        ("gcloud", _) => "--project --account --configuration --region --zone --format --filter",
        ("npm", _) => "-w --workspace --prefix --registry",
        ("make", _) => "-C -f --directory --file",
        _ => "",
    }
}
