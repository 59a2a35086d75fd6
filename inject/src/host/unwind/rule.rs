//! How to get from a frame to its caller, as plain data.
//!
//! framehop reads `.eh_frame` where it is loaded, which is safe only under the loader's lock. So it is
//! run once for an address, on made-up registers that lie far apart, and its answers show which
//! register and offset each came from. The rule then needs neither framehop nor the library.

use framehop::{
    CacheNative, ExplicitModuleSectionInfo, FrameAddress, MayAllocateDuringUnwind, Module,
    UnwindRegsNative, Unwinder, UnwinderNative,
};

use super::loader::Object;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    /// From the frame pointer, or else from the stack pointer.
    pub from_fp: bool,
    pub offset: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rule {
    pub caller_sp: Place,
    /// `None`: it is still in the link register.
    pub return_address: Option<Place>,
    /// `None`: this frame leaves it alone.
    pub caller_fp: Option<Place>,
}

impl Rule {
    /// For code that has no unwind information.
    pub const FRAME_POINTER: Self = Self {
        caller_sp: Place {
            from_fp: true,
            offset: 16,
        },
        return_address: Some(Place {
            from_fp: true,
            offset: 8,
        }),
        caller_fp: Some(Place {
            from_fp: true,
            offset: 0,
        }),
    };
}

const SP: u64 = 1 << 36;
const FP: u64 = 2 << 36;
/// Added to an address to make up the value that is stored there.
const STORED: u64 = 4 << 36;

/// `None` for the outermost frame of a thread.
pub fn rule_at(object: &Object, address: FrameAddress) -> Option<Rule> {
    let Some(tables) = Tables::of(object) else {
        return Some(Rule::FRAME_POINTER);
    };
    let mut unwinder = UnwinderNative::<&[u8], MayAllocateDuringUnwind>::new();
    unwinder.add_module(tables.module(address.address_for_lookup()));
    #[cfg(target_arch = "x86_64")]
    let mut registers = UnwindRegsNative::new(address.address(), SP, FP);
    #[cfg(target_arch = "aarch64")]
    let mut registers = UnwindRegsNative::new(3 << 36, SP, FP);
    let mut read = |address: u64| Ok(address.wrapping_add(STORED));
    let Ok(caller) =
        unwinder.unwind_frame(address, &mut registers, &mut CacheNative::new(), &mut read)
    else {
        return Some(Rule::FRAME_POINTER);
    };
    #[cfg(target_arch = "x86_64")]
    let caller_fp = registers.bp();
    #[cfg(target_arch = "aarch64")]
    let caller_fp = registers.fp();
    let return_address = place(caller?.wrapping_sub(STORED));
    Some(
        place(registers.sp()).map_or(Rule::FRAME_POINTER, |caller_sp| Rule {
            caller_sp,
            return_address,
            caller_fp: place(caller_fp.wrapping_sub(STORED)),
        }),
    )
}

fn place(value: u64) -> Option<Place> {
    [(false, SP), (true, FP)]
        .into_iter()
        .find_map(|(from_fp, base)| {
            let offset = i32::try_from(value.wrapping_sub(base) as i64).ok()?;
            Some(Place { from_fp, offset })
        })
}

/// The start of the function that holds `address`, by the search table of `.eh_frame_hdr`.
pub fn function_start(object: &Object, address: u64) -> Option<u64> {
    let index = Tables::of(object)?.index;
    let start_of = |entry: &[u8; 8]| {
        let offset = i32::from_ne_bytes([entry[0], entry[1], entry[2], entry[3]]);
        (index.as_ptr() as u64).wrapping_add_signed(offset.into())
    };
    let entries = index.get(12..)?.as_chunks().0;
    let after = entries.partition_point(|entry| start_of(entry) <= address);
    entries[..after].last().map(start_of)
}

struct Tables<'a> {
    /// `.eh_frame_hdr`.
    index: &'a [u8],
    /// `.eh_frame`, and whatever follows it in its segment.
    frames: &'a [u8],
}

impl<'a> Tables<'a> {
    /// Version 1 with 32-bit relative pointers, which is what every linker writes.
    const INDEX_START: [u8; 4] = [1, 0x1b, 0x03, 0x3b];

    fn of(object: &Object<'a>) -> Option<Self> {
        let header = object
            .headers
            .iter()
            .find(|header| header.p_type == libc::PT_GNU_EH_FRAME)?;
        let index = object.contents_of(header)?;
        let pointer = index.strip_prefix(&Self::INDEX_START)?;
        let offset = i32::from_ne_bytes(*pointer.first_chunk()?);
        let frames =
            object.bytes_from((pointer.as_ptr() as u64).wrapping_add_signed(offset.into()))?;
        Some(Self { index, frames })
    }

    /// A module that holds just `address`, with its sections at their addresses in memory.
    fn module(&self, address: u64) -> Module<&'a [u8]> {
        let range = |bytes: &[u8]| Some(bytes.as_ptr() as u64..bytes.as_ptr_range().end as u64);
        let sections = ExplicitModuleSectionInfo {
            base_svma: address,
            eh_frame_svma: range(self.frames),
            eh_frame: Some(self.frames),
            eh_frame_hdr_svma: range(self.index),
            eh_frame_hdr: Some(self.index),
            ..Default::default()
        };
        Module::new(String::new(), address..address + 1, address, sections)
    }
}
