//! One call of a guest, against Extism's own build of its runtime, through its C interface.

#![expect(unsafe_code, reason = "the peer is a C library")]

use std::ffi::{c_char, c_int, c_void};
use std::ptr::{null, null_mut};

use hookcell::{Context, Isolation, Profile};
use libloading::Library;
use tokio::runtime::Runtime;

use crate::contexts::{self, KB, MB};
use crate::race::{race, row, timed};

type Handle = *mut c_void;

/// The functions of `extism.h`, and the compiled plug-in.
struct Extism {
    compiled: Handle,
    new: unsafe extern "C" fn(Handle, *mut *mut c_char) -> Handle,
    call: unsafe extern "C" fn(Handle, *const c_char, *const u8, u64) -> c_int,
    output_length: unsafe extern "C" fn(Handle) -> u64,
    output_data: unsafe extern "C" fn(Handle) -> *const u8,
    free: unsafe extern "C" fn(Handle),
}

struct Plugin<'a>(&'a Extism, Handle);

impl Extism {
    fn load() -> Self {
        type Compile = unsafe extern "C" fn(
            *const u8,
            u64,
            *const Handle,
            u64,
            bool,
            *mut *mut c_char,
        ) -> Handle;
        let root = hookcell_tests::root();
        let wasm = root.join("target/peers/wasm32-unknown-unknown/release/extism_reader.wasm");
        let wasm = std::fs::read(wasm).expect("run `just bench`");
        let folder = root.join(".tools/extism/extism_sys");
        let path = folder.join(libloading::library_filename("extism_sys"));
        // SAFETY: the types are those of extism.h at the pinned version, and the library stays loaded.
        unsafe {
            let library = Box::leak(Box::new(Library::new(path).unwrap()));
            let compile: Compile = *library.get("extism_compiled_plugin_new").unwrap();
            let compiled = compile(
                wasm.as_ptr(),
                wasm.len() as u64,
                null(),
                0,
                false,
                null_mut(),
            );
            assert!(!compiled.is_null());
            Self {
                compiled,
                new: *library.get("extism_plugin_new_from_compiled").unwrap(),
                call: *library.get("extism_plugin_call").unwrap(),
                output_length: *library.get("extism_plugin_output_length").unwrap(),
                output_data: *library.get("extism_plugin_output_data").unwrap(),
                free: *library.get("extism_plugin_free").unwrap(),
            }
        }
    }

    fn plugin(&self) -> Plugin<'_> {
        // SAFETY: `compiled` is never freed, and no error text is asked for.
        let plugin = unsafe { (self.new)(self.compiled, null_mut()) };
        assert!(!plugin.is_null());
        Plugin(self, plugin)
    }
}

impl Plugin<'_> {
    fn intercept(&self, context: &[u8]) {
        let Self(extism, plugin) = *self;
        // SAFETY: the plug-in is alive, and its output is read before its next call.
        let verdict = unsafe {
            let status = (extism.call)(
                plugin,
                c"intercept".as_ptr(),
                context.as_ptr(),
                context.len() as u64,
            );
            assert_eq!(status, 0);
            std::slice::from_raw_parts(
                (extism.output_data)(plugin),
                (extism.output_length)(plugin) as usize,
            )
        };
        assert_eq!(verdict, br#"{"decision":"allow"}"#);
    }
}

impl Drop for Plugin<'_> {
    fn drop(&mut self) {
        // SAFETY: this is the plug-in's only owner.
        unsafe { (self.0.free)(self.1) }
    }
}

pub fn run(runtime: &Runtime) {
    let extism = Extism::load();
    let cases = [
        ("One warm call, 1 KB", KB, Isolation::Session),
        ("One warm call, 1 MB", MB, Isolation::Session),
        ("One call on a fresh store, 1 KB", KB, Isolation::Call),
    ];
    for (work, size, isolation) in cases {
        let host = crate::load(runtime, crate::readers(1, Profile::default(), isolation));
        let (guest, warm) = (host.standalone().remove(0), extism.plugin());
        let texts = contexts::calls("s", size);
        let parsed = Vec::from_iter(texts.iter().map(|text| Context::parse(text).unwrap()));
        let [us, them] = race([
            &mut |index| {
                let call = guest.intercept(parsed[index % parsed.len()].clone());
                runtime.block_on(async {
                    let start = std::time::Instant::now();
                    assert!(call.await.permits());
                    start.elapsed()
                })
            },
            &mut |index| match isolation {
                Isolation::Call => timed(|| extism.plugin().intercept(&texts[index % texts.len()])),
                _ => timed(|| warm.intercept(&texts[index % texts.len()])),
            },
        ]);
        row(work, &us, "Extism", &them);
    }
}
