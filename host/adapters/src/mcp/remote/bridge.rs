//! Makes a remote server look like a process with two pipes, so that the relay treats both alike.

use std::io::{self, Write};
use std::process::ExitStatus;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::net::unix::pipe;
use tokio::sync::mpsc;
use tokio::task::AbortHandle;
use tokio_util::sync::CancellationToken;

use super::conversation::{Conversation, Queue};
use super::upstream::Upstream;
use crate::mcp::judge::Judge;
use crate::mcp::message::Line;
use crate::mcp::server::{Pipes, Running};

pub struct Bridge {
    task: AbortHandle,
    notifications: Arc<Queue>,
    stop: CancellationToken,
    ended: CancellationToken,
}

impl Bridge {
    /// It ends once its input has, and all in it has been sent and answered.
    pub fn start(
        upstream: Upstream,
        judge: Arc<Judge>,
        stall_limit: Duration,
    ) -> io::Result<(Self, Pipes)> {
        let ((from_relay, input), (output, mut to_relay)) = (io::pipe()?, io::pipe()?);
        let mut lines = BufReader::new(pipe::Receiver::from_owned_fd(from_relay.into())?).lines();
        // A thread writes, so that a request which is cancelled never leaves half a line.
        let (sender, mut messages) = mpsc::channel::<String>(1);
        std::thread::spawn(move || {
            while let Some(message) = messages.blocking_recv() {
                writeln!(to_relay, "{message}").ok();
            }
        });

        let (stop, ended) = (CancellationToken::new(), CancellationToken::new());
        let notifications = Queue::new();
        let queue = Arc::clone(&notifications);
        let conversation = Conversation::new(
            upstream,
            judge,
            sender,
            Arc::clone(&queue),
            stall_limit,
            &stop,
        );
        let (stopped, at_end) = (stop.clone(), ended.clone().drop_guard());
        let task = tokio::spawn(async move {
            let _at_end = at_end;
            let relay = async {
                while let Ok(Some(line)) = lines.next_line().await {
                    for message in Line::parse(line.into_bytes()).into_messages() {
                        conversation.send(message).await;
                    }
                }
                queue.close();
                conversation.all_done().await;
            };
            stopped.run_until_cancelled(relay).await;
            stopped.cancel();
            conversation.end_session().await;
        });
        let bridge = Self {
            task: task.abort_handle(),
            notifications,
            stop,
            ended,
        };
        Ok((bridge, Pipes { input, output }))
    }
}

impl Running for Bridge {
    fn wait_for_delivery(&self, stall_limit: Duration) -> BoxFuture<'static, bool> {
        Box::pin(Arc::clone(&self.notifications).drained(stall_limit))
    }

    async fn exited(&mut self) {
        self.ended.cancelled().await;
    }

    fn status(&mut self) -> Option<ExitStatus> {
        self.ended.is_cancelled().then(ExitStatus::default)
    }

    fn terminate(&self) {
        self.stop.cancel();
    }

    async fn kill(&mut self) {
        self.task.abort();
        self.exited().await;
    }
}
