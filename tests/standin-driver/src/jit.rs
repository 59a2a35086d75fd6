//! JIT options, their outputs, and turning an image into a cubin.

use crate::caller;
use crate::cubin::{self, Cubin, fatbin};
use crate::ffi::{INVALID_VALUE, Outcome, Ptr};
use crate::process::{Harm, fail};
use crate::settings::{InCallbacks, SETTINGS};
use std::io::Write;

const INVALID_PTX: i32 = 218;
const NOT_PERMITTED: i32 = 800;

const WALL_TIME: u32 = 2;
const INFO_LOG: u32 = 3;
const ERROR_LOG: u32 = 5;
const OPTIMIZATION_LEVEL: u32 = 7;
const DEBUG_INFO: u32 = 11;
const LINE_INFO: u32 = 13;
const OPTION_COUNT: u32 = 36;

const WALL_TIME_MS: f32 = 1.5;
/// PTX with this word in it does not compile.
const ERROR_MARK: &str = "STANDIN_INVALID_PTX";
/// PTX with this word in it compiles only without debug info.
const FRAGILE_MARK: &str = "STANDIN_FAILS_WITH_DEBUG";
/// PTX with this word in it compiles only without lines.
const NO_LINES_MARK: &str = "STANDIN_FAILS_WITH_LINES";

pub const FATBIN_MAGIC: [u8; 4] = 0xBA55_ED50_u32.to_le_bytes();
const FATBIN_WRAPPER_MAGIC: [u8; 4] = 0x4662_43B1_u32.to_le_bytes();

#[derive(Clone, Copy)]
struct JitOption {
    key: u32,
    value: usize,
    /// The caller's own array element. A link writes there until it is destroyed.
    slot: Ptr<usize>,
    value_as_buffer: Ptr<u8>,
}

#[derive(Clone, Default)]
pub struct JitOptions(Vec<JitOption>);

impl JitOptions {
    pub fn read(count: u32, keys: Ptr<u32>, values: Ptr<usize>) -> Outcome<Self> {
        let read = |index| {
            let (key, slot) = (keys.at(index).get()?, values.at(index));
            if key >= OPTION_COUNT {
                return Err(INVALID_VALUE);
            }
            Ok(JitOption {
                key,
                value: slot.get()?,
                slot,
                value_as_buffer: slot.cast().get()?,
            })
        };
        (0..count as usize)
            .map(read)
            .collect::<Outcome<_>>()
            .map(Self)
    }

    pub fn extend(&mut self, more: Self) {
        self.0.extend(more.0);
    }

    fn find(&self, key: u32) -> Option<&JitOption> {
        self.0.iter().rfind(|option| option.key == key)
    }

    fn is_on(&self, key: u32) -> bool {
        self.find(key)
            .is_some_and(|option| option.value as u32 != 0)
    }

    /// A log's size is the option after its buffer.
    fn write_log(&self, buffer_key: u32, text: &str) {
        if let (Some(buffer), Some(size)) = (self.find(buffer_key), self.find(buffer_key + 1)) {
            let written = buffer
                .value_as_buffer
                .write_text(text, size.value as u32 as usize);
            size.slot.set_if_wanted(written.unwrap_or(0));
        }
    }

    /// Appends the call and its effective options to the file that `STANDIN_JIT_LOG` names.
    pub fn log(&self, call: &str) {
        let Some(path) = &SETTINGS.jit_log else {
            return;
        };
        let options: Vec<_> = self
            .0
            .iter()
            .map(|option| format!("{}:{}", option.key, option.value))
            .collect();
        let [debug, lines] = [DEBUG_INFO, LINE_INFO].map(|key| u8::from(self.is_on(key)));
        let line = format!(
            "{call} debug={debug} lines={lines} options={}\n",
            options.join(",")
        );
        let file = std::fs::File::options()
            .create(true)
            .append(true)
            .open(path);
        if let Err(error) = file.and_then(|mut file| file.write_all(line.as_bytes())) {
            fail(
                Harm::BadSetUp,
                &format!("cannot write STANDIN_JIT_LOG {}: {error}", path.display()),
            );
        }
    }

