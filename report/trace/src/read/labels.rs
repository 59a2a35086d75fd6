//! What an operator, an annotation or a Python call is named.

use super::collectives::Described;
use super::events::{Label, Role};
use super::fields::{Args, Fields};
use super::spelling::Category;
use crate::error::Error;
use crate::table::Names;

/// `text` is room to work in.
pub fn label(
    (category, event): (Category, &Fields),
    thread: u32,
    names: &mut Names,
    text: &mut Vec<u8>,
) -> Result<Label, Error> {
    let (args, whole) = (&event.args, event.name.text());
    let role = role(category, &whole, args);
    let name = names.add(match role {
        Role::Python => without_address(&whole),
        _ => &whole,
    })?;
    let mut label = Label {
        thread,
        role,
        name,
        with_shapes: name,
        collective: None,
    };
    if matches!(role, Role::Operator | Role::Backward) {
        with_shapes(&whole, args, text);
        label.with_shapes = names.add(text)?;
    }
    label.collective = Described::by_fields(args, names)?.or(Described::by_shapes(&whole, args));
    Ok(label)
}

fn role(category: Category, name: &[u8], args: &Args) -> Role {
    // Until PyTorch 1.12, annotations were operators too.
    let is_annotation = || name.contains(&b'#') || name.starts_with(b"nccl:");
    let is_backward = || {
        name.starts_with(b"autograd::engine::evaluate_function")
            || args.forward_thread.number::<u64>().is_some_and(|id| id > 0)
    };
    match category {
        Category::Python => Role::Python,
        _ if name.starts_with(b"ProfilerStep#") => Role::Step,
        Category::Annotation => Role::Annotation,
        _ if is_annotation() => Role::Annotation,
        _ if is_backward() => Role::Backward,
        _ => Role::Operator,
    }
}

/// `<built-in method item of Tensor object at 0x7d6a9b355530>` is one function, whatever its object.
fn without_address(name: &[u8]) -> &[u8] {
    const MARK: &[u8] = b" object at 0x";
    let cut = || name.windows(MARK.len()).position(|part| part == MARK);
    let is_built_in = name.starts_with(b"<built-in");
    &name[..is_built_in.then(cut).flatten().unwrap_or(name.len())]
}

/// As PyTorch's own NVTX ranges spell it, and with the types that those lack. A convolution's or an
/// attention's FLOPs also depend on its scalars; those of other operators would only multiply the names.
fn with_shapes(name: &[u8], args: &Args, text: &mut Vec<u8>) {
    let has = |word: &[u8]| name.windows(word.len()).any(|part| part == word);
    text.clear();
    text.extend_from_slice(name);
    text.extend_from_slice(b", sizes = ");
    if args.dims.is_missing() {
        return text.extend_from_slice(b"[]");
    }
    args.dims.append_to(text);
    if !args.types.is_missing() {
        text.extend_from_slice(b", types = ");
        args.types.append_to(text);
    }
    if !args.values.is_missing() && (has(b"conv") || has(b"attention")) {
        text.extend_from_slice(b", values = ");
        args.values.append_to(text);
    }
}
