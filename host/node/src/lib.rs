//! The native part of the npm package `hookcell`.
