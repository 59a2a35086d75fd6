//! Where each version of CPython keeps what we read, in bytes from the start of each object.

pub const OBJECT_TYPE: u64 = 8;
pub const OBJECT_SIZE: u64 = 16;
pub const BYTES_DATA: u64 = 32;
pub const TEXT_LENGTH: u64 = 16;
pub const TEXT_STATE: u64 = 32;
pub const THREAD_NEXT: u64 = 8;
/// From this value up, a frame's owner says that it only marks an entry into the evaluation loop.
pub const ENTRY_OWNER: u8 = 3;
/// The flags of a generator, a coroutine and an asynchronous generator.
pub const RESUMABLE_FLAGS: u32 = 0x2a0;

/// How frames are tied to the call of the evaluation loop that runs them. Each such call keeps something
/// on the native stack, whose address is the frames' anchor.
#[derive(Clone, Copy)]
pub enum Entries {
    /// 3.10: a call for each frame, each with a `CFrame`.
    EachFrame { cframe_previous: u64 },
    /// 3.11: a `_PyCFrame` for each call, whose first frame has a flag.
    Flagged {
        cframe_previous: u64,
        frame_is_entry: u64,
    },
    /// From 3.12: each call puts a marker frame, on the native stack, into the chain.
    Marker { frame_owner: u64 },
}

/// The way from `_PyRuntime` to the main interpreter's state, and from there to its first thread.
#[derive(Clone, Copy)]
pub enum Roots {
    Fixed {
        main_state: u64,
        first_thread: u64,
    },
    /// From 3.13 the offsets change with patch releases, and the runtime holds them at these places.
    /// The pointer to the main state follows that to the first.
    Published {
        first_state_at: u64,
        first_thread_at: u64,
    },
}

#[derive(Clone, Copy)]
pub enum TopFrame {
    InThread(u64),
    InCFrame(u64),
}

#[derive(Clone, Copy)]
pub struct Layout {
    pub ascii_data: u64,
    pub compact_data: u64,
    pub roots: Roots,
    pub thread_pthread: u64,
    pub thread_id: Option<u64>,
    pub thread_cframe: Option<u64>,
    pub top_frame: TopFrame,
    pub entries: Entries,
    pub frame_previous: u64,
    pub frame_code: u64,
    /// A pointer into `code_instructions`, or where there are none, an index.
    pub frame_position: u64,
    pub code_instructions: Option<u64>,
    pub code_flags: u64,
    pub code_first_line: u64,
    pub code_file: u64,
    pub code_name: u64,
    pub code_lines: u64,
    /// A number that no other code object has had.
    pub code_version: Option<u64>,
}

const PYTHON_3_10: Layout = Layout {
    ascii_data: 48,
    compact_data: 72,
    roots: Roots::Fixed {
        main_state: 40,
        first_thread: 8,
    },
    thread_pthread: 176,
    thread_id: None,
    thread_cframe: Some(48),
    top_frame: TopFrame::InThread(24),
    entries: Entries::EachFrame { cframe_previous: 8 },
    frame_previous: 24,
    frame_code: 32,
    frame_position: 96,
    code_instructions: None,
    code_flags: 36,
    code_first_line: 40,
    code_file: 104,
    code_name: 112,
    code_lines: 120,
    code_version: None,
};

const PYTHON_3_11: Layout = Layout {
    roots: Roots::Fixed {
        main_state: 48,
        first_thread: 16,
    },
    thread_pthread: 152,
    thread_id: Some(160),
    thread_cframe: Some(56),
    top_frame: TopFrame::InCFrame(8),
    entries: Entries::Flagged {
        cframe_previous: 16,
        frame_is_entry: 68,
    },
    frame_previous: 48,
    frame_position: 56,
    code_instructions: Some(184),
    code_flags: 48,
    code_first_line: 72,
    code_file: 112,
    code_name: 120,
    code_lines: 136,
    ..PYTHON_3_10
};

const PYTHON_3_12: Layout = Layout {
    ascii_data: 40,
    compact_data: 56,
    roots: Roots::Fixed {
        main_state: 48,
        first_thread: 72,
    },
    thread_pthread: 136,
    thread_id: Some(144),
    top_frame: TopFrame::InCFrame(0),
    entries: Entries::Marker { frame_owner: 70 },
    frame_previous: 8,
    frame_code: 0,
    code_instructions: Some(192),
    code_first_line: 68,
    code_version: Some(92),
    ..PYTHON_3_11
};

const PYTHON_3_13: Layout = Layout {
    roots: Roots::Published {
        first_state_at: 40,
        first_thread_at: 72,
    },
    thread_pthread: 152,
    thread_id: Some(160),
    thread_cframe: None,
    top_frame: TopFrame::InThread(72),
    code_instructions: Some(200),
    ..PYTHON_3_12
};

const PYTHON_3_14: Layout = Layout {
    entries: Entries::Marker { frame_owner: 74 },
    code_instructions: Some(208),
    ..PYTHON_3_13
};

/// `version` is as `PY_VERSION_HEX`.
pub fn for_version(version: u32) -> Option<Layout> {
    // Layouts settle with the first release candidate.
    match version.to_be_bytes() {
        [.., ..0xc0] => None,
        [3, 10, ..] => Some(PYTHON_3_10),
        [3, 11, ..] => Some(PYTHON_3_11),
        [3, 12, ..] => Some(PYTHON_3_12),
        [3, 13, ..] => Some(PYTHON_3_13),
        [3, 14, ..] => Some(PYTHON_3_14),
        _ => None,
    }
}

#[cfg(test)]
mod tests;
