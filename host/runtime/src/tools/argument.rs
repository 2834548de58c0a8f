//! A value in a call's arguments that knows where it is.

use std::fmt::Write;

use hookcell_core::{JsonKind, JsonRef};

/// Where a context holds the arguments, both before and after the call.
pub const ARGUMENTS: &str = "/tool_call/args";

/// The pointer is built only on demand, so a walk that finds nothing allocates nothing.
#[derive(Clone, Copy)]
pub struct Argument<'a> {
    pub value: JsonRef<'a>,
    location: Location<'a>,
}

#[derive(Clone, Copy)]
enum Location<'a> {
    /// A JSON pointer from the arguments.
    Pointer(&'a str),
    Member(&'a Argument<'a>, &'a str),
    Item(&'a Argument<'a>, usize),
}

impl<'a> Argument<'a> {
    /// The object that holds all of a call's arguments.
    pub fn root(value: JsonRef<'a>) -> Self {
        let location = Location::Pointer("");
        Self { value, location }
    }

    /// Of the root: the argument of this name, or at this JSON pointer. A `null` counts as absent.
    pub fn select(&'a self, selector: &'a str) -> Option<Self> {
        let (value, location) = if selector.starts_with('/') {
            let value = self.value.pointer(selector).ok()??;
            (value, Location::Pointer(selector))
        } else {
            (self.value.get(selector)?, Location::Member(self, selector))
        };
        (!value.is_null()).then_some(Self { value, location })
    }

    /// An object's members that are not `null`.
    pub fn members(&self) -> impl Iterator<Item = (&str, Argument<'_>)> {
        let present = self.value.members().filter(|(_, value)| !value.is_null());
        present.map(move |(key, value)| {
            let location = Location::Member(self, key);
            (key, Argument { value, location })
        })
    }

    pub fn items(&self) -> impl Iterator<Item = Argument<'_>> {
        self.value.items().enumerate().map(move |(index, value)| {
            let location = Location::Item(self, index);
            Argument { value, location }
        })
    }

    pub fn is_string(&self) -> bool {
        self.value.kind() == JsonKind::String
    }

    pub fn is_list(&self) -> bool {
        self.value.kind() == JsonKind::Array
    }

    /// Calls `visit` with every string at or below this value.
    pub fn each_string(&self, mut visit: impl FnMut(&Argument<'_>)) {
        self.each_string_by_role((), &|_| (), &mut |(), string| visit(string));
    }

    /// Calls `visit` with every string at or below this value, and the role that `classify` gives
    /// to the name of the nearest member. Items, and members that are only numbered, keep `role`.
    pub fn each_string_by_role<R: Copy>(
        &self,
        role: R,
        classify: &impl Fn(&str) -> R,
        visit: &mut impl FnMut(R, &Argument<'_>),
    ) {
        if self.is_string() {
            return visit(role, self);
        }
        for (key, member) in self.members() {
            let is_number = key.bytes().all(|byte| byte.is_ascii_digit());
            let role = if is_number { role } else { classify(key) };
            member.each_string_by_role(role, classify, visit);
        }
        for item in self.items() {
            item.each_string_by_role(role, classify, visit);
        }
    }

    /// The JSON pointer from the root of the context.
    pub fn pointer(&self) -> String {
        match self.location {
            Location::Pointer(pointer) => [ARGUMENTS, pointer].concat(),
            Location::Member(parent, key) if key.contains(['~', '/']) => {
                parent.pointer() + "/" + &key.replace('~', "~0").replace('/', "~1")
            }
            Location::Member(parent, key) => parent.pointer() + "/" + key,
            Location::Item(parent, index) => {
                let mut pointer = parent.pointer();
                write!(pointer, "/{index}").expect("a string takes any text");
                pointer
            }
        }
    }
}
