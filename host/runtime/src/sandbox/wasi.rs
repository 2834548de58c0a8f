//! WASI 0.2 with nothing in it: clocks and randomness, but no files, variables, arguments or sockets.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll};

use async_trait::async_trait;
use bytes::Bytes;
use rand::SeedableRng;
use rand::rngs::{StdRng, SysRng};
use tokio::io::AsyncWrite;
use wasmtime::component::ResourceTable;
use wasmtime_wasi::cli::{IsTerminal, StdoutStream};
use wasmtime_wasi::p2::{OutputStream, Pollable, StreamError};
use wasmtime_wasi::{WasiCtx, WasiCtxView};

use super::debug_log::DebugLog;

/// A guest has use for a few streams and timers. Each handle takes host memory, and each entry
/// of a poll list counts as one.
pub(super) const MAX_HANDLES: usize = 1024;
/// Seeds are small, and no deadline interrupts the host while it generates bytes.
const MAX_RANDOM: u64 = 64 * 1024;
const MAX_WRITE: usize = 64 * 1024;

pub(super) struct Wasi {
    context: WasiCtx,
    table: ResourceTable,
}

impl Wasi {
    /// Standard output and error go to `log`.
    pub fn new(log: &DebugLog) -> Self {
        // By default the seed comes from the thread's generator, which forked workers all inherit.
        let mut seeds = StdRng::try_from_rng(&mut SysRng).expect("the system has randomness");
        let mut builder = WasiCtx::builder();
        builder
            .insecure_random(StdRng::from_rng(&mut seeds))
            .secure_random(seeds)
            .stdout(log.clone())
            .stderr(log.clone())
            .max_random_size(MAX_RANDOM);
        builder
            .allow_tcp(false)
            .allow_udp(false)
            .allow_ip_name_lookup(false);
        let mut table = ResourceTable::new();
        table.set_max_capacity(MAX_HANDLES);
        Self {
            context: builder.build(),
            table,
        }
    }

    /// Makes the next use of any stream or timer trap.
    pub fn drop_handles(&mut self) {
        self.table = ResourceTable::new();
    }

    pub fn view(&mut self) -> WasiCtxView<'_> {
        WasiCtxView {
            ctx: &mut self.context,
            table: &mut self.table,
        }
    }
}

impl IsTerminal for DebugLog {
    fn is_terminal(&self) -> bool {
        false
    }
}

impl StdoutStream for DebugLog {
    fn p2_stream(&self) -> Box<dyn OutputStream> {
        Box::new(self.clone())
    }

    fn async_stream(&self) -> Box<dyn AsyncWrite + Send + Sync> {
        Box::new(self.clone())
    }
}

impl OutputStream for DebugLog {
    fn write(&mut self, bytes: Bytes) -> Result<(), StreamError> {
        Self::write(self, &bytes).map_err(|flood| StreamError::Trap(flood.into()))
    }

    fn flush(&mut self) -> Result<(), StreamError> {
        Ok(())
    }

    fn check_write(&mut self) -> Result<usize, StreamError> {
        Ok(MAX_WRITE)
    }
}

#[async_trait]
impl Pollable for DebugLog {
    async fn ready(&mut self) {}
}

impl AsyncWrite for DebugLog {
    fn poll_write(
        self: Pin<&mut Self>,
        _: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        Poll::Ready(
            Self::write(&self, bytes)
                .map(|()| bytes.len())
                .map_err(io::Error::other),
        )
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
