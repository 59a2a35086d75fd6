//! Turns unwound native frames and Python frames into the stack that a profile shows.

use gpuprof_record::{Frame, Stack, limits};

use crate::python::PythonFrame;
use crate::unwind::{NativeFrame, Role};

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// The call's record names the driver function, so no driver frame is needed.
    Launch,
    /// Time inside the driver goes to the frame by which the program entered it.
    Sample,
}

/// Each list is innermost first.
pub struct Parts<'a> {
    pub native: &'a [NativeFrame],
    pub python: &'a [PythonFrame],
    /// The Python frames of a thread that waits for this one.
    pub borrowed: &'a [PythonFrame],
    /// Whether the outermost frame is among them.
    pub complete: bool,
}

pub fn compose(parts: Parts, purpose: Purpose) -> Stack {
    let mut frames = Vec::new();
    let mut python = parts.python.iter().peekable();
    for native in without_tool_frames(parts.native, purpose) {
        let mut runs_python = false;
        while let Some(frame) = python.next_if(|frame| native.extent.contains(&frame.anchor)) {
            frames.push(frame.frame);
            runs_python = true;
        }
        // The interpreter's own path to a call changes as it specializes the bytecode, which would
        // split one line of a script into several callers.
        let stands_in = native.code.role == Role::Interpreter && !parts.python.is_empty();
        if !(runs_python || stands_in || native.code.role == Role::Own) {
            frames.push(native.code.frame);
        }
    }
    frames.extend(python.map(|frame| frame.frame));
    let own = frames.len();
    frames.extend(parts.borrowed.iter().map(|frame| frame.frame));
    let is_own = |native: &NativeFrame| native.code.role == Role::Own;
    let is_aside =
        purpose == Purpose::Sample && frames.is_empty() && parts.native.iter().any(is_own);
    let truncated = !(parts.complete || is_aside) || frames.len() > limits::STACK_DEPTH;
    frames.truncate(limits::STACK_DEPTH);
    if frames.is_empty() {
        frames.push(if is_aside {
            Frame::Profiler
        } else {
            Frame::Unknown
        });
    }
    frames.reverse();
    Stack {
        borrowed: frames.len().saturating_sub(own.max(1)) as u32,
        frames,
        truncated,
        ..Stack::default()
    }
}

fn without_tool_frames(native: &[NativeFrame], purpose: Purpose) -> &[NativeFrame] {
    let is_tool = |frame: &NativeFrame| matches!(frame.code.role, Role::Own | Role::Driver);
    let inner = native
        .iter()
        .take_while(|frame| is_tool(frame) || frame.code.role == Role::System)
        .count();
    match native[..inner].iter().rposition(is_tool) {
        Some(entry) if purpose == Purpose::Launch => &native[entry + 1..],
        Some(entry) => &native[entry..],
        None => native,
    }
}

#[cfg(test)]
mod tests {
    use gpuprof_record::{ImageId, PythonCodeId};

    use super::*;
    use crate::unwind::Code;

    /// Native frame N has the address N and the stack from 100 N up.
    fn native(roles: &[Role]) -> Vec<NativeFrame> {
        let frame = |(&role, address)| NativeFrame {
            code: Code {
                frame: Frame::Native {
                    image: ImageId(0),
                    address,
                },
                role,
                ..Code::UNKNOWN
            },
            address,
            extent: address * 100..address * 100 + 100,
            return_slot: None,
        };
        roles.iter().zip(0..).map(frame).collect()
    }

    fn python(line: u32, anchor: u64) -> PythonFrame {
        let frame = Frame::Python {
            code: PythonCodeId(0),
            line,
        };
        PythonFrame { frame, anchor }
    }

    fn shown(native: &[NativeFrame], python: &[PythonFrame], purpose: Purpose) -> String {
        let parts = Parts {
            native,
            python,
            borrowed: &[],
            complete: true,
        };
        let name = |frame: &Frame| match frame {
            Frame::Native { address, .. } => format!("n{address}"),
            Frame::Python { line, .. } => format!("p{line}"),
            Frame::Profiler => "gpuprof".into(),
            Frame::Unknown | Frame::Kernel => "?".into(),
        };
        let names: Vec<_> = compose(parts, purpose).frames.iter().map(name).collect();
        names.join(" ")
    }

    #[test]
    fn tool_frames_fold_away_but_a_callback_from_the_driver_stays() {
        use Role::*;
        let inside = native(&[System, Own, Driver, System, Driver, Program, System]);
        assert_eq!(shown(&inside, &[], Purpose::Launch), "n6 n5");
        assert_eq!(shown(&inside, &[], Purpose::Sample), "n6 n5 n4");
        let callback = native(&[System, Program, Driver, System]);
        assert_eq!(shown(&callback, &[], Purpose::Sample), "n3 n2 n1 n0");
        let aside = native(&[System, Driver, Own, Own]);
        assert_eq!(shown(&aside, &[], Purpose::Sample), "gpuprof");
    }

    #[test]
    fn python_frames_take_the_place_of_the_interpreter() {
        use Role::*;
        let frames = native(&[
            Program,
            Interpreter,
            Interpreter,
            Program,
            Interpreter,
            System,
        ]);
        let script = [
            python(1, 250),
            python(2, 250),
            python(3, 450),
            python(4, 9000),
        ];
        assert_eq!(
            shown(&frames, &script, Purpose::Sample),
            "p4 n5 p3 n3 p2 p1 n0"
        );
    }
}
