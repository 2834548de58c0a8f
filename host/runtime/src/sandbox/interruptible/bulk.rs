//! Functions that stand in for `memory.fill` and `memory.copy`, and work one chunk at a time.

use wasm_encoder::{BlockType, Encode, Function, InstructionSink};
use wasmparser::Operator;

/// About a millisecond's work, where every page is new.
pub(super) const CHUNK: i32 = 1 << 20;

/// The encoded type of every helper: three `i32` parameters, and no result.
pub(super) const SIGNATURE: [u8; 6] = [0x60, 3, 0x7f, 0x7f, 0x7f, 0];

/// The helpers' parameters. For a fill, `FROM` is the byte to write.
const TO: u32 = 0;
const FROM: u32 = 1;
const LENGTH: u32 = 2;

/// An instruction, with the memories that it works on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Bulk {
    Fill(u32),
    Copy(u32, u32),
}

impl Bulk {
    pub fn of(operator: &Operator<'_>) -> Option<Self> {
        match *operator {
            Operator::MemoryFill { mem } => Some(Self::Fill(mem)),
            Operator::MemoryCopy { dst_mem, src_mem } => Some(Self::Copy(dst_mem, src_mem)),
            _ => None,
        }
    }

    fn write(self, code: &mut InstructionSink<'_>) {
        match self {
            Self::Fill(memory) => code.memory_fill(memory),
            Self::Copy(to, from) => code.memory_copy(to, from),
        };
    }

    /// An access out of bounds traps after some chunks, not before the first. A trap destroys the
    /// store, so nobody can tell.
    fn helper(self) -> Function {
        let mut function = Function::new([]);
        let code = &mut function.instructions();
        code.local_get(LENGTH)
            .i32_const(CHUNK)
            .i32_gt_u()
            .if_(BlockType::Empty);
        code.loop_(BlockType::Empty);
        add(code, LENGTH, -CHUNK);
        match self {
            Self::Fill(_) => self.first_chunk(code),
            // Ranges may overlap, so a copy to a higher address starts at its end.
            Self::Copy(..) => {
                code.local_get(TO)
                    .local_get(FROM)
                    .i32_gt_u()
                    .if_(BlockType::Empty);
                code.local_get(TO).local_get(LENGTH).i32_add();
                self.write(
                    code.local_get(FROM)
                        .local_get(LENGTH)
                        .i32_add()
                        .i32_const(CHUNK),
                );
                self.first_chunk(code.else_());
                code.end();
            }
        }
        code.local_get(LENGTH)
            .i32_const(CHUNK)
            .i32_gt_u()
            .br_if(0)
            .end()
            .end();
        self.write(code.local_get(TO).local_get(FROM).local_get(LENGTH));
        code.end();
        function
    }

    /// Does the first chunk, and moves past it.
    fn first_chunk(self, code: &mut InstructionSink<'_>) {
        self.write(code.local_get(TO).local_get(FROM).i32_const(CHUNK));
        add(code, TO, CHUNK);
        if let Self::Copy(..) = self {
            add(code, FROM, CHUNK);
        }
    }
}

fn add(code: &mut InstructionSink<'_>, local: u32, amount: i32) {
    code.local_get(local)
        .i32_const(amount)
        .i32_add()
        .local_set(local);
}

/// The helpers of one module. They follow its own functions, whose indices thus stay the same.
#[derive(Default)]
pub(super) struct Helpers {
    pub first_index: u32,
    needed: Vec<Bulk>,
}

impl Helpers {
    pub fn index_of(&mut self, bulk: Bulk) -> u32 {
        let position = self
            .needed
            .iter()
            .position(|known| *known == bulk)
            .unwrap_or_else(|| {
                self.needed.push(bulk);
                self.needed.len() - 1
            });
        self.first_index.saturating_add(position as u32)
    }

    /// Each one's code, encoded.
    pub fn bodies(&self) -> Vec<Vec<u8>> {
        let encode = |bulk: &Bulk| {
            let mut body = Vec::new();
            bulk.helper().encode(&mut body);
            body
        };
        self.needed.iter().map(encode).collect()
    }
}
