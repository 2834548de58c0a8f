//! `hookcell gateway`, in front of a mock model.
