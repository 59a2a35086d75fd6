//! Looks through the kernels of template libraries to the operation or the user's functor.

use super::libraries::{
    ADAPTERS, CUTLASS, DATA, GUARDS, LAUNCHERS, NAMESPACES, OPERATIONS, SCALARS, is_in,
};
use super::path::{Segment, segments};

const DEEPEST: usize = 16;

/// A name for the kernel at the end of `path`, if its arguments give a better one than its own.
pub fn operation(full: &str, path: &[Segment]) -> Option<String> {
    let (kernel, scopes) = path.split_last()?;
    let is_inside =
        |names: &str| names == "*" || scopes.iter().any(|scope| is_in(names, scope.name));
    let is = |(scope, names): (&str, &str)| is_inside(scope) && is_in(names, kernel.name);
    if is(CUTLASS) {
        return first_argument(*kernel).map(|mut inner| {
            for _ in 0..DEEPEST {
                let guarded = first_argument(inner).filter(|_| is_in(GUARDS, inner.name));
                inner = guarded.unwrap_or(inner);
            }
            inner.name.into()
        });
    }
    let mut search = Search {
        full,
        // There a lambda is all that its function does.
        marks_lambdas: !full.contains("at::native::"),
        ..Search::default()
    };
    if kernel.lambda_number().is_some() {
        search.visit(path, 0);
        return search.lambdas.pop();
    }
    search.visit_arguments(*kernel, 0);
    let Search {
        lambdas,
        classes,
        stock,
        ..
    } = search;
    // An agent of Thrust's is an algorithm, as CUB's kernels are.
    let agent = first_argument(*kernel)
        .filter(|agent| is_inside("thrust") && agent.name.ends_with("Agent"))
        .filter(|agent| agent.name != "ParallelForAgent");
    if agent.is_none() && LAUNCHERS.into_iter().any(is) {
        let has_own = !lambdas.is_empty() || !classes.is_empty();
        // PyTorch's `_foreach` functors take the arithmetic as an argument.
        let wants_stock = !has_own || kernel.name == "multi_tensor_apply_kernel";
        let stock = stock.into_iter().take(usize::from(wants_stock));
        let mut found = lambdas.into_iter().take(1).chain(classes).chain(stock);
        let first = found.next()?;
        return Some(
            found
                .next()
                .map_or(first.clone(), |second| format!("{first}<{second}>")),
        );
    }
    let algorithm = agent.unwrap_or(*kernel).name;
    let class = classes.first().filter(|_| is_inside("cub thrust"));
    match lambdas.first().or(class) {
        Some(functor) => Some(format!("{algorithm}<{functor}>")),
        None => agent.map(|agent| agent.name.into()),
    }
}

fn first_argument(segment: Segment<'_>) -> Option<Segment<'_>> {
    let path = segments(segment.arguments().next()?);
    path.last().copied().filter(|last| last.is_named())
}

/// The functors among template arguments, in order and each once.
#[derive(Default)]
struct Search<'a> {
    full: &'a str,
    marks_lambdas: bool,
    lambdas: Vec<String>,
    classes: Vec<String>,
    /// The libraries' own operations.
    stock: Vec<String>,
}

impl Search<'_> {
    fn visit_arguments(&mut self, segment: Segment, depth: usize) {
        let is_type = |text: &&str| {
            let is_value =
                text.starts_with(|letter: char| letter.is_ascii_digit() || "-&(".contains(letter));
            (!is_value || text.starts_with("(anonymous"))
                && !text.trim_end_matches(" const").ends_with('*')
        };
        for argument in segment.arguments().filter(is_type) {
            if depth < DEEPEST && self.lambdas.len() + self.classes.len() < DEEPEST {
                self.visit(&segments(argument), depth + 1);
            }
        }
    }

    fn visit(&mut self, path: &[Segment], depth: usize) {
        let Some(last) = path.last() else { return };
        let is_library = path.len() > 1 && is_in(NAMESPACES, path[0].name);
        if last.lambda_number().is_some() {
            return self.visit_lambda(path, is_library, depth);
        }
        let scalar = last.name.trim_end_matches(char::is_numeric);
        if is_in(SCALARS, scalar)
            || !last.is_named()
            || path.iter().any(|step| is_in(DATA, step.name))
        {
            return;
        }
        if is_library || is_in(ADAPTERS, last.name) {
            match path {
                [.., algorithm, _] if last.name == "functor" => {
                    add(&mut self.stock, algorithm.name.trim_start_matches('_'));
                }
                _ if is_in(OPERATIONS, last.name) => add(&mut self.stock, last.name),
                _ => {}
            }
            path.iter()
                .for_each(|step| self.visit_arguments(*step, depth));
        } else if !self.is_element(last.name) {
            add(&mut self.classes, last.name);
        }
    }

    fn visit_lambda(&mut self, path: &[Segment], is_library: bool, depth: usize) {
        let end = path.iter().position(|step| step.is_function);
        let outer = &path[..end.map_or(path.len(), |end| end + 1)];
        let mut named = outer.iter().rev().filter(|step| step.is_named());
        let Some(function) = named.next() else { return };
        if is_library || is_in(ADAPTERS, function.name) {
            outer
                .iter()
                .for_each(|step| self.visit_arguments(*step, depth));
            return add(&mut self.stock, function.name);
        }
        let mut name = function.name.to_owned();
        if self.marks_lambdas {
            if let Some(class) = named
                .next()
                .filter(|owner| owner.name.starts_with(char::is_uppercase))
            {
                name = format!("{}::{name}", class.name);
            }
            for number in path.iter().filter_map(|step| step.lambda_number()) {
                name += "::lambda";
                if number != "1" {
                    name = format!("{name}#{number}");
                }
            }
        }
        add(&mut self.lambdas, &name);
    }

    /// Whether the kernel also takes a pointer to it, as it does to no functor.
    fn is_element(&self, class: &str) -> bool {
        [
            format!("{class}*"),
            format!("{class} const*"),
            format!("_ptr<{class}>"),
        ]
        .iter()
        .any(|pointer| self.full.contains(pointer))
    }
}

fn add(names: &mut Vec<String>, name: &str) {
    if names.len() < DEEPEST && !names.iter().any(|known| known == name) {
        names.push(name.into());
    }
}
