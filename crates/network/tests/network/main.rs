mod circuits;
mod parts;
mod resonances;
mod scattering;
mod search;
mod slopes;
mod sweep;
mod touchstone;

use proptest::test_runner::{Config, RngSeed};

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
