//! Why a stretch of time was not observed.

/// Where the processes of a GPU give different reasons for one moment, the first of these holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Blind {
    /// `--max-size` had ended the timeline.
    Capped,
    /// Work may have run whose record was lost, or came with no usable times.
    LostRecords,
    /// Work ran that was launched before a capture window.
    EarlierWork,
    /// After the last GPU work of a process whose records end early.
    EndedEarly,
    /// A process that is still running has launched work whose records have not come yet.
    StillRunning,
    /// From the opening of a window until the GPU is known to have no earlier work left.
    WindowOpening,
    /// During a graph with conditional nodes.
    Untraced,
    /// No capture window was open.
    OutsideWindow,
}

impl Blind {
    pub const ALL: [Self; 8] = [
        Self::Capped,
        Self::LostRecords,
        Self::EarlierWork,
        Self::EndedEarly,
        Self::StillRunning,
        Self::WindowOpening,
        Self::Untraced,
        Self::OutsideWindow,
    ];

    /// It completes "not observed for 3 ms …".
    pub fn describe(self) -> &'static str {
        match self {
            Self::Capped => "past --max-size",
            Self::LostRecords => "around work whose records or times were lost",
            Self::EarlierWork => "in work launched before a capture window",
            Self::EndedEarly => "after the records of GPU work end",
            Self::StillRunning => "in work whose records have not come yet",
            Self::WindowOpening => {
                "at the start of a capture window, when earlier work may have run"
            }
            Self::Untraced => "in graphs with conditional nodes",
            Self::OutsideWindow => "outside capture windows",
        }
    }
}
