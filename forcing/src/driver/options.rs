//! The options that the driver gets in the place of the program's.

use cupti_sys::JitOption;
use gpuprof_record::Notice;
use gpuprof_record::options::JitInfo;
use gpuprof_record::outbox::Outbox;

use super::call::Call;
use super::choice::{self, Info, Target};
use super::image::{self, Code};
use super::option_list::OptionList;
use super::retry::Attempt;

#[derive(Clone, Copy, Default)]
pub struct Asked {
    /// By the program.
    pub own: Info,
    pub given: Info,
}

pub struct Options {
    pub list: OptionList,
    pub asked: Asked,
    /// What the compiler would do with the program's list. An input inherits what its link was given.
    inherited: Info,
}

impl Options {
    /// Changes the call's options, if there is reason to. Those of a new link are always taken over,
    /// since its inputs must know them.
    ///
    /// # Safety
    /// The program vouches for its arguments, and the result lives as long as the driver uses it.
    pub unsafe fn force(
        call: &mut Call,
        wanted: JitInfo,
        link: Asked,
        outbox: &Outbox,
    ) -> Option<Self> {
        // SAFETY: the caller vouches for the arguments.
        let (list, code) = unsafe { (OptionList::copy_of(call.swap_options(None)?)?, call.code()) };
        let over = |link: Info| Info {
            lines: (list.is_on(JitOption::GENERATE_LINE_INFO)).unwrap_or(link.lines),
            debug: (list.is_on(JitOption::GENERATE_DEBUG_INFO)).unwrap_or(link.debug),
        };
        let (own, inherited) = (over(link.own), over(link.given));
        let target = match call {
            _ if code == Code::Machine => return None,
            Call::LoadWithOptions(params) => Target::Module {
                refuses_debug_info: list.is_on(JitOption::OPTIMIZATION_LEVEL) == Some(true)
                    // SAFETY: as above.
                    || code == Code::Ptx && unsafe { image::refuses_debug_info(params.image) },
            },
            _ => Target::Other,
        };
        let choice = choice::choose(wanted, target, code, own);
        if choice.has_conflict {
            outbox.note(Notice::JitConflict);
        }
        let given = choice.info;
        if given == own && given == inherited && !matches!(call, Call::CreateLink(_)) {
            return None;
        }
        let mut list = asking_for(list, given, [own, inherited]);
        call.swap_options(Some(list.raw()));
        Some(Self {
            list,
            asked: Asked { own, given },
            inherited,
        })
    }

    /// Line info alone, if debug info has been added, and then what the program asked for.
    ///
    /// # Safety
    /// The program's arrays are still valid.
    pub unsafe fn attempts(&self) -> Vec<Attempt> {
        let Asked { own, given } = self.asked;
        let lines = Info { lines: true, ..own };
        let steps = [
            (given != lines).then_some((lines, Notice::JitConflict)),
            (own != lines).then_some((own, Notice::JitRefused)),
        ];
        let attempts = steps.into_iter().flatten().filter_map(|(info, notice)| {
            // SAFETY: the caller vouches for the arrays.
            let list = unsafe { OptionList::copy_of(self.list.caller) }?;
            let options = Some(asking_for(list, info, [own, self.inherited]));
            Some(Attempt { options, notice })
        });
        attempts.collect()
    }
}

/// Leaves a switch as it is only where that gives `info`, whether or not the link's is inherited.
fn asking_for(mut list: OptionList, info: Info, as_it_is: [Info; 2]) -> OptionList {
    if as_it_is.iter().any(|other| other.lines != info.lines) {
        list.switch(JitOption::GENERATE_LINE_INFO, info.lines);
    }
    if as_it_is.iter().any(|other| other.debug != info.debug) {
        list.switch(JitOption::GENERATE_DEBUG_INFO, info.debug);
    }
    list
}
