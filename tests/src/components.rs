//! Components that are written out in WebAssembly text.

/// A core module that allows at `pre_tool_call`, after running `body`.
pub fn module(definitions: &str, body: &str) -> Vec<u8> {
    // At 0, an `ok` description with one point; at 64, that point; at 128, an `ok` allow.
    let text = format!(
        r#"(module
            (memory (export "memory") 1)
            (data (i32.const 20) "\40\00\00\00\01") (data (i32.const 64) "\04")
            {definitions}
            (func (export "cabi_realloc") (param i32 i32 i32 i32) (result i32) i32.const 1024)
            (func (export "configure") (param i32 i32) (result i32) i32.const 0)
            (func (export "intercept") (param i32 i32 i32 i64 i32 i32 i32) (result i32) {body} i32.const 128))"#
    );
    wat::parse_str(text).unwrap()
}

/// That module as a component.
pub fn component(definitions: &str, body: &str) -> Vec<u8> {
    let mut module = module(definitions, body);
    let mut wit = wit_parser::Resolve::new();
    let (package, _) = wit.push_dir(crate::root().join("wit")).unwrap();
    let world = wit.select_world(&[package], None).unwrap();
    wit_component::embed_component_metadata(
        &mut module,
        &wit,
        world,
        wit_component::StringEncoding::UTF8,
    )
    .unwrap();
    wit_component::ComponentEncoder::default()
        .module(&module)
        .unwrap()
        .encode()
        .unwrap()
}

/// A component that recurses 10,000 deep, does much work after each return, and then traps.
/// `exit` is how each level leaves its function, if not by reaching its end.
pub fn long_unwinding(exit: &str) -> Vec<u8> {
    // Each of these is a call into wasmtime that does not look at the clock.
    let tail = "(drop (memory.grow (i32.const 0)))".repeat(1300);
    let recursion = format!(
        "(func $deep (param i32)
            (if (local.get 0) (then (call $deep (i32.sub (local.get 0) (i32.const 1)))))
            {tail} {exit})"
    );
    component(&recursion, "(call $deep (i32.const 10000)) unreachable")
}

/// A component of three bytes for each of `loops`, whose cost to compile grows with their square.
pub fn slow_to_compile(loops: usize) -> Vec<u8> {
    component("", &"(loop)".repeat(loops))
}
