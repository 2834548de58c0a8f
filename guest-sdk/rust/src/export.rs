//! Joins an [`Interceptor`] to the component's exports.

use std::cell::RefCell;

use crate::interceptor::configured;
use crate::wit::types;
use crate::{Context, Error, Interceptor, Result, Verdict};

/// Makes an [`Interceptor`] the component's entry point. Use it once in a crate.
///
/// The name and version are the Cargo package's, unless the [`Description`](crate::Description)
/// gives others. In a native build it exports nothing.
#[macro_export]
macro_rules! export {
    ($interceptor:ty) => {
        const _: () = {
            use $crate::__private::bindings as __bindings;

            struct __Component;

            impl __bindings::Guest for __Component {
                fn configure(
                    settings: ::std::string::String,
                ) -> $crate::Result<__bindings::Description, ::std::string::String> {
                    $crate::__private::configure::<$interceptor>(
                        &settings,
                        ::std::env!("CARGO_PKG_NAME"),
                        ::std::env!("CARGO_PKG_VERSION"),
                    )
                }

                fn intercept(
                    call: __bindings::Call,
                ) -> $crate::Result<__bindings::Verdict, ::std::string::String> {
                    $crate::__private::intercept(call)
                }
            }

            #[cfg(target_family = "wasm")]
    __bindings::export_bindings!(__Component with_types_in __bindings);

            // Keeps a native build from calling the interceptor dead code.
            let _ = <__Component as __bindings::Guest>::configure;
        };
    };
}

type Intercept = Box<dyn Fn(&Context) -> Result<Verdict>>;

thread_local! {
    static INSTANCE: RefCell<Option<Intercept>> = const { RefCell::new(None) };
}

/// The `configure` export.
pub fn configure<T: Interceptor>(
    settings: &str,
    name: &str,
    version: &str,
) -> Result<types::Description, String> {
    // A panic is a trap, which carries no text.
    #[cfg(target_family = "wasm")]
    std::panic::set_hook(Box::new(|panic| crate::log(panic)));

    let interceptor = configured::<T>(settings).map_err(with_causes)?;
    let description = interceptor.describe().into_wit(name, version);
    INSTANCE.set(Some(Box::new(move |context| {
        interceptor.intercept(context)
    })));
    Ok(description)
}

/// The `intercept` export.
pub fn intercept(call: types::Call) -> Result<types::Verdict, String> {
    INSTANCE.with_borrow(|instance| {
        let intercept = instance.as_ref().ok_or("called before `configure`")?;
        let verdict = intercept(&Context::new(call)).map_err(with_causes)?;
        Ok(verdict.0)
    })
}

fn with_causes(error: Error) -> String {
    let chain = std::iter::successors(Some(&*error), |error| error.source());
    let texts: Vec<_> = chain.map(ToString::to_string).collect();
    texts.join(": ")
}
