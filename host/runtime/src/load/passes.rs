//! The passes in which a layered policy judges a step.

use std::sync::Arc;

use hookcell_core::{
    Context, Emitter, InvalidContext, LayerPass, Mode, Outcome, Point, emit_layers,
};

use super::dispatch::Bound;
use super::interceptor::{InterceptorInfo, LoadedInterceptor};
use crate::pack;
use crate::policy::{Layer, Source};

/// Empty for a policy of one file.
#[derive(Default)]
pub(crate) struct Passes(Vec<Pass>);

struct Pass {
    layer: usize,
    emitter: Emitter,
    bound: [Bound; 8],
    after_rewrite: [Bound; 8],
    purpose: Purpose,
}

enum Purpose {
    /// A layer's own pass.
    Own { enforces: bool },
    /// A higher layer's guards judge a call as a lower layer's `[[tool]]` rows describe it. They have
    /// judged it under their own rows too, with this emitter, so a false row hides nothing.
    LowerTools(Box<Emitter>),
}

impl Passes {
    /// `emitters` has one for each of `layers`.
    pub(super) fn new(
        layers: &[Layer],
        emitters: &[Emitter],
        interceptors: &[Arc<LoadedInterceptor>],
    ) -> Self {
        let of = |layer: usize, wanted: fn(&InterceptorInfo) -> bool| {
            let own = interceptors.iter().filter(|one| one.info.layer == layer);
            Bound::at_each_point(&Vec::from_iter(
                own.filter(|one| wanted(&one.info)).cloned(),
            ))
        };
        let mut passes = Vec::new();
        for (index, (layer, emitter)) in layers.iter().zip(emitters).enumerate() {
            let enforces = layer.mode == Mode::Enforce;
            passes.push(Pass {
                layer: index,
                emitter: emitter.clone(),
                bound: of(index, |_| true),
                after_rewrite: of(index, judges_rewrites),
                purpose: Purpose::Own { enforces },
            });
            if layer.watches || layer.tools.is_empty() {
                continue;
            }
            passes.extend(
                emitters[..index]
                    .iter()
                    .enumerate()
                    .map(|(higher, own)| Pass {
                        layer: higher,
                        emitter: Emitter {
                            annotator: emitter.annotator.clone(),
                            ..own.clone()
                        },
                        bound: of(higher, only_judges),
                        after_rewrite: of(higher, only_judges),
                        purpose: Purpose::LowerTools(Box::new(own.clone())),
                    }),
            );
        }
        Self(passes)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A layer's own emitter.
    pub fn emitter(&self, layer: usize) -> Option<&Emitter> {
        let own = self.0.iter().find(|pass| pass.layer == layer);
        own.map(|pass| &pass.emitter)
    }

    /// `context_of` gives the step as a layer may see it. `bound` counts the interceptors at `point`.
    pub async fn emit(
        &self,
        point: Point,
        bound: usize,
        context_of: impl Fn(usize) -> Result<Context, InvalidContext>,
    ) -> Outcome {
        let mut passes = Vec::new();
        for pass in &self.0 {
            let interceptors = &pass.bound[point as usize];
            // A point with nothing bound denies. A lower layer need not bind every point, and cannot
            // open one that the enforcing layer above it left closed.
            let closes = passes.is_empty()
                && matches!(pass.purpose, Purpose::Own { enforces } if enforces || bound == 0);
            if interceptors.0.is_empty() && !closes {
                continue;
            }
            let context = match context_of(pass.layer) {
                Ok(context) => context,
                Err(invalid) => return pass.emitter.refuse(invalid, bound),
            };
            if pass.adds_to(&context) {
                passes.push(LayerPass {
                    layer: pass.layer,
                    emitter: &pass.emitter,
                    context,
                    interceptors,
                    after_rewrite: &pass.after_rewrite[point as usize],
                });
            }
        }
        emit_layers(&passes, bound).await
    }
}

impl Pass {
    /// Whether its guards would see anything that they have not seen.
    fn adds_to(&self, context: &Context) -> bool {
        let Purpose::LowerTools(own) = &self.purpose else {
            return true;
        };
        let description = |emitter: &Emitter| {
            let annotated = emitter.annotate(context.clone()).ok()?;
            let tool = annotated.json().view().pointer("/extensions/hookcell/tool");
            Some(tool.ok()??.to_json())
        };
        description(&self.emitter).is_some_and(|lower| Some(lower) != description(own))
    }
}

/// A guard that only watches changes nothing, and one that counts calls has counted this one.
fn judges_rewrites(info: &InterceptorInfo) -> bool {
    let counts_calls = |name: &str| pack::find(name).is_ok_and(|found| found.counts_calls);
    info.config.mode == Mode::Enforce
        && !matches!(&info.config.source, Source::Builtin(name) if counts_calls(name))
}

/// A lower layer's description of a tool must lead to no rewrite, and to nothing that is remembered.
fn only_judges(info: &InterceptorInfo) -> bool {
    let needs = info.description.needs;
    info.config.mode == Mode::Enforce && !needs.state && !needs.transform
}
