//! The checks that run in a child.

use clap::ValueEnum;

#[derive(Clone, Copy, ValueEnum)]
pub enum Probe {
    Driver,
    Gpu,
    Cupti,
    StallReasons,
    Launch,
    Spin,
    HardwareCounters,
    Otf2,
    LineInfo,
}

impl Probe {
    pub fn name(self) -> String {
        self.to_possible_value()
            .map(|value| value.get_name().to_owned())
            .unwrap_or_default()
    }
}
