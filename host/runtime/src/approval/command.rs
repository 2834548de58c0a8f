//! `resolver = "command"`

use std::path::PathBuf;
use std::process::Stdio;

use async_trait::async_trait;
use hookcell_core::{ApprovalRequest, BoxError, Json, Resolution, Resolver};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;

pub(super) struct Program {
    pub program: PathBuf,
    pub arguments: Vec<String>,
    pub directory: PathBuf,
    pub max_output: usize,
}

#[async_trait]
impl Resolver for Program {
    async fn resolve(&self, request: &ApprovalRequest) -> Result<Resolution, BoxError> {
        let name = self.program.display();
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).current_dir(&self.directory);
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .kill_on_drop(true);
        let mut child = command
            .spawn()
            .map_err(|error| format!("cannot run {name}: {error}"))?;

        let (mut stdin, stdout) = (
            child.stdin.take().expect("piped"),
            child.stdout.take().expect("piped"),
        );
        let line = serde_json::to_string(request)? + "\n";
        // A program may answer without reading all of it. Its answer is what counts.
        let write = async move { stdin.write_all(line.as_bytes()).await.or(Ok(())) };
        let read = async {
            let mut output = String::new();
            stdout
                .take(self.max_output as u64 + 1)
                .read_to_string(&mut output)
                .await?;
            if output.len() > self.max_output {
                return Err(BoxError::from(format!(
                    "{name} printed more than {} bytes",
                    self.max_output
                )));
            }
            Ok(output)
        };
        let ((), output) = tokio::try_join!(write, read)?;
        let status = child.wait().await?;
        if !status.success() {
            return Err(format!("{name} ended with {status}").into());
        }
        let answer = Json::parse(output.trim_start_matches('\u{feff}'))
            .map_err(|error| format!("{name} printed no resolution: {error}"))?;
        Ok(Resolution::from_json(&answer))
    }
}
