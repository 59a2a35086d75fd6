//! One line of the summary: a quantity over all the runs.

#[derive(Clone, Debug, PartialEq)]
pub struct Figure {
    /// For a count, with the modes that it really counted.
    pub name: String,
    /// For a count: what was asked for, and what that is here.
    pub event: Option<gpuprof_counters::Event>,
    /// Where it is not what its name plainly means.
    pub caveat: Option<&'static str>,
    /// Empty for a plain count.
    pub unit: String,
    /// One for each run: its value, or why it has none.
    pub values: Vec<Result<f64, String>>,
    /// For a count: the modes in words.
    pub modes: Option<Vec<&'static str>>,
    /// Where it was not counted all the time: the run with the least.
    pub partial: Option<Partial>,
    pub ratios: Vec<Figure>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Partial {
    pub share: f64,
    /// The one kind of core that it counts on. Without one, the count was scaled up.
    pub only_on: Option<String>,
}

impl Figure {
    pub fn new(
        name: impl Into<String>,
        unit: &str,
        values: impl IntoIterator<Item = Result<f64, String>>,
    ) -> Self {
        Self {
            name: name.into(),
            event: None,
            caveat: None,
            unit: unit.into(),
            values: values.into_iter().collect(),
            modes: None,
            partial: None,
            ratios: Vec::new(),
        }
    }

    pub fn measured(&self) -> impl Iterator<Item = f64> {
        self.values.iter().flatten().copied()
    }

    /// Over the runs that have a value.
    pub fn mean(&self) -> Option<f64> {
        let count = self.measured().count();
        (count > 0).then(|| self.measured().sum::<f64>() / count as f64)
    }

    /// The sample standard deviation.
    pub fn deviation(&self) -> Option<f64> {
        let (mean, count) = (self.mean()?, self.measured().count());
        (count > 1).then(|| {
            (self
                .measured()
                .map(|value| (value - mean).powi(2))
                .sum::<f64>()
                / (count - 1) as f64)
                .sqrt()
        })
    }

    pub fn requested(&self) -> Option<&str> {
        Some(&self.event.as_ref()?.requested)
    }

    pub fn maps_to(&self) -> Option<&str> {
        Some(self.event.as_ref()?.mapping?.formula)
    }

    pub fn differs_from_papi(&self) -> Option<&str> {
        self.event.as_ref()?.mapping?.differs_from_papi()
    }

    pub fn is_scaled(&self) -> bool {
        (self.partial.as_ref()).is_some_and(|partial| partial.only_on.is_none())
    }

    pub fn counted_share(&self) -> Option<f64> {
        let share = self.partial.as_ref().map_or(1.0, |partial| partial.share);
        self.mean().map(|_| share)
    }

    /// Why some run has no value.
    pub fn reason(&self) -> Option<&str> {
        self.values
            .iter()
            .find_map(|value| value.as_ref().err())
            .map(String::as_str)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_without_a_value_is_not_a_zero() {
        let figure = Figure::new(
            "cycles",
            "",
            [Ok(2.0), Err("busy".into()), Ok(4.0), Ok(6.0)],
        );
        assert_eq!(
            (figure.mean(), figure.deviation(), figure.reason()),
            (Some(4.0), Some(2.0), Some("busy"))
        );
        assert_eq!(Figure::new("cycles", "", [Ok(2.0)]).deviation(), None);
        assert_eq!(Figure::new("cycles", "", [Err("busy".into())]).mean(), None);
    }
}
