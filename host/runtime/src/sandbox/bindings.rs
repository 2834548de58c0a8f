//! The Rust form of `wit/interceptor.wit`.

wasmtime::component::bindgen!({
    world: "interceptor",
    path: "wit",
    imports: {
        "hookcell:interceptor/state": async | trappable,
        "hookcell:interceptor/files": async | trappable,
        default: trappable,
    },
    exports: { default: async },
    ownership: Borrowing { duplicate_if_necessary: false },
});

pub use self::hookcell::interceptor::{context, files, log, settings, state, types};

/// Both enums list the points in the contract's order.
const POINTS: [types::Point; 8] = [
    types::Point::AgentStartup,
    types::Point::Input,
    types::Point::PreModelCall,
    types::Point::PostModelCall,
    types::Point::PreToolCall,
    types::Point::PostToolCall,
    types::Point::Output,
    types::Point::AgentShutdown,
];

impl<'a> From<&'a hookcell_core::Context> for Call<'a> {
    fn from(context: &'a hookcell_core::Context) -> Self {
        Self {
            point: POINTS[context.point() as usize],
            session_id: context.session_id(),
            sequence: context.sequence(),
            tool_name: context.tool_name(),
        }
    }
}

impl From<Description> for crate::interceptor::Description {
    fn from(described: Description) -> Self {
        // These two are shown to operators, and a guest chooses them.
        let short = |text: &str| {
            crate::text::printable(&text[..text.floor_char_boundary(128)]).into_owned()
        };
        Self {
            name: short(&described.name),
            version: short(&described.version),
            points: described
                .points
                .iter()
                .map(|point| hookcell_core::Point::ALL[*point as usize])
                .collect(),
            needs: crate::interceptor::Needs {
                state: described.needs.contains(types::Needs::STATE),
                files: described.needs.contains(types::Needs::FILES),
                transform: described.needs.contains(types::Needs::TRANSFORM),
            },
        }
    }
}
