//! `resolver = "terminal"`

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::time::Duration;

use async_trait::async_trait;
use hookcell_core::{ApprovalRequest, BoxError, Json, Resolution, Resolver};
use rustix::fs::OFlags;
use rustix::termios::{QueueSelector, tcflush};
use tokio::sync::Mutex;

use super::prompt::describe_request;
use super::queue::ApprovalChoice;

/// The terminal is polled, because a blocked read could not be given up at the deadline, and would
/// take the answer to the next question.
const POLL: Duration = Duration::from_millis(20);

/// One question at a time.
static TURN: Mutex<()> = Mutex::const_new(());

pub(super) struct Terminal;

#[async_trait]
impl Resolver for Terminal {
    async fn resolve(&self, request: &ApprovalRequest) -> Result<Resolution, BoxError> {
        let _turn = TURN.lock().await;
        let mut tty =
            Tty::open().map_err(|error| format!("there is no terminal to ask on: {error}"))?;
        tty.write(&format!("\n{}\n\n", describe_request(request)))
            .await?;
        // What was typed before the question appeared is no answer to it.
        tcflush(&tty.file, QueueSelector::IFlush)?;

        let pick = if request.verdicts.iter().any(|shown| shown.proposal) {
            " a number to pick,"
        } else {
            ""
        };
        let choice = loop {
            let answer = tty
                .ask(&format!(
                    "Approve? y for yes,{pick} e to give your own target, n for no: "
                ))
                .await?;
            let choice = match answer.to_lowercase().as_str() {
                "y" | "yes" => Ok(ApprovalChoice::Approve),
                "n" | "no" | "" => Ok(ApprovalChoice::Reject(None)),
                "e" | "edit" => Json::parse(tty.ask("Target, as JSON on one line: ").await?)
                    .map(|value| ApprovalChoice::Replace {
                        path: "$target".to_owned(),
                        value,
                    })
                    .map_err(|error| error.to_string()),
                other => other
                    .parse()
                    .map(ApprovalChoice::Pick)
                    .map_err(|_| "that is none of the answers".to_owned()),
            };
            match choice.and_then(|choice| {
                choice
                    .resolution(request)
                    .map_err(|error| error.to_string())
            }) {
                Ok(resolution) => break resolution,
                Err(error) => tty.write(&format!("Not taken: {error}.\n")).await?,
            }
        };
        tty.answered = true;
        Ok(choice.by(&user_name()))
    }
}

/// What the audit log calls the person who runs this process.
pub fn user_name() -> String {
    let name = |variable| {
        std::env::var(variable)
            .ok()
            .filter(|it| !it.trim().is_empty())
    };
    (name("USER").or_else(|| name("LOGNAME")))
        .unwrap_or_else(|| format!("uid {}", rustix::process::getuid().as_raw()))
}

/// The controlling terminal. Standard input may be carrying contexts.
struct Tty {
    file: File,
    answered: bool,
}

impl Tty {
    fn open() -> io::Result<Self> {
        let nonblocking = OFlags::NONBLOCK.bits().cast_signed();
        let file = File::options()
            .read(true)
            .write(true)
            .custom_flags(nonblocking)
            .open("/dev/tty")?;
        Ok(Self {
            file,
            answered: false,
        })
    }

    async fn when_ready(
        &mut self,
        mut attempt: impl FnMut(&mut File) -> io::Result<usize>,
    ) -> io::Result<usize> {
        loop {
            match attempt(&mut self.file) {
                Err(error)
                    if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) =>
                {
                    tokio::time::sleep(POLL).await
                }
                Ok(0) => return Err(io::Error::other("the terminal was closed")),
                done => return done,
            }
        }
    }

    async fn write(&mut self, text: &str) -> io::Result<()> {
        let mut rest = text.as_bytes();
        while !rest.is_empty() {
            rest = &rest[self.when_ready(|file| file.write(rest)).await?..];
        }
        Ok(())
    }

    async fn ask(&mut self, question: &str) -> io::Result<String> {
        self.write(question).await?;
        let (mut line, mut byte) = (Vec::new(), [0]);
        while !matches!(&byte, b"\n" | b"\r") {
            self.when_ready(|file| file.read(&mut byte)).await?;
            line.extend(byte);
        }
        Ok(String::from_utf8(line)
            .map_err(io::Error::other)?
            .trim()
            .to_owned())
    }
}

impl Drop for Tty {
    fn drop(&mut self) {
        if !self.answered {
            self.file
                .write_all(b"\nNo answer: the action is denied.\n")
                .ok();
        }
    }
}
