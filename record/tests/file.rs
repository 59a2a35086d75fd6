use gpuprof_record::file::{self, Error, FrameBuilder, HEADER_BYTES, Reader};
use gpuprof_record::limits::{NAME_BYTES, STACK_DEPTH};
use gpuprof_record::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn op() -> impl Strategy<Value = Op> {
    any::<(u64, Option<u64>, u32, u32, Option<u32>)>().prop_map(
        |(start_ns, duration_ns, correlation, shape, site)| Op {
            start_ns,
            duration_ns,
            correlation,
            shape: ShapeId(shape),
            site: site.map(SiteId),
        },
    )
}

fn records() -> impl Strategy<Value = Vec<Record>> {
    let name = any::<(u32, String)>().prop_map(|(id, text)| Record::Name {
        id: NameId(id),
        text,
    });
    let ops = prop::collection::vec(op(), 0..20).prop_map(|ops| Record::Ops(Series(ops)));
    prop::collection::vec(prop_oneof![name, ops], 1..8)
}

fn one_frame_each(records: &[Record]) -> Vec<u8> {
    let mut bytes = file::header(&Tally::default());
    for record in records {
        let mut frame = FrameBuilder::default();
        frame.push(record);
        bytes.extend(frame.finish());
    }
    bytes
}

fn read(bytes: &[u8]) -> (Vec<Record>, Option<Error>) {
    let mut records = Vec::new();
    let error = Reader::new(bytes).and_then(|mut reader| {
        reader.try_for_each(|record| record.map(|record| records.push(record)))
    });
    (records, error.err())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn records_come_back_as_written(records in records()) {
        let (found, error) = read(&file::to_bytes(&Tally::default(), &records));
        prop_assert!(error.is_none());
        prop_assert_eq!(found, records);
    }

    #[test]
    fn a_cut_file_gives_its_whole_frames(records in records(), at: prop::sample::Index) {
        let bytes = one_frame_each(&records);
        let cut = at.index(bytes.len());
        let (found, error) = read(&bytes[..cut]);
        let whole = (0..records.len()).rev().find(|&count| one_frame_each(&records[..count]).len() <= cut).unwrap_or(0);
        prop_assert_eq!(&found[..], &records[..whole]);
        prop_assert!(matches!(error, None | Some(Error::Cut(_))));
    }

    #[test]
    fn a_flipped_bit_never_gives_a_wrong_record(records in records(), at: prop::sample::Index, bit in 0..8u8) {
        let mut bytes = one_frame_each(&records);
        let at = HEADER_BYTES + at.index(bytes.len() - HEADER_BYTES);
        bytes[at] ^= 1u8 << bit;
        let (found, error) = read(&bytes);
        prop_assert!(error.is_some() && records.starts_with(&found));
    }
}

#[test]
fn other_and_newer_files_are_told_apart() {
    assert!(matches!(read(b"\x7fELF and so on").1, Some(Error::NotOurs)));
    let mut bytes = file::header(&Tally::default());
    bytes[8] = 9;
    assert!(matches!(read(&bytes).1, Some(Error::Newer(9))));
}

#[test]
fn entries_past_a_limit_are_refused() {
    let deep = Record::Stack(Stack {
        frames: vec![Frame::Unknown; STACK_DEPTH + 1],
        ..Stack::default()
    });
    let long = Record::Name {
        id: NameId(0),
        text: "k".repeat(NAME_BYTES + 1),
    };
    let huge = [file::header(&Tally::default()), vec![0xff; 12]].concat();
    for bytes in [one_frame_each(&[deep]), one_frame_each(&[long]), huge] {
        assert!(read(&bytes).1.unwrap().to_string().contains("the limit of"));
    }
}

#[test]
fn a_damaged_tally_is_absent_and_costs_no_record() {
    let tally = Tally {
        kernels: 7,
        write_errno: 28,
        ..Tally::default()
    };
    let mut bytes = file::to_bytes(&tally, &[Record::End { time_ns: 1 }]);
    assert_eq!(Reader::<_>::new(&bytes[..]).unwrap().tally(), Some(tally));
    bytes[20] ^= 1;
    assert_eq!(Reader::<_>::new(&bytes[..]).unwrap().tally(), None);
    assert_eq!(read(&bytes).0.len(), 1);
}

/// A record as a later gpuprof might define it: its kind, a time and a text.
#[derive(bincode::Encode, bincode::Decode)]
struct Later(u32, u64, Option<String>);

impl file::Entry for Later {}

#[test]
fn a_later_kind_is_skipped_and_a_later_field_ignored_and_both_are_counted() {
    const END: u32 = 2;
    let mut frame = FrameBuilder::default();
    frame.push(&Record::End { time_ns: 1 });
    frame.push(&Later(70_000, 5, Some("x".repeat(1000))));
    frame.push(&Later(END, 2, Some("why".into())));
    frame.push(&Record::End { time_ns: 3 });
    let bytes = [file::header(&Tally::default()), frame.finish()].concat();
    let mut reader = Reader::new(&bytes[..]).unwrap();
    let found: Vec<Record> = reader.by_ref().map(Result::unwrap).collect();
    assert_eq!(found, [1, 2, 3].map(|time_ns| Record::End { time_ns }));
    let skipped = reader.skipped();
    assert_eq!((skipped.records, skipped.longer_records), (1, 1));
}

#[test]
fn a_record_that_is_shorter_than_its_fields_is_damage() {
    const NAME: u32 = 7;
    let mut frame = FrameBuilder::default();
    // Its text would be 1 byte long, and its length leaves none.
    frame.push(&Cut(NAME, 0, 1));
    frame.push(&Record::End { time_ns: 1 });
    let (found, error) = read(&[file::header(&Tally::default()), frame.finish()].concat());
    assert!(found.is_empty() && matches!(error, Some(Error::Damaged { .. })));
}

#[derive(bincode::Encode, bincode::Decode)]
struct Cut(u32, u32, u64);

impl file::Entry for Cut {}
