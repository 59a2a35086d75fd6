//! Phrases that several sections use.

use gpuprof_model::names::file_name;
use gpuprof_model::{Frame, Kernel, Line, LineKind, Place, Profile, Share, StackId, Stalls};
use gpuprof_terms::format::{percent, shortened};
use gpuprof_terms::stalls::plain_words;

/// `step (train.py:12)`.
pub fn frame(frame: &Frame) -> String {
    let function = shortened(&frame.short_name(), 80);
    match (
        frame
            .file
            .as_deref()
            .map(|file| shortened(file_name(file), 60)),
        frame.line,
    ) {
        (Some(file), Some(line)) => format!("{function} ({file}:{line})"),
        (Some(file), None) => format!("{function} ({file})"),
        (None, _) => function,
    }
}

/// The line of the user's code that stands for a stack, or nothing.
pub fn site(profile: &Profile, stack: Option<StackId>) -> String {
    gpuprof_model::call_site(profile, stack)
        .map(|id| frame(&profile[id]))
        .unwrap_or_default()
}

/// `truth.cu:19`, or `PTX:177`.
pub fn place(kernel: &Kernel, place: &Place) -> String {
    let file = if kernel.line_kind == LineKind::Ptx {
        "PTX"
    } else {
        file_name(&place.file)
    };
    format!("{}:{}", shortened(file, 60), place.line)
}

/// A line, and for an inlined one the kernel's own line too.
pub fn location(kernel: &Kernel, line: &Line) -> String {
    match line.inlined_at.last() {
        None => place(kernel, &line.place),
        Some(own) if own.file == line.place.file => {
            format!("{} from {}", place(kernel, &line.place), own.line)
        }
        Some(own) => format!("{} from {}", place(kernel, &line.place), place(kernel, own)),
    }
}

/// The innermost place in the kernel's own file: a load is `__ldg`'s caller's, not its header's.
pub fn own_place(line: &Line) -> &Place {
    let mut chain = std::iter::once(&line.place).chain(&line.inlined_at);
    chain
        .find(|place| place.file == line.outermost().file)
        .unwrap_or(&line.place)
}

/// `line 31 waits for the global load on line 29`, where that explains much of a line's samples.
pub fn waits(kernel: &Kernel, line: &Line) -> Option<String> {
    let (own, much) = (own_place(line), line.samples().cycles / 4.0);
    let elsewhere = || {
        line.waits
            .iter()
            .filter(|wait| own_place(&kernel.lines[wait.line]) != own)
    };
    let alike = |kind| elsewhere().filter(move |wait| wait.kind == kind);
    let cycles = |kind| alike(kind).map(|wait| wait.samples.cycles).sum::<f64>();
    let Some(kind) = elsewhere()
        .map(|wait| wait.kind)
        .max_by(|&a, &b| cycles(a).total_cmp(&cycles(b)))
        .filter(|&kind| cycles(kind) >= much)
    else {
        let unexplained = line.cause_not_found.count > 0 && line.cause_not_found.cycles >= much;
        return unexplained.then(|| format!("line {} waits, and no cause was found", own.line));
    };
    let mut causes: Vec<String> = Vec::new();
    for wait in alike(kind)
        .enumerate()
        .filter(|(rank, wait)| *rank == 0 || wait.samples.cycles >= cycles(kind) / 8.0)
        .map(|(_, wait)| wait)
    {
        let at = own_place(&kernel.lines[wait.line]);
        let cause = if at.file == own.file {
            at.line.to_string()
        } else {
            place(kernel, at)
        };
        if !causes.contains(&cause) {
            causes.push(cause);
        }
    }
    let on = match causes.len() {
        _ if causes[0].contains(':') => "at",
        1 => "on line",
        _ => "on lines",
    };
    Some(format!(
        "line {} waits for the {} {on} {}",
        own.line,
        kind.describe(),
        causes.join(", ")
    ))
}

/// The half-width of a share's interval, in points.
pub fn error(share: Share) -> String {
    match (share.high - share.value).max(share.value - share.low) * 100.0 {
        points @ ..0.95 => format!("±{:.1}", points.max(0.1)),
        points => format!("±{points:.0}"),
    }
}

pub fn main_stall(stalls: &Stalls) -> String {
    shortened(stalls.main().map(plain_words).unwrap_or_default(), 40)
}

/// `waits for global memory 61%, running 20%`.
pub fn top_stalls(stalls: &Stalls, most: usize) -> String {
    let share = |(reason, samples): (&str, gpuprof_model::Samples)| {
        format!(
            "{} {}",
            shortened(plain_words(reason), 40),
            percent(samples.share_of(stalls.total()).value)
        )
    };
    stalls
        .ranked()
        .into_iter()
        .take(most)
        .map(share)
        .collect::<Vec<_>>()
        .join(", ")
}

/// A line of source, with tabs as spaces. Where its text is missing, its hottest line of PTX.
pub fn code(kernel: &Kernel, place: &Place) -> String {
    let ptx = || {
        let line = kernel.lines.iter().find(|line| line.place == *place)?;
        Some(format!(
            "PTX: {}",
            kernel.text_at(line.ptx.as_ref()?)?.trim()
        ))
    };
    let text = kernel.text_at(place).map(String::from).or_else(ptx);
    (text.unwrap_or_default().trim_end().chars())
        .take(400)
        .collect::<String>()
        .replace('\t', "    ")
}
