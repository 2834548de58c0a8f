//! Schedules the calls of one emission.

use std::future::poll_fn;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use hookcell_core::{Context, Failure, InterceptorSet, Mode, OnError, Point, Reply};
use tokio::task::JoinSet;

use super::interceptor::LoadedInterceptor;
use crate::process::fork_safe;

/// The interceptors bound at one point.
#[derive(Default)]
pub(crate) struct Bound(pub Vec<Arc<LoadedInterceptor>>);

impl Bound {
    /// Those of `interceptors` that are bound at each point.
    pub(super) fn at_each_point(interceptors: &[Arc<LoadedInterceptor>]) -> [Self; 8] {
        Point::ALL.map(|point| {
            let bound = interceptors
                .iter()
                .filter(|one| one.info.config.at.contains(point));
            Self(bound.cloned().collect())
        })
    }
}

impl InterceptorSet for Bound {
    fn count(&self) -> usize {
        self.0.len()
    }

    fn name_and_on_error(&self, index: usize) -> (&Arc<str>, OnError) {
        (&self.0[index].name, self.0[index].info.config.on_error)
    }

    fn mode(&self, index: usize) -> Mode {
        self.0[index].info.config.mode
    }

    fn ask(&self, index: usize, context: &Context) -> impl Future<Output = Reply> + Send {
        self.0[index].call(context)
    }

    /// Most guests answer within their first time slice, for far less than a task costs. Only one
    /// that does not moves to a task of its own, where it holds nobody up.
    async fn ask_all(&self, context: &Context) -> Vec<Reply> {
        let mut replies = Vec::with_capacity(self.0.len());
        // Dropping the set aborts its tasks, so no guest outlives a dropped emission.
        let mut slow: Option<JoinSet<_>> = None;
        for (index, interceptor) in self.0.iter().enumerate() {
            let (interceptor, context) = (Arc::clone(interceptor), context.clone());
            let mut call = Box::pin(async move { (index, interceptor.call(&context).await) });
            match poll_fn(|waker| Poll::Ready(call.as_mut().poll(waker))).await {
                Poll::Ready((_, reply)) => replies.push(reply),
                Poll::Pending => {
                    slow.get_or_insert_default().spawn(fork_safe(call));
                    replies.push(Reply {
                        result: Err(Failure::Cancelled),
                        started: None,
                        elapsed: Duration::ZERO,
                    });
                }
            }
        }
        if let Some(mut tasks) = slow {
            while let Some(joined) = tasks.join_next().await {
                if let Ok((index, reply)) = joined {
                    replies[index] = reply;
                }
            }
        }
        replies
    }
}
