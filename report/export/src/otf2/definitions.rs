//! An archive's global definitions. They refer to each other, and to strings, by number.

use gpuprof_terms::format::{plain, shortened};

use crate::numbering::Numbering;

pub const UNDEFINED: u32 = u32::MAX;
/// Keeps a string within one of the library's chunks.
const LONGEST_STRING: usize = 200_000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Node {
    pub name: u32,
    pub class: u32,
    pub parent: u32,
}

/// Groups and locations number their kinds alike.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    Host = 1,
    Accelerator = 2,
    /// Only for a location.
    Metric = 3,
}

#[derive(Clone, Copy)]
pub struct Group {
    pub name: u32,
    pub kind: Kind,
    pub node: u32,
    pub creator: u32,
}

#[derive(Clone, Copy)]
pub struct Location {
    pub name: u32,
    pub kind: Kind,
    pub events: u64,
    pub group: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    Function = 1,
    Wrapper = 2,
    Code = 4,
    DataTransfer = 30,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Paradigm {
    User = 1,
    Cuda = 5,
    Sampling = 21,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Region {
    pub name: u32,
    pub symbol: u32,
    pub role: Role,
    pub paradigm: Paradigm,
    pub file: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Place {
    pub file: u32,
    pub line: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Context {
    pub region: u32,
    pub place: u32,
    pub parent: u32,
}

/// What interrupts a thread for a sample, once in `period` times 10 to the `exponent` seconds or events.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Generator {
    pub name: u32,
    pub counts_events: bool,
    pub exponent: i64,
    pub period: u64,
}

/// A class with one member, both under one number.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Metric {
    pub name: u32,
    pub description: u32,
    pub unit: u32,
    pub timing: Timing,
}

/// Of an absolute value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Timing {
    /// It says nothing of other times.
    Point = 0x11,
    UntilNext = 0x31,
}

/// Its values are whole numbers.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Attribute {
    pub name: u32,
    pub description: u32,
}

pub enum Definition<'a> {
    Clock { length_ns: u64, start_unix_ns: u64 },
    String(u32, &'a str),
    Node(u32, &'a Node),
    Group(u32, &'a Group),
    Location(u32, &'a Location),
    Region(u32, &'a Region),
    Place(u32, &'a Place),
    Context(u32, &'a Context),
    Generator(u32, &'a Generator),
    Metric(u32, &'a Metric),
    Attribute(u32, &'a Attribute),
}

#[derive(Default)]
pub struct Definitions {
    /// The time of the last event.
    pub length_ns: u64,
    strings: Numbering<String>,
    pub nodes: Numbering<Node>,
    pub groups: Vec<Group>,
    pub locations: Vec<Location>,
    pub regions: Numbering<Region>,
    pub places: Numbering<Place>,
    pub contexts: Numbering<Context>,
    pub generators: Numbering<Generator>,
    pub metrics: Numbering<Metric>,
    pub attributes: Numbering<Attribute>,
}

/// Fit for a C string, and for the terminal that `otf2-print` writes to.
pub fn printable(text: &str) -> String {
    shortened(&plain(text), LONGEST_STRING)
}

impl Definitions {
    pub fn string(&mut self, text: &str) -> u32 {
        self.strings.of(&printable(text)).0
    }

    pub fn node(&mut self, class: &str, name: &str, parent: u32) -> u32 {
        let node = Node {
            name: self.string(name),
            class: self.string(class),
            parent,
        };
        self.nodes.of(&node).0
    }

    pub fn group(&mut self, name: &str, kind: Kind, node: u32, creator: u32) -> u32 {
        let name = self.string(name);
        self.groups.push(Group {
            name,
            kind,
            node,
            creator,
        });
        self.groups.len() as u32 - 1
    }

    pub fn region(
        &mut self,
        name: &str,
        symbol: &str,
        role: Role,
        paradigm: Paradigm,
        file: Option<&str>,
    ) -> u32 {
        let file = file.map_or(UNDEFINED, |file| self.string(file));
        let region = Region {
            name: self.string(name),
            symbol: self.string(symbol),
            role,
            paradigm,
            file,
        };
        self.regions.of(&region).0
    }

    /// Each after those that it refers to.
    pub fn in_order(&self, start_unix_ns: u64) -> Vec<Definition<'_>> {
        let mut all = vec![Definition::Clock {
            length_ns: self.length_ns,
            start_unix_ns,
        }];
        let strings = self.strings.in_order().into_iter();
        all.extend(strings.map(|(id, text)| Definition::String(id, text)));
        all.extend(numbered(&self.nodes, Definition::Node));
        all.extend(
            (0..)
                .zip(&self.groups)
                .map(|(id, it)| Definition::Group(id, it)),
        );
        all.extend(
            (0..)
                .zip(&self.locations)
                .map(|(id, it)| Definition::Location(id, it)),
        );
        all.extend(numbered(&self.regions, Definition::Region));
        all.extend(numbered(&self.places, Definition::Place));
        all.extend(numbered(&self.contexts, Definition::Context));
        all.extend(numbered(&self.generators, Definition::Generator));
        all.extend(numbered(&self.metrics, Definition::Metric));
        all.extend(numbered(&self.attributes, Definition::Attribute));
        all
    }
}

fn numbered<'a, T: Eq + std::hash::Hash>(
    items: &'a Numbering<T>,
    define: fn(u32, &'a T) -> Definition<'a>,
) -> impl Iterator<Item = Definition<'a>> {
    (items.in_order().into_iter()).map(move |(id, it)| define(id, it))
}
