//! `hookcell hook`, `install` and `doctor`, with the events and clients of real coding agents.
