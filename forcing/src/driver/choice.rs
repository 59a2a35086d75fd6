//! What to add to a call's options. It is decided at the call's entry, from all that can be seen there.

use gpuprof_record::options::JitInfo;

use super::image::Code;

/// What the compiler is asked for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Info {
    pub lines: bool,
    pub debug: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// `cuModuleLoadDataEx`, the one call that gets debug info.
    Module { refuses_debug_info: bool },
    /// A library, a link, or an input of a link.
    Other,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Choice {
    pub info: Info,
    /// Debug info was wanted, and would have failed the call.
    pub has_conflict: bool,
}

/// `own` is what the program asks for.
pub fn choose(wanted: JitInfo, target: Target, code: Code, own: Info) -> Choice {
    let (mut info, mut has_conflict) = (own, false);
    if wanted != JitInfo::Off && code != Code::Machine {
        match target {
            Target::Module { refuses_debug_info } => {
                let wants_debug = wanted == JitInfo::Debug && code == Code::Ptx && !own.debug;
                has_conflict = wants_debug && refuses_debug_info;
                info.debug |= wants_debug && !refuses_debug_info;
                info.lines = true;
            }
            // The program's own debug info has lines already, and the two together draw a warning.
            Target::Other => info.lines |= !own.debug,
        }
    }
    Choice { info, has_conflict }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_call_gets_the_most_that_cannot_be_seen_to_fail() {
        let [none, lines, debug, both] =
            [(false, false), (true, false), (false, true), (true, true)]
                .map(|(lines, debug)| Info { lines, debug });
        let [module, fragile] =
            [false, true].map(|refuses_debug_info| Target::Module { refuses_debug_info });
        for (wanted, target, code, own, info, has_conflict) in [
            (JitInfo::Debug, module, Code::Ptx, none, both, false),
            (JitInfo::Debug, fragile, Code::Ptx, none, lines, true),
            (JitInfo::Debug, module, Code::Both, none, lines, false),
            (JitInfo::Debug, module, Code::Machine, none, none, false),
            (JitInfo::Debug, Target::Other, Code::Ptx, none, lines, false),
            (
                JitInfo::Debug,
                Target::Other,
                Code::Ptx,
                debug,
                debug,
                false,
            ),
            (JitInfo::Lines, fragile, Code::Ptx, none, lines, false),
            (JitInfo::Off, module, Code::Ptx, lines, lines, false),
        ] {
            let expected = Choice { info, has_conflict };
            assert_eq!(
                choose(wanted, target, code, own),
                expected,
                "{wanted:?} {target:?} {code:?}"
            );
        }
    }
}
