//! Puts hosts on one time axis, by their wall clocks.

use gpuprof_model::{ClockError, Shift};
use gpuprof_terms::order::Order;

use super::host::Host;
use super::scan::Scan;

pub struct Axis {
    /// By host.
    pub shifts: Vec<Shift>,
    pub start_unix_ns: u64,
    pub error: ClockError,
}

/// `shown` are the processes of the profile, each with its host's position.
pub fn axis(hosts: &[Host], shown: &[(usize, &Scan)]) -> Axis {
    // One reading serves a whole host, so that its processes stay exact among themselves.
    let clocks: Vec<_> = hosts.iter().map(|host| host.scans[0].info.clock).collect();
    let to_unix =
        |host: usize| i128::from(clocks[host].unix_ns) - i128::from(clocks[host].monotonic_ns);
    let start = shown
        .iter()
        .map(|&(host, scan)| i128::from(scan.first_ns) + to_unix(host))
        .min()
        .unwrap_or(0);
    let mut used: Vec<usize> = shown.iter().map(|&(host, _)| host).collect();
    used.order();
    used.dedup();
    let error = match used
        .iter()
        .map(|&host| clocks[host].max_error_ns)
        .collect::<Option<Vec<u64>>>()
    {
        _ if used.len() < 2 => ClockError::OneClock,
        None => ClockError::Unknown,
        Some(mut errors) => {
            errors.order();
            ClockError::AtMostNs(gpuprof_terms::sum::total(errors.into_iter().rev().take(2)))
        }
    };
    Axis {
        shifts: (0..hosts.len())
            .map(|host| Shift(to_unix(host) - start))
            .collect(),
        start_unix_ns: Shift(start).apply(0),
        error,
    }
}