    pub fn compile(&self, image: Vec<u8>) -> Outcome<Cubin> {
        match SETTINGS.compiling_in_callbacks {
            InCallbacks::Refused if caller::in_callback() => return Err(NOT_PERMITTED),
            InCallbacks::Hangs if caller::in_callback() => {
                fail(Harm::Hang, "code was compiled inside a callback")
            }
            _ => {}
        }
        if let Some(path) = &SETTINGS.last_image
            && let Err(error) = std::fs::write(path, &image)
        {
            fail(
                Harm::BadSetUp,
                &format!(
                    "cannot write STANDIN_LAST_IMAGE {}: {error}",
                    path.display()
                ),
            );
        }
        let ready_made = image.starts_with(cubin::ELF_MAGIC);
        let (own_options, text) = match &image[..] {
            _ if ready_made => Default::default(),
            image if image.starts_with(&FATBIN_MAGIC) => fatbin::ptx(image).unwrap_or_default(),
            text => (&[][..], text),
        };
        let text = String::from_utf8_lossy(text);
        let lines = self.is_on(LINE_INFO)
            || String::from_utf8_lossy(own_options).contains("--generate-line-info");
        let debug = self.is_on(DEBUG_INFO) && !text.is_empty();
        let error = if text.contains(ERROR_MARK)
            || text.contains(NO_LINES_MARK) && (lines || text.contains(".loc "))
        {
            "ptxas fatal   : syntax error"
        } else if debug && self.is_on(OPTIMIZATION_LEVEL) {
            "ptxas fatal   : debug info needs optimization level 0"
        } else if debug && text.contains(".pragma \"enable_smem_spilling\"") {
            "ptxas fatal   : the pragma is not allowed with debug info"
        } else if text.contains(".file 0x1 ") && text.contains(".file 1 ") {
            "ptxas error   : duplicate file index"
        } else if debug && text.contains(FRAGILE_MARK) {
            "ptxas error   : too many registers"
        } else {
            ""
        };
        self.write_log(
            INFO_LOG,
            if debug {
                "ptxas warning : debug info turns optimization off"
            } else {
                ""
            },
        );
        self.write_log(ERROR_LOG, error);
        if let Some(time) = self.find(WALL_TIME) {
            time.slot.cast().set(WALL_TIME_MS)?;
        }
        if !error.is_empty() {
            Err(INVALID_PTX)
        } else if ready_made {
            Ok(Cubin::from_elf(image))
        } else {
            Ok(Cubin::from_ptx(&text, debug, lines && !text.is_empty()))
        }
    }
}

/// Copies an image whose length only its content tells.
pub fn read_image(image: Ptr<u8>) -> Outcome<Vec<u8>> {
    // Byte by byte, since a text may be shorter than a magic number.
    let starts_with = |magic: &[u8]| {
        magic
            .iter()
            .enumerate()
            .all(|(index, &byte)| image.at(index).get() == Ok(byte))
    };
    if starts_with(cubin::ELF_MAGIC) {
        let table_end = |offset_at, size_at| -> Outcome<usize> {
            let [size, count] = image.at(size_at).cast::<[u16; 2]>().get()?.map(usize::from);
            Ok(image.at(offset_at).cast::<usize>().get()? + size * count)
        };
        // The program and section header tables come last in a cubin.
        image.bytes(table_end(0x20, 0x36)?.max(table_end(0x28, 0x3a)?).max(64))
    } else if starts_with(&FATBIN_MAGIC) {
        image.bytes(fatbin::HEADER_BYTES + image.at(8).cast::<usize>().get()?)
    } else if starts_with(&FATBIN_WRAPPER_MAGIC) {
        read_image(image.at(8).cast().get()?)
    } else {
        image.text()
    }
}

pub fn read_file(path: Ptr<u8>) -> Outcome<Vec<u8>> {
    const FILE_NOT_FOUND: i32 = 301;
    let path = <std::ffi::OsString as std::os::unix::ffi::OsStringExt>::from_vec(path.text()?);
    std::fs::read(path).or(Err(FILE_NOT_FOUND))
}
