//! The options that cut a saved profile.

use std::ops::RangeInclusive;

use gpuprof_record::options;
use gpuprof_report::model::Cut;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Only from this long after the profile's start, such as 2.5 or 500ms
    #[arg(long, value_name = "TIME", value_parser = parse_time, allow_negative_numbers = true)]
    from: Option<u64>,

    /// Only up to this long after the profile's start
    #[arg(long, value_name = "TIME", value_parser = parse_time, allow_negative_numbers = true)]
    to: Option<u64>,

    /// Only these steps, by the report's numbers: 10-20, 10- or 10
    #[arg(long, value_name = "A-B", value_parser = parse_steps, allow_negative_numbers = true)]
    steps: Option<RangeInclusive<u32>>,

    /// Only the steps of this phase, counted from 1
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    phase: Option<u32>,
}

impl Args {
    pub fn cut(&self) -> Cut {
        Cut {
            from_ns: self.from,
            to_ns: self.to,
            steps: self.steps.clone(),
            phase: self.phase,
        }
    }
}

fn parse_time(text: &str) -> Result<u64, String> {
    let time = options::duration(text.as_ref())?;
    Ok(time.as_nanos().try_into().unwrap_or(u64::MAX))
}

fn parse_steps(text: &str) -> Result<RangeInclusive<u32>, &'static str> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let last = if last.is_empty() {
        Ok(u32::MAX)
    } else {
        last.parse()
    };
    match (first.parse(), last) {
        (Ok(first), Ok(last)) if first <= last => Ok(first..=last),
        (Ok(_), Ok(_)) => Err("the first step is after the last"),
        _ => Err("expected step numbers such as 10-20, 10- or 10"),
    }
}
