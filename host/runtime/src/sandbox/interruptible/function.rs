//! Rewrites one function's body.

use wasm_encoder::{BlockType, InstructionSink};
use wasmparser::{BinaryReaderError, FunctionBody, Operator};

use super::bulk::{Bulk, CHUNK, Helpers};

/// The most instructions between two checks in a row of code. Each could touch a new page.
const MAX_RUN: u32 = 4096;

pub(super) fn rewrite(
    body: &FunctionBody<'_>,
    helpers: &mut Helpers,
) -> Result<Vec<u8>, BinaryReaderError> {
    let (bytes, origin) = (body.as_bytes(), body.range().start);
    let mut reader = body.get_operators_reader()?;
    let mut out = bytes[..(reader.original_position() - origin) as usize].to_vec();
    // How many blocks are open. A branch this far out leaves the function.
    let mut depth = 0;
    // An exit above the first call can be reached after it only through a loop, which has a check.
    let mut has_called = false;
    let (mut run, mut follows_small_constant) = (0, false);
    while !reader.eof() {
        let start = (reader.original_position() - origin) as usize;
        let operator = reader.read()?;
        run += 1;
        if run == MAX_RUN || has_called && may_return(&operator, depth)? {
            InstructionSink::new(&mut out).loop_(BlockType::Empty).end();
            run %= MAX_RUN;
        }
        match Bulk::of(&operator).filter(|_| !follows_small_constant) {
            Some(bulk) => {
                InstructionSink::new(&mut out).call(helpers.index_of(bulk));
            }
            None => out.extend(&bytes[start..(reader.original_position() - origin) as usize]),
        }
        follows_small_constant = matches!(operator, Operator::I32Const { value: 0..=CHUNK });
        match operator {
            Operator::Block { .. } | Operator::Loop { .. } | Operator::If { .. } => depth += 1,
            Operator::End => depth = depth.saturating_sub(1),
            Operator::Call { .. } | Operator::CallIndirect { .. } | Operator::CallRef { .. } => {
                has_called = true
            }
            _ => {}
        }
    }
    Ok(out)
}

/// A tail call is no return: it enters a function, where there is a check. Exceptions and the
/// branches of garbage-collected code are not listed, since the engine refuses them.
fn may_return(operator: &Operator<'_>, depth: u32) -> Result<bool, BinaryReaderError> {
    Ok(match operator {
        Operator::Return => true,
        Operator::End => depth == 0,
        Operator::Br { relative_depth }
        | Operator::BrIf { relative_depth }
        | Operator::BrOnNull { relative_depth }
        | Operator::BrOnNonNull { relative_depth } => *relative_depth == depth,
        Operator::BrTable { targets } => {
            let listed = targets.targets().collect::<Result<Vec<_>, _>>()?;
            targets.default() == depth || listed.contains(&depth)
        }
        _ => false,
    })
}
