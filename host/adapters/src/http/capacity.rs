//! Bounds the requests under way, by their number and by the bytes of their bodies.

use std::sync::Arc;

use hookcell::{BoxError, before_each_question};
use parking_lot::Mutex;

const TOO_MANY_QUESTIONS: &str =
    "too many questions are waiting: answer them, or raise --max-waiting or --max-bodies-mb";

/// Room for so many requests and bytes. Clones share it.
#[derive(Clone)]
pub struct Capacity {
    max_requests: usize,
    max_bytes: usize,
    used: Arc<Mutex<Usage>>,
}

#[derive(Clone, Copy, Default)]
struct Usage {
    requests: usize,
    bytes: usize,
}

/// One request's share of a [`Capacity`], until it is dropped.
pub struct Permit {
    capacity: Capacity,
    held: Usage,
}

/// A [`Capacity`] is used up for now.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("too many requests, or too many bytes of them, are under way")]
pub struct Full;

impl Capacity {
    /// A body that is alone may be over `max_bytes`, since trying again would never help it.
    pub fn new(max_requests: usize, max_bytes: usize) -> Self {
        Self {
            max_requests,
            max_bytes,
            used: Arc::default(),
        }
    }

    /// A permit for one request, with no bytes yet.
    ///
    /// # Errors
    /// If the most requests are under way.
    pub fn admit(&self) -> Result<Permit, Full> {
        let mut used = self.used.lock();
        if used.requests >= self.max_requests {
            return Err(Full);
        }
        used.requests += 1;
        Ok(Permit {
            capacity: self.clone(),
            held: Usage {
                requests: 1,
                bytes: 0,
            },
        })
    }
}

impl Permit {
    /// Counts `bytes` more.
    ///
    /// # Errors
    /// If they do not fit.
    pub fn grow(&mut self, bytes: usize) -> Result<(), Full> {
        let mut used = self.capacity.used.lock();
        if used.bytes + bytes > self.capacity.max_bytes && used.bytes > self.held.bytes {
            return Err(Full);
        }
        used.bytes += bytes;
        self.held.bytes += bytes;
        Ok(())
    }

    /// Counts the request and its bytes against `other` from now on.
    ///
    /// # Errors
    /// If they do not fit there. They then count where they did.
    pub fn move_to(&mut self, other: &Capacity) -> Result<(), Full> {
        if !Arc::ptr_eq(&self.capacity.used, &other.used) {
            let mut moved = other.admit()?;
            moved.grow(self.held.bytes)?;
            *self = moved;
        }
        Ok(())
    }

    /// Lets another request in, and goes on counting the bytes.
    pub fn keep_only_bytes(&mut self) {
        self.capacity.used.lock().requests -= std::mem::take(&mut self.held.requests);
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        let mut used = self.capacity.used.lock();
        used.requests -= self.held.requests;
        used.bytes -= self.held.bytes;
    }
}

/// A [`Permit`] that moves when its request asks a person, and so leaves room for those that do not.
/// It lasts until every clone is dropped.
#[derive(Clone)]
pub struct SharedPermit {
    permit: Arc<Mutex<Permit>>,
    questions: Capacity,
}

impl SharedPermit {
    /// `questions` is the room for requests that have asked a person.
    pub fn new(permit: Permit, questions: &Capacity) -> Self {
        Self {
            permit: Arc::new(Mutex::new(permit)),
            questions: questions.clone(),
        }
    }

    /// Runs the request's emissions. A question for which there is no room is not asked, and denies.
    pub async fn asking<F: Future>(&self, emissions: F) -> F::Output {
        let Self { permit, questions } = self.clone();
        let make_room = move || {
            let moved = permit.lock().move_to(&questions);
            moved.map_err(|_| BoxError::from(TOO_MANY_QUESTIONS))
        };
        before_each_question(emissions, make_room).await
    }

    /// As [`Permit::grow`].
    ///
    /// # Errors
    /// If the bytes do not fit.
    pub fn grow(&self, bytes: usize) -> Result<(), Full> {
        self.permit.lock().grow(bytes)
    }

    /// As [`Permit::move_to`].
    ///
    /// # Errors
    /// If it does not fit there.
    pub fn move_to(&self, other: &Capacity) -> Result<(), Full> {
        self.permit.lock().move_to(other)
    }

    /// As [`Permit::keep_only_bytes`].
    pub fn keep_only_bytes(&self) {
        self.permit.lock().keep_only_bytes();
    }

    /// Stops counting the bytes, and goes on counting the request.
    pub fn free_bytes(&self) {
        let mut permit = self.permit.lock();
        let bytes = std::mem::take(&mut permit.held.bytes);
        permit.capacity.used.lock().bytes -= bytes;
    }
}

#[cfg(test)]
mod tests {
    use super::Capacity;

    #[test]
    fn requests_and_bytes_fit_up_to_each_limit() {
        let capacity = Capacity::new(2, 10);
        let (mut one, mut other) = (capacity.admit().unwrap(), capacity.admit().unwrap());
        assert!(capacity.admit().is_err());
        assert!(one.grow(6).is_ok() && other.grow(4).is_ok() && other.grow(1).is_err());
        one.keep_only_bytes();
        assert!(capacity.admit().unwrap().grow(1).is_err());
        drop(one);
        assert!(other.grow(100).is_ok());
    }

    #[test]
    fn a_permit_that_moves_frees_its_place_and_takes_its_bytes_along() {
        let (running, waiting) = (Capacity::new(1, 10), Capacity::new(2, 10));
        let mut first = running.admit().unwrap();
        first.grow(6).unwrap();
        assert!(first.move_to(&waiting).is_ok() && first.move_to(&waiting).is_ok());
        let mut second = running.admit().unwrap();
        second.grow(5).unwrap();
        assert!(second.move_to(&waiting).is_err() && running.admit().is_err());
    }
}
