//! Turns a recording into the steps that the player takes.

use super::events::{self, Event};
use super::record::TapedRecord;
use crate::cubin::{self, Cubin};
use crate::ffi::Name;
use crate::ids::{DEVICE, DRIVER_DOMAIN, Resource};
use crate::sampler::pool::{Pc, Pool};
use std::collections::BTreeMap;
use std::path::Path;

pub struct SamplerSetup {
    pub mode: u32,
    pub period: u32,
    pub reasons: BTreeMap<u32, String>,
}

/// What the activity records tell about a call's arguments.
#[derive(Clone, Copy, Default)]
pub struct Shape {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub stream: u32,
    pub bytes: u64,
}

pub struct Call {
    pub domain: u32,
    pub id: u32,
    pub name: Name,
    pub correlation: u32,
    pub symbol: Option<Name>,
    /// The kernel of this launch, or of the next one.
    pub kernel: Option<Name>,
    pub shape: Shape,
}

pub enum Action {
    Enter(Call),
    Exit,
    Resource(u32),
    Module { id: u32, cubin: Vec<u8> },
    Setup(SamplerSetup),
    Samples { pool: Pool, after_disable: bool },
    Record(TapedRecord),
}

pub struct Step {
    pub time_ns: u64,
    /// None where no callback runs, so that any thread will do.
    pub thread: Option<u32>,
    pub action: Action,
}

#[derive(Default)]
pub struct Tape {
    pub steps: Vec<Step>,
    pub main_thread: u32,
    pub end_ns: u64,
    pub devices: Vec<TapedRecord>,
    pub record_sizes: BTreeMap<u32, usize>,
    pub callback_names: BTreeMap<(u32, u32), Name>,
    /// From our checksum of a cubin to NVIDIA's.
    pub crcs: BTreeMap<u64, u64>,
}

fn read_file(folder: &Path, name: &str) -> Result<Vec<u8>, String> {
    std::fs::read(folder.join(name)).map_err(|error| format!("{name}: {error}"))
}

fn crc(text: &str) -> Result<u64, String> {
    text.parse().map_err(|_| format!("{text:?} is not a crc"))
}

fn samples(event: &Event) -> Result<Action, String> {
    let mut pool = Pool {
        total: event.total,
        dropped: event.dropped,
        non_user: event.non_user,
        ..Pool::EMPTY
    };
    for pc in &event.pcs {
        let (crc, function, stalls) =
            (crc(&pc.crc)?, Name::intern(&pc.function), pc.stalls.clone());
        pool.pcs.push_back(Pc {
            crc,
            function,
            index: pc.index,
            offset: pc.pc,
            correlation: pc.correlation,
            stalls,
        });
    }
    Ok(Action::Samples {
        pool,
        after_disable: event.why == "after_disable",
    })
}

impl Tape {
    pub fn read(folder: &Path) -> Result<Self, String> {
        let events = events::parse(&String::from_utf8_lossy(&read_file(folder, "tape.jsonl")?))?;
        let last = events
            .iter()
            .find(|event| event.event == "atexit")
            .or(events.last())
            .ok_or("tape.jsonl is empty")?;
        let mut tape = Self {
            main_thread: events[0].tid,
            end_ns: last.t,
            ..Self::default()
        };
        tape.add_callbacks(folder, &events)?;
        tape.add_records(folder, &events)?;
        tape.steps.sort_by_key(|step| step.time_ns);
        Ok(tape)
    }

