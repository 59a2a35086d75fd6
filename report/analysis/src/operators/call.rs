//! What the name of an operator's range says about its arguments.

use gpuprof_model::names::operator_name;

/// The size of each dimension. A number, or a tensor of none, has an empty one.
pub type Size = Vec<u64>;

#[derive(Debug, Default)]
pub struct Call<'a> {
    pub name: &'a str,
    /// By argument. A list of tensors has an empty size.
    pub sizes: Vec<Size>,
    /// These two come from traces alone.
    types: Vec<&'a str>,
    values: Vec<&'a str>,
    size_texts: Vec<&'a str>,
}

/// The items of the bracketed list that `text` begins with. A list with no end has none.
fn items(text: &str) -> Vec<&str> {
    let (mut items, mut depth, mut start) = (Vec::new(), 0_usize, 1);
    for (at, byte) in text.bytes().enumerate() {
        match (byte, depth) {
            (b'[', _) => depth += 1,
            (_, 0) => break,
            (b',' | b']', 1) => {
                items.push(text[start..at].trim().trim_matches('"'));
                start = at + 1;
                if byte == b']' {
                    return if items == [""] { Vec::new() } else { items };
                }
            }
            (b']', _) => depth -= 1,
            _ => {}
        }
    }
    Vec::new()
}

fn numbers(list: &str) -> Option<Vec<u64>> {
    items(list).iter().map(|item| item.parse().ok()).collect()
}

pub fn elements(size: &[u64]) -> f64 {
    size.iter().map(|&length| length as f64).product()
}

impl<'a> Call<'a> {
    pub fn parse(range: &'a str) -> Option<Self> {
        let field = |name| range.split_once(name).map_or(Vec::new(), |it| items(it.1));
        let (name, size_texts) = (operator_name(range)?, field(", sizes = "));
        let sizes = size_texts
            .iter()
            .map(|text| numbers(text).unwrap_or_default());
        Some(Self {
            name,
            sizes: sizes.collect(),
            types: field(", types = "),
            values: field(", values = "),
            size_texts,
        })
    }

    /// Without `aten::`. No other library's operator has one.
    pub fn aten_name(&self) -> Option<&'a str> {
        self.name.strip_prefix("aten::")
    }

    /// Of an argument that is a tensor with dimensions.
    pub fn size(&self, argument: usize) -> Option<&[u64]> {
        Some(&**self.sizes.get(argument)?).filter(|size| !size.is_empty())
    }

    pub fn type_of(&self, argument: usize) -> Option<&'a str> {
        self.types.get(argument).copied()
    }

    pub fn value(&self, argument: usize) -> Option<&'a str> {
        self.values
            .get(argument)
            .copied()
            .filter(|it| !it.is_empty())
    }

    pub fn value_items(&self, argument: usize) -> Option<Vec<&'a str>> {
        self.value(argument).map(items)
    }

    pub fn value_numbers(&self, argument: usize) -> Option<Vec<u64>> {
        numbers(self.value(argument)?).filter(|numbers| !numbers.is_empty())
    }

    /// `[8, 64] [64, 16]`: those of its tensors. Three or more alike are `[8, 64]×3`.
    pub fn shapes(&self) -> String {
        const MOST: usize = 6;
        let tensors = (self.size_texts.iter()).filter(|text| text.contains(char::is_numeric));
        let spaced = |text: &&str| text.replace(' ', "").replace(',', ", ");
        let all: Vec<String> = tensors.map(spaced).collect();
        let runs = all.chunk_by(PartialEq::eq).map(|run| match run.len() {
            ..=2 => run.join(" "),
            times => format!("{}×{times}", run[0]),
        });
        let mut shown: Vec<String> = runs.take(MOST + 1).collect();
        if let Some(last) = shown.get_mut(MOST) {
            *last = "…".into();
        }
        shown.join(" ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_and_traces_are_read_alike() {
        for range in [
            "aten::f, sizes = [[2, 3], [[1], [2]], []], types = [float, TensorList, ], values = [, , [4, 5]]",
            r#"aten::f, sizes = [[2,3],[[1],[2]],[]], types = ["float","TensorList",""], values = ["","","[4, 5]"]"#,
        ] {
            let call = Call::parse(range).unwrap();
            assert_eq!(call.sizes, [vec![2, 3], vec![], vec![]]);
            assert_eq!((call.type_of(0), call.value(1)), (Some("float"), None));
            assert_eq!(call.value_numbers(2), Some(vec![4, 5]));
            assert_eq!(call.shapes(), "[2, 3] [[1], [2]]");
        }
    }

    #[test]
    fn many_equal_shapes_are_shown_once() {
        let call = Call::parse("aten::f, sizes = [[2], [2], [3], [3], [3], []]").unwrap();
        assert_eq!(call.shapes(), "[2] [2] [3]×3");
    }

    #[test]
    fn a_cut_or_odd_name_has_no_sizes() {
        for sizes in [
            "[[2, 3], [4",
            "[]",
            "[é]",
            "]]",
            "[[-1, 2]]",
            "[[99999999999999999999]]",
        ] {
            let range = format!("aten::mm, sizes = {sizes}");
            assert_eq!(Call::parse(&range).unwrap().size(0), None, "{sizes}");
        }
    }
}
