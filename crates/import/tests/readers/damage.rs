//! Whatever has happened to a file, a reader gives finite metal or an error with a remedy.

use crate::*;
use planarem_import::sonnet;
use proptest::prelude::*;
use proptest::sample::{Index, select};

const SONNET: &str = include_str!("../../../../tests/boards/pad.son");

const EXTREMES: [&str; 12] =
    ["0", "-1", "2", "360", "0.0000001", "999999", "4000000000", "1e29", "1e-300", "nan", "", "é"];

#[derive(Clone, Debug)]
enum Damage {
    Overwrite(u8),
    Remove(usize),
    CopyFrom(Index, usize),
    /// Replaces the next run of digits, which leaves a text file's structure whole.
    Number(&'static str),
}

impl Damage {
    fn apply(&self, bytes: &mut Vec<u8>, place: Index) {
        let at = place.index(bytes.len());
        let end = |from: usize, length: usize| bytes.len().min(from + length);
        let (range, new) = match *self {
            Self::Overwrite(byte) => (at..at + 1, vec![byte]),
            Self::Remove(length) => (at..end(at, length), Vec::new()),
            Self::CopyFrom(source, length) => {
                let from = source.index(bytes.len());
                (at..at, bytes[from..end(from, length)].to_vec())
            }
            Self::Number(text) => {
                let start =
                    at + bytes[at..].iter().take_while(|byte| !byte.is_ascii_digit()).count();
                let length =
                    bytes[start..].iter().take_while(|b| b.is_ascii_digit() || **b == b'.').count();
                (start..start + length, text.into())
            }
        };
        bytes.splice(range, new);
    }
}

fn damage() -> impl Strategy<Value = Damage> {
    prop_oneof![
        2 => any::<u8>().prop_map(Damage::Overwrite),
        1 => (1..20usize).prop_map(Damage::Remove),
        1 => (any::<Index>(), 1..60usize).prop_map(|(from, length)| Damage::CopyFrom(from, length)),
        4 => select(&EXTREMES[..]).prop_map(Damage::Number),
    ]
}

proptest! {
    // `FUZZ_CASES` lengthens the run.
    #![proptest_config(seeded(std::env::var("FUZZ_CASES").map_or(256, |own| own.parse().unwrap())))]

    #[test]
    fn no_damage_makes_the_sonnet_reader_panic(damages in prop::collection::vec((damage(), any::<Index>()), 1..4)) {
        let mut bytes = Vec::from(SONNET);
        damages.iter().for_each(|(damage, place)| damage.apply(&mut bytes, *place));
        match sonnet::read(Path::new(FILE), &bytes) {
            Ok(project) => prop_assert!(project.polygons.iter().flat_map(|own| &own.vertices).all(|own| own.is_finite())),
            Err(error) => prop_assert!(error.file == Path::new(FILE) && error.place.is_some() && !error.remedy.is_empty()),
        }
    }

    #[test]
    fn a_sonnet_polygon_keeps_its_vertices(vertices in prop::collection::vec([-1e4..1e4f64, -1e4..1e4], 3..40)) {
        let lines = String::from_iter(vertices.iter().chain(&vertices[..1]).map(|[x, y]| format!("{x} {y:e}\n")));
        let polygon = format!("NUM 7\n0 {} 0 N 99 1 1 100 100 0 0 0 Y\n{lines}END", vertices.len() + 1);
        let project = sonnet::read(Path::new(FILE), SONNET.replace("NUM 6", &polygon).as_bytes()).unwrap();
        prop_assert_eq!(Vec::from_iter(project.polygons[0].vertices.iter().map(Point::to_array)), vertices);
    }

    #[test]
    fn no_damage_makes_a_reader_panic(damages in prop::collection::vec((damage(), any::<Index>()), 1..4)) {
        for mut bytes in files::text_samples().into_iter().chain([dxf::clipped_sample(), drills::ALLEGRO.into()]).map(String::into_bytes).chain([gds::sample()]) {
            damages.iter().for_each(|(damage, place)| damage.apply(&mut bytes, *place));
            // The window keeps a damaged array, which may be large and yet allowed, quick.
            let crop = Some(window([-0.05, -0.03, 30.0, 30.0], if bytes[0] == 0 { 10.0 * UM } else { MM }));
            let areas = read_with(&bytes, &Options::default()).and_then(|layout| {
                layout.layers().map(|layer| Ok(layout.region(&layer.name, crop)?.area())).collect::<Result<Vec<_>, _>>()
            });
            match areas {
                Ok(areas) => prop_assert!(areas.iter().all(|area| (0.0..1.0).contains(area))),
                Err(error) => prop_assert!(error.file == Path::new(FILE) && !error.remedy.is_empty()),
            }
        }
    }
}
