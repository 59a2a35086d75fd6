//! The summary as text and as JSON.

use gpuprof_record::Note;
use gpuprof_report::view::format::{count, counted, percent, plain, shell_word, shortened};
use serde_json::{Value, json};

use super::figure::{Figure, Partial};
use crate::listing::Footnotes;

/// All that is shown.
pub struct Summary {
    pub command: Vec<String>,
    pub runs: usize,
    pub host: Vec<Figure>,
    pub times: Vec<Figure>,
    /// Empty when the GPU was not measured: the notes then say why.
    pub gpu: Vec<Figure>,
    pub notes: Vec<Note>,
}

pub fn text(summary: &Summary) -> String {
    let command: Vec<String> = summary
        .command
        .iter()
        .map(|word| shell_word(word))
        .collect();
    let over = if summary.runs > 1 {
        format!(
            " (mean ± standard deviation of {})",
            counted(summary.runs as u64, "run")
        )
    } else {
        String::new()
    };
    let mut out = format!(
        "\nCounts for {}{over}\n",
        plain(&shortened(&command.join(" "), 200))
    );
    let sections = [
        ("Host", &summary.host),
        ("GPU", &summary.gpu),
        ("Time", &summary.times),
    ];
    let mut reasons = Footnotes::default();
    for (title, figures) in sections
        .into_iter()
        .filter(|(_, figures)| !figures.is_empty())
    {
        out += &format!("\n{title}\n");
        let width = figures
            .iter()
            .map(|figure| figure.name.chars().count())
            .max()
            .unwrap_or(0);
        for figure in figures {
            out += plain(line(figure, width, &mut reasons).trim_end()).as_ref();
            out.push('\n');
        }
    }
    let notes: String = summary
        .notes
        .iter()
        .map(|note| format!("  {}\n", plain(&note.message)))
        .collect();
    match reasons.text() + &notes {
        below if below.is_empty() => out,
        below => format!("{out}\nNotes\n{below}"),
    }
}

fn line(figure: &Figure, width: usize, reasons: &mut Footnotes) -> String {
    let mut remarks = Vec::new();
    let (value, unit) = match figure.mean() {
        Some(mean) if figure.unit.is_empty() && (mean >= 10.0 || mean.fract() == 0.0) => {
            (count(mean.round() as u64), "")
        }
        Some(mean) if figure.unit == "ns" => (count(mean.round() as u64), "ns"),
        Some(mean) => (
            format!("{mean:.*}", if figure.unit == "s" { 6 } else { 2 }),
            figure.unit.as_str(),
        ),
        None => ("not counted".into(), ""),
    };
    if let (Some(mean), Some(deviation)) =
        (figure.mean().filter(|&mean| mean > 0.0), figure.deviation())
    {
        remarks.push(format!("± {}", percent(deviation / mean)));
    }
    if let Some(reason) = figure.reason() {
        let runs = figure.mean().map(|_| {
            format!(
                "in {} of {} runs ",
                figure.measured().count(),
                figure.values.len()
            )
        });
        remarks.push(runs.unwrap_or_default() + &reasons.mark(reason));
    }
    remarks.extend(
        figure
            .partial
            .as_ref()
            .map(|Partial { share, only_on }| match only_on {
                None => format!("(scaled: counted {} of the time)", percent(*share)),
                Some(pmu) => format!(
                    "(only the {} of the time counted on {pmu})",
                    percent(*share)
                ),
            }),
    );
    let is_renamed = figure.event.as_ref().is_some_and(|event| event.renamed);
    if let Some(modes) = (figure.modes.as_ref()).filter(|modes| is_renamed && modes.len() < 3) {
        remarks.push(format!("({} mode only)", modes.join(" and ")));
    }
    let to_know: Vec<&str> = (figure.caveat.into_iter())
        .chain(figure.differs_from_papi())
        .collect();
    if figure.mean().is_some() && !to_know.is_empty() {
        let sum = figure.maps_to().map(|sum| format!("{sum}: "));
        remarks.push(reasons.mark(&(sum.unwrap_or_default() + &to_know.join("; "))));
    }
    for ratio in &figure.ratios {
        remarks.push(match ratio.mean() {
            Some(mean) => format!(
                "# {mean:.2}{}{} {}",
                if ratio.unit.len() > 1 { " " } else { "" },
                ratio.unit,
                ratio.name
            ),
            None => format!(
                "# no figure for \"{}\" {}",
                ratio.name,
                reasons.mark(ratio.reason().unwrap_or_default())
            ),
        });
    }
    format!(
        "{value:>18} {unit:4} {:width$}  {}",
        figure.name,
        remarks.join("  ")
    )
}

pub fn json(summary: &Summary) -> Value {
    let list = |figures: &[Figure]| figures.iter().map(figure).collect::<Value>();
    json!({
        "schema": 1,
        "command": summary.command,
        "runs": summary.runs,
        "events": list(&summary.host),
        "gpu": (!summary.gpu.is_empty()).then(|| list(&summary.gpu)),
        "times": list(&summary.times),
        "notes": summary.notes.iter().map(|note| json!({ "code": note.code, "message": note.message })).collect::<Value>(),
    })
}

fn figure(figure: &Figure) -> Value {
    // A whole count stays an integer.
    let number = |value: f64| {
        if value.fract() == 0.0 && value < 9e15 {
            json!(value as u64)
        } else {
            json!(value)
        }
    };
    json!({
        "name": figure.name,
        "requested": figure.requested(),
        "value": figure.mean().map(number),
        "unit": (!figure.unit.is_empty()).then_some(&figure.unit),
        "standard_deviation": figure.deviation(),
        "values": figure.values.iter().map(|value| value.clone().ok().map(number)).collect::<Vec<_>>(),
        "modes": figure.modes,
        "scaled": figure.is_scaled(),
        "counted_share": figure.counted_share(),
        "maps_to": figure.maps_to(),
        "caveat": figure.caveat,
        "differs_from_papi": figure.differs_from_papi(),
        "reason": figure.reason(),
        "ratios": figure.ratios.iter().map(self::figure).collect::<Value>(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scaled_count_and_a_refused_ratio_are_marked() {
        let mut reasons = Footnotes::default();
        let instructions = Figure {
            partial: Some(Partial {
                share: 0.5,
                only_on: None,
            }),
            ratios: vec![Figure::new(
                "instructions per cycle",
                "",
                [Err("different modes".into())],
            )],
            ..Figure::new("instructions:u", "", [Ok(900.0), Ok(1100.0)])
        };
        assert_eq!(
            line(&instructions, 0, &mut reasons).trim_start(),
            "1,000      instructions:u  ± 14%  (scaled: counted 50% of the time)  # no figure for \"instructions per cycle\" [1]"
        );
        assert_eq!(
            (reasons.text().as_str(), &figure(&instructions)["scaled"]),
            ("  [1] different modes\n", &json!(true))
        );
    }
}
