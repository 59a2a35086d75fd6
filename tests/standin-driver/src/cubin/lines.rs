//! A DWARF 2 line table as ptxas writes it: one sequence per function, each relocated from zero.

pub const INSTRUCTION_BYTES: u64 = 16;

const COPY: u8 = 1;
const ADVANCE_PC: u8 = 2;
const ADVANCE_LINE: u8 = 3;
const SET_FILE: u8 = 4;
const SET_ADDRESS: [u8; 3] = [0, 9, 2];
const END_SEQUENCE: [u8; 3] = [0, 1, 1];
/// Instruction length, `is_stmt`, line base and range, opcode base, and the opcodes' operand counts.
const PARAMETERS: [u8; 14] = [1, 1, 0xfb, 14, 10, 0, 1, 1, 1, 1, 0, 0, 0, 1];

pub struct LineTable(Vec<u8>);

impl LineTable {
    /// The files are numbered from 1.
    pub fn new(paths: &[&str]) -> Self {
        let mut header = Self(PARAMETERS.to_vec());
        let split = || {
            paths.iter().map(|path| {
                path.rsplit_once('/')
                    .filter(|(folder, _)| !folder.is_empty())
                    .unwrap_or(("", path))
            })
        };
        for (folder, _) in split().filter(|(folder, _)| !folder.is_empty()) {
            header.0.extend(folder.bytes().chain([0]));
        }
        header.0.push(0);
        let mut folders = 0;
        for (folder, name) in split() {
            folders += u64::from(!folder.is_empty());
            header.0.extend(name.bytes().chain([0]));
            // Zero stands for an unknown time and size.
            [if folder.is_empty() { 0 } else { folders }, 0, 0]
                .into_iter()
                .for_each(|value| header.unsigned(value));
        }
        header.0.push(0);
        Self(
            [
                &[0, 0, 0, 0, 2, 0],
                &(header.0.len() as u32).to_le_bytes()[..],
                &header.0,
            ]
            .concat(),
        )
    }

    fn unsigned(&mut self, value: u64) {
        leb128::write::unsigned(&mut self.0, value).expect("a Vec takes any write");
    }

    /// Takes each instruction's file and line, and returns where the function's address belongs.
    pub fn add_function(&mut self, places: impl Iterator<Item = Option<(u64, u32)>>) -> u64 {
        self.0.extend(SET_ADDRESS);
        let address_at = self.0.len() as u64;
        self.0.extend([0; 8]);
        let mut last_line = 1;
        for place in places {
            if let Some((file, line)) = place {
                self.0.push(SET_FILE);
                self.unsigned(file);
                self.0.push(ADVANCE_LINE);
                leb128::write::signed(&mut self.0, i64::from(line) - last_line)
                    .expect("a Vec takes any write");
                self.0.push(COPY);
                last_line = line.into();
            }
            self.0.extend([ADVANCE_PC, INSTRUCTION_BYTES as u8]);
        }
        self.0.extend(END_SEQUENCE);
        address_at
    }

    pub fn finish(mut self) -> Vec<u8> {
        let length = self.0.len() as u32 - 4;
        self.0[..4].copy_from_slice(&length.to_le_bytes());
        self.0
    }
}
