//! Some tens of seeds. `planarem-bench laws connections --count N --seed S` tries any others.

use planarem::{Accuracy, Device, Options};
use planarem_laws::{
    FIRST_SURROUNDED, FIRST_UNIAXIAL, FIRST_WITH_PLANE, Law, Tangle, Trial, circuit, tangle,
};

fn draft() -> Options {
    Options::default().accuracy(Accuracy::Draft).device(Device::Cpu)
}

#[test]
fn random_layouts_are_joined_as_they_are_drawn() {
    // The last three have cusps and slivers of thick metal.
    for seed in (0..30).chain([109, 363, 660]) {
        let tangle = tangle(seed);
        let error = tangle.error(&draft());
        assert!(matches!(error, Ok(..Tangle::BOUND)), "seed {seed}: {error:?}\n{}", tangle.design);
    }
}

#[test]
fn random_circuits_obey_the_laws() {
    assert_laws((0..20).chain(FIRST_UNIAXIAL..FIRST_UNIAXIAL + 6), draft());
}

/// At the default accuracy. At `draft`, adding a frequency changes the first one's mesh, and its S by 0.0051.
#[test]
fn random_circuits_with_planes_obey_the_laws() {
    assert_laws(FIRST_WITH_PLANE..FIRST_WITH_PLANE + 12, Options::default().device(Device::Cpu));
}

#[test]
fn random_circuits_with_coatings_boxes_boards_and_wires_obey_the_laws() {
    assert_laws(FIRST_SURROUNDED..FIRST_SURROUNDED + 12, draft());
}

/// Each project takes the two laws that need no second solve, and two of the others in turn.
fn assert_laws(seeds: impl Iterator<Item = u64>, options: Options) {
    let (always, others) = Law::ON_ONE_DEVICE.split_at(2);
    let mut in_turn = others.chunks(2).cycle();
    for seed in seeds {
        let trial = Trial::new(circuit(seed), options)
            .unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        for &law in always.iter().chain(in_turn.next().unwrap()) {
            let breach = trial.breach(law);
            let holds = breach.as_ref().is_ok_and(|&(size, _)| size <= law.bound());
            assert!(holds, "seed {seed}, {law:?}: {breach:?}\n{}", circuit(seed));
        }
    }
}