    fn add_callbacks(&mut self, folder: &Path, events: &[Event]) -> Result<(), String> {
        let work = events
            .iter()
            .filter(|event| matches!(&*event.event, "kernel" | "memcpy"));
        let shapes: BTreeMap<_, _> = work
            .map(
                |&Event {
                     correlation,
                     grid,
                     block,
                     stream,
                     bytes,
                     ..
                 }| {
                    (
                        correlation,
                        Shape {
                            grid,
                            block,
                            stream,
                            bytes,
                        },
                    )
                },
            )
            .collect();
        let mut launches = events
            .iter()
            .enumerate()
            .filter(|(_, event)| !event.symbol.is_empty())
            .peekable();
        // When the tool is told that a context or the program ends, its last samples must be there.
        let mut closing_ns = None;
        let mut time_ns = 0;
        for (index, event) in events.iter().enumerate() {
            // Threads can write their lines a little out of order, and the tape's order is what counts.
            time_ns = event.t.max(time_ns);
            let Event {
                domain,
                id,
                correlation,
                ..
            } = *event;
            let action = match &*event.event {
                "enter" => {
                    while launches.next_if(|launch| launch.0 < index).is_some() {}
                    let kernel = launches.peek().map(|launch| Name::intern(&launch.1.symbol));
                    let (name, shape) = (
                        Name::intern(&event.name),
                        shapes.get(&correlation).copied().unwrap_or_default(),
                    );
                    self.callback_names.insert((domain, id), name);
                    closing_ns.take_if(|_| event.name.contains("Launch"));
                    Action::Enter(Call {
                        domain,
                        id,
                        name,
                        correlation,
                        symbol: kernel.filter(|_| !event.symbol.is_empty()),
                        kernel,
                        shape,
                    })
                }
                "exit" => Action::Exit,
                "resource" => {
                    if id == Resource::ContextDestroyStarting as u32 {
                        closing_ns = Some(time_ns.saturating_sub(1));
                    }
                    Action::Resource(id)
                }
                "module_loaded" => {
                    let placeholder = |_| Cubin::from_ptx(&event.crc, false, false).bytes;
                    let taped_crc = crc(&event.crc)?;
                    let cubin = read_file(folder, &format!("{taped_crc}.cubin"))
                        .unwrap_or_else(placeholder);
                    self.crcs.insert(cubin::crc(&cubin), taped_crc);
                    Action::Module {
                        id: event.module,
                        cubin,
                    }
                }
                "pc_config" => Action::Setup(SamplerSetup {
                    mode: event.mode,
                    period: event.period,
                    reasons: event.reasons.clone(),
                }),
                "pc_batch" => {
                    self.steps.push(Step {
                        time_ns: closing_ns.unwrap_or(time_ns),
                        thread: None,
                        action: samples(event)?,
                    });
                    continue;
                }
                _ => continue,
            };
            let thread = (!matches!(action, Action::Setup(_))).then_some(event.tid);
            self.steps.push(Step {
                time_ns,
                thread,
                action,
            });
        }
        Ok(())
    }

    /// A record comes into being inside the call that caused it, or else when its work starts.
    fn add_records(&mut self, folder: &Path, events: &[Event]) -> Result<(), String> {
        let calls = self.steps.iter().filter_map(|step| match &step.action {
            Action::Enter(call) if call.domain == DRIVER_DOMAIN => {
                Some((call.correlation, step.time_ns))
            }
            _ => None,
        });
        let called_ns: BTreeMap<_, _> = calls.collect();
        let is_record =
            |event: &&Event| matches!(&*event.event, "kernel" | "memcpy" | "marker" | "record");
        for (index, buffer) in events
            .iter()
            .enumerate()
            .filter(|(_, event)| event.event == "activity_buffer")
        {
            let bytes = read_file(folder, &buffer.file)?;
            let described = events[index + 1..]
                .iter()
                .take_while(|event| event.event != "activity_buffer");
            let mut described = described.filter(is_record).peekable();
            while let Some(event) = described.next() {
                let end = described.peek().map_or(bytes.len(), |next| next.at);
                let record = bytes
                    .get(event.at..end)
                    .and_then(|bytes| TapedRecord::new(bytes, &event.name));
                let record = record.ok_or_else(|| {
                    format!("{} has no whole record at byte {}", buffer.file, event.at)
                })?;
                self.record_sizes.insert(record.kind, end - event.at);
                if record.kind == DEVICE {
                    self.devices.push(record);
                    continue;
                }
                let called_ns = record
                    .correlation()
                    .and_then(|id| called_ns.get(&id).copied());
                let started_ns = Some(record.start_and_end_ns()[0])
                    .filter(|start_ns| (events[0].t..event.t).contains(start_ns));
                let time_ns = called_ns.or(started_ns).unwrap_or(self.end_ns);
                self.steps.push(Step {
                    time_ns,
                    thread: None,
                    action: Action::Record(record),
                });
            }
        }
        Ok(())
    }
}
