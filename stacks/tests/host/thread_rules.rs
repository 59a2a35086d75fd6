use gpuprof_process::guest;
use gpuprof_stacks::{Program, ThreadStacks};

const PAINT: u64 = 0xa5a5_a5a5_a5a5_a5a5;
const PAINTED_WORDS: usize = 4096;

/// How many bytes of the thread's stack `body` writes to.
#[inline(never)]
fn stack_used(body: &mut dyn FnMut()) -> usize {
    #[inline(never)]
    fn paint() -> *const u64 {
        std::hint::black_box(&[PAINT; PAINTED_WORDS].map(|word| word)).as_ptr()
    }
    let (top, painted) = (&raw const body as usize, paint());
    body();
    let mut word = painted;
    // SAFETY: these words are in the thread's stack, which stays mapped, and the loop ends at its own frame.
    while unsafe { word.read_volatile() } == PAINT {
        word = word.wrapping_add(1);
    }
    top - word as usize
}

#[test]
fn new_and_known_stacks_take_at_most_4_kb_of_the_threads_own() {
    let program = Program::own(Box::leak(Box::default()));
    let mut stacks = guest::enter_aside(|aside| ThreadStacks::new(aside, &program)).unwrap();
    let mut ids = Vec::with_capacity(2);
    for _ in 0..2 {
        let used = stack_used(&mut || {
            ids.push(guest::enter(|guest| stacks.capture(guest, &program, true)))
        });
        assert!((1..=4096).contains(&used), "{used}");
    }
    assert!(matches!(ids[..], [Some(Some(first)), Some(Some(second))] if first == second));
}
