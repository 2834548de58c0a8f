//! The server's stderr, which clients show to people and keep in their logs.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};
use tokio::time::{Instant, timeout_at};
use tracing::warn;

use super::judge::Judge;
use super::wire::Writer;

/// Lines that come within this time are judged as one text, so that a key of several lines is seen
/// whole, and a talkative server makes few records.
const GATHER_TIME: Duration = Duration::from_millis(50);
/// The longest line, and the size at which gathering stops.
const MAX_BYTES: usize = 1 << 20;

/// Copies what the policy lets through to this process's stderr, until `stream` ends.
pub async fn relay(stream: impl AsyncRead + Unpin, judge: Arc<Judge>) {
    let (mut log, mut writer) = (LogReader::new(stream), Writer::spawn(io::stderr()));
    while let Some(lines) = log.gather().await {
        let text = String::from_utf8_lossy(&lines);
        if let Some(text) = judge.stderr(text.strip_suffix('\n').unwrap_or(&text)).await {
            writer.send(text);
        }
        // A client need not read stderr. The server is then held up, as it would be with no proxy.
        while writer.is_full() {
            tokio::time::sleep(GATHER_TIME).await;
        }
    }
    writer.drain().await;
}

struct LogReader<R> {
    stream: BufReader<R>,
    /// The start of a line whose end has not come yet.
    line: Vec<u8>,
    is_too_long: bool,
}

impl<R: AsyncRead + Unpin> LogReader<R> {
    fn new(stream: R) -> Self {
        Self {
            stream: BufReader::new(stream),
            line: Vec::new(),
            is_too_long: false,
        }
    }

    /// The next whole lines. `None` at the end of the stream.
    async fn gather(&mut self) -> Option<Vec<u8>> {
        let mut lines = self.next_line().await?;
        let deadline = Instant::now() + GATHER_TIME;
        while lines.len() < MAX_BYTES
            && let Ok(Some(line)) = timeout_at(deadline, self.next_line()).await
        {
            lines.extend(line);
        }
        Some(lines)
    }

    /// Passes over lines that are too long. This is cancel safe.
    async fn next_line(&mut self) -> Option<Vec<u8>> {
        loop {
            let room = MAX_BYTES + 1 - self.line.len();
            let mut bounded = (&mut self.stream).take(room as u64);
            bounded.read_until(b'\n', &mut self.line).await.ok()?;
            let line = std::mem::take(&mut self.line);
            if line.len() > MAX_BYTES && !line.ends_with(b"\n") {
                self.is_too_long = true;
            } else if std::mem::take(&mut self.is_too_long) {
                warn!("a line of the server's stderr is longer than 1 MiB, and was dropped");
            } else {
                return (!line.is_empty()).then_some(line);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{LogReader, MAX_BYTES};

    #[tokio::test]
    async fn only_a_line_over_the_limit_is_dropped() {
        let longest = "x".repeat(MAX_BYTES);
        let text = format!("{longest}\n{longest}y\nlast");
        let (mut log, mut kept) = (LogReader::new(text.as_bytes()), Vec::new());
        while let Some(lines) = log.gather().await {
            kept.extend(lines);
        }
        assert!(kept == format!("{longest}\nlast").as_bytes());
    }
}
