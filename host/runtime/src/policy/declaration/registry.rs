//! What the names in a declaration stand for (§7.7.5).

use std::collections::BTreeMap;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use hookcell_core::{BoxError, Context, Identity, Redactor, Resolver};

use super::binding::Binding;
use crate::policy::approval::ResolverConfig;
use crate::policy::interceptor::InterceptorConfig;

type KindResolver = dyn Fn(&Binding<'_>) -> Result<InterceptorConfig, BoxError> + Send + Sync;

#[derive(Clone)]
pub(super) enum NamedResolver {
    BuiltIn(ResolverConfig),
    Own(Arc<dyn Resolver>),
}

/// The names that a host declaration may use. The default has the kind `hookcell.wasm`, the
/// provider `jcs-sha256`, and the resolvers `terminal` and `queue`.
#[derive(Clone)]
#[must_use]
pub struct Registry {
    pub(super) kinds: BTreeMap<String, Arc<KindResolver>>,
    pub(super) identities: BTreeMap<String, Identity>,
    pub(super) resolvers: BTreeMap<String, NamedResolver>,
    pub(super) redactors: BTreeMap<String, Redactor>,
}

impl Default for Registry {
    fn default() -> Self {
        let resolvers = [
            ("terminal", ResolverConfig::Terminal),
            ("queue", ResolverConfig::Queue),
        ];
        let resolvers = resolvers.map(|(name, one)| (name.to_owned(), NamedResolver::BuiltIn(one)));
        let registry = Self {
            kinds: BTreeMap::new(),
            identities: BTreeMap::new(),
            resolvers: resolvers.into(),
            redactors: BTreeMap::new(),
        };
        registry
            .identity(Identity::jcs_sha256())
            .kind("hookcell.wasm", super::wasm::resolve)
    }
}

impl Registry {
    /// Adds a kind of binding. The binding then sets the interceptor's name, points, deadline and
    /// `on_error`, whatever `resolve` gave.
    ///
    /// # Panics
    /// If `kind` starts with `agent_hooks.` or `ctk.`, which the contract reserves.
    pub fn kind(
        self,
        kind: &str,
        resolve: impl Fn(&Binding<'_>) -> Result<InterceptorConfig, BoxError> + Send + Sync + 'static,
    ) -> Self {
        let is_reserved = matches!(kind.split('.').next(), Some("agent_hooks" | "ctk"));
        assert!(!is_reserved, "the contract reserves the kind {kind}");
        self.reserved_kind(kind, resolve)
    }

    /// For the conformance kit's own kinds.
    #[doc(hidden)]
    pub fn reserved_kind(
        mut self,
        kind: &str,
        resolve: impl Fn(&Binding<'_>) -> Result<InterceptorConfig, BoxError> + Send + Sync + 'static,
    ) -> Self {
        self.kinds.insert(kind.to_owned(), Arc::new(resolve));
        self
    }

    /// Adds an identity provider, under its own name.
    pub fn identity(mut self, identity: Identity) -> Self {
        let name = identity.name().map(str::to_owned);
        self.identities.extend(name.map(|name| (name, identity)));
        self
    }

    /// Adds an approval resolver.
    pub fn resolver(mut self, name: &str, resolver: impl Resolver + 'static) -> Self {
        let resolver = NamedResolver::Own(Arc::new(resolver));
        self.resolvers.insert(name.to_owned(), resolver);
        self
    }

    /// Adds an approval redactor.
    pub fn redactor(
        mut self,
        name: &str,
        redactor: impl Fn(&Context) -> Result<Context, BoxError> + Send + Sync + 'static,
    ) -> Self {
        self.redactors.insert(name.to_owned(), Arc::new(redactor));
        self
    }

    pub(super) fn resolve(&self, binding: &Binding<'_>) -> Result<InterceptorConfig, BoxError> {
        let resolve = &self.kinds[binding.kind];
        catch_unwind(AssertUnwindSafe(|| resolve(binding)))
            .unwrap_or_else(|_| Err("its kind's resolver panicked".into()))
    }
}

impl fmt::Debug for Registry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Registry")
            .field("kinds", &self.kinds.keys())
            .finish_non_exhaustive()
    }
}
