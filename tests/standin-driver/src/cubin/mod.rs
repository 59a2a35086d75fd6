//! Cubins, and where in them samples fall.

pub mod checksum;
mod elf;
pub mod fatbin;
mod lines;
mod ptx;
pub mod stalls;

pub use lines::INSTRUCTION_BYTES;

use crate::ffi::Name;
use object::{Object, ObjectSection};
use stalls::{BARRIER, LONG_SCOREBOARD, WAIT};
use std::collections::BTreeMap;

pub const ELF_MAGIC: &[u8] = b"\x7fELF";
pub const REGISTERS: u16 = 32;

/// How an instruction draws samples.
#[derive(Clone, Copy)]
pub struct Site {
    pub weight: u32,
    pub stall: u32,
}

const PLAIN: Site = Site {
    weight: 1,
    stall: WAIT,
};

/// One function of one cubin. It is never freed, since samples outlive their module.
pub struct Code {
    pub name: Name,
    pub crc: u64,
    pub index: u32,
    pub sites: Vec<Site>,
}

pub struct Cubin {
    pub bytes: Vec<u8>,
    sites: BTreeMap<Vec<u8>, Vec<Site>>,
    crc: u64,
}

pub fn crc(bytes: &[u8]) -> u64 {
    crc32fast::hash(bytes).into()
}

fn site(instruction: &ptx::Instruction) -> Site {
    match instruction.text {
        text if text.contains("ld.global") => Site {
            weight: 8,
            stall: LONG_SCOREBOARD,
        },
        text if text.contains("bar.sync") => Site {
            weight: 4,
            stall: BARRIER,
        },
        _ => PLAIN,
    }
}

impl Cubin {
    pub fn from_ptx(text: &str, debug: bool, lines: bool) -> Self {
        let ptx = ptx::parse(text);
        let bytes = elf::write(text, &ptx, debug, lines);
        let sites = ptx.entries.iter().map(|entry| {
            (
                entry.name.into(),
                entry.instructions.iter().map(site).collect(),
            )
        });
        Self {
            crc: checksum::for_samples(&bytes),
            sites: sites.collect(),
            bytes,
        }
    }

    pub fn from_elf(bytes: Vec<u8>) -> Self {
        let file = object::File::parse(&bytes[..]).ok();
        let sites = file
            .iter()
            .flat_map(|file| file.sections())
            .filter_map(|section| {
                let name = section.name_bytes().ok()?.strip_prefix(b".text.")?;
                let instructions = section.data().ok()?.len() / INSTRUCTION_BYTES as usize;
                Some((name.to_vec(), vec![PLAIN; instructions.max(1)]))
            });
        let sites = sites.collect();
        Self {
            crc: checksum::for_samples(&bytes),
            sites,
            bytes,
        }
    }

    /// A name that the cubin lacks gets four plain instructions.
    pub fn code(&self, name: Name) -> &'static Code {
        let key = name.0.to_bytes();
        let index = self
            .sites
            .keys()
            .position(|known| known == key)
            .unwrap_or(self.sites.len()) as u32;
        let sites = self
            .sites
            .get(key)
            .cloned()
            .unwrap_or_else(|| vec![PLAIN; 4]);
        Box::leak(Box::new(Code {
            name,
            crc: self.crc,
            index,
            sites,
        }))
    }
}
