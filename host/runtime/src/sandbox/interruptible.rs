//! Rewrites a component so that its deadline can always interrupt it.
//!
//! Wasmtime looks at the clock on entering a function or a loop, and before a bulk copy. That misses
//! returns, so unwinding a deep recursion is one long stretch, and so is one large copy. This adds
//! an empty loop wherever a look is missing, and splits large copies into chunks.

mod bulk;
mod function;

use wasm_encoder::{Encode, SectionId};
use wasmparser::{BinaryReader, BinaryReaderError, Parser, Payload, TypeRef};

use self::bulk::Helpers;

/// Part of the name of compiled code in the cache. Raise it with each change to the rewrite.
pub(super) const VERSION: u32 = 1;

/// A module or component that is being copied.
#[derive(Default)]
struct Container {
    header: Vec<u8>,
    /// Each id, with its contents.
    sections: Vec<(u8, Vec<u8>)>,
    /// The id of the section that holds the container nested in this one.
    nested_id: u8,
    /// The rest is for modules alone.
    types: u32,
    helpers: Helpers,
}

/// `component` with the same behaviour, and no long stretch that cannot be interrupted.
pub(super) fn rewrite(component: &[u8]) -> Result<Vec<u8>, BinaryReaderError> {
    let mut outer = Vec::new();
    let mut current = Container::default();
    for payload in Parser::new(0).parse_all(component) {
        let payload = payload?;
        let slice = |range: std::ops::Range<u64>| {
            component[range.start as usize..range.end as usize].to_vec()
        };
        match (&payload, payload.as_section()) {
            (Payload::Version { range, .. }, _) => current.header = slice(range.clone()),
            (Payload::ModuleSection { .. } | Payload::ComponentSection { .. }, Some((id, _))) => {
                current.nested_id = id;
                outer.push(std::mem::take(&mut current));
            }
            (Payload::CodeSectionStart { count, .. }, Some((id, _))) => {
                current.helpers.first_index = current.helpers.first_index.saturating_add(*count);
                let mut contents = Vec::new();
                count.encode(&mut contents);
                current.sections.push((id, contents));
            }
            (Payload::CodeSectionEntry(body), _) => {
                let body = function::rewrite(body, &mut current.helpers)?;
                let (_, code) = current
                    .sections
                    .last_mut()
                    .expect("the section has started");
                body.as_slice().encode(code);
            }
            (Payload::End(_), _) => {
                let Some(parent) = outer.pop() else { break };
                let nested = std::mem::replace(&mut current, parent).finish()?;
                current.sections.push((current.nested_id, nested));
            }
            (_, Some((id, range))) => {
                current.count(&payload)?;
                current.sections.push((id, slice(range)));
            }
            (_, None) => {}
        }
    }
    current.finish()
}

impl Container {
    /// Counts the types and imported functions, after which the helpers get their indices.
    fn count(&mut self, payload: &Payload<'_>) -> Result<(), BinaryReaderError> {
        match payload {
            Payload::TypeSection(groups) => {
                for group in groups.clone() {
                    self.types += group?.types().len() as u32;
                }
            }
            Payload::ImportSection(imports) => {
                for import in imports.clone().into_imports() {
                    self.helpers.first_index += u32::from(matches!(import?.ty, TypeRef::Func(_)));
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Vec<u8>, BinaryReaderError> {
        let bodies = self.helpers.bodies();
        if !bodies.is_empty() {
            let mut signature = Vec::new();
            self.types.encode(&mut signature);
            self.append(SectionId::Type, &[bulk::SIGNATURE.to_vec()])?;
            self.append(SectionId::Function, &vec![signature; bodies.len()])?;
            self.append(SectionId::Code, &bodies)?;
        }
        let mut bytes = self.header;
        for (id, contents) in self.sections {
            bytes.push(id);
            contents.as_slice().encode(&mut bytes);
        }
        Ok(bytes)
    }

    /// Adds encoded items to a section. A module with code and without these sections is invalid,
    /// which the compiler will say.
    fn append(&mut self, section: SectionId, items: &[Vec<u8>]) -> Result<(), BinaryReaderError> {
        if let Some((_, contents)) = self
            .sections
            .iter_mut()
            .find(|(id, _)| *id == section as u8)
        {
            let mut reader = BinaryReader::new(contents, 0);
            let mut longer = Vec::new();
            (reader.read_var_u32()?.saturating_add(items.len() as u32)).encode(&mut longer);
            longer.extend(reader.read_bytes(reader.bytes_remaining())?);
            longer.extend(items.concat());
            *contents = longer;
        }
        Ok(())
    }
}
