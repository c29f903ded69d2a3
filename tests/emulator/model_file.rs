//! Model files: what was stored opens whole, and anything damaged is refused.

use aimaci::model::{Architecture, Card, Form, Model};
use aimaci::{Bins, Scheme, Solver};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::support::{
    Grid, assert_refused, file_of, options, random_model, read_columns, step_error,
};

#[test]
fn a_model_of_format_1_still_means_what_it_meant() {
    let scheme =
        Scheme::new(&options(&"tests/data/model-format-1.safetensors", Solver::Emulator)).unwrap();
    let before = Grid::parcels(Bins::Four);
    let after = before.stepped(&scheme, 3600.0);
    let stored = read_columns("tests/data/model-format-1.results", &before);
    // Instruction sets round differently. Leaving out the network gives 0.006.
    let error = step_error(&before.state, &stored, &after.state);
    assert!(error < 2e-4, "{error}");
}

#[test]
fn a_model_survives_its_file_and_outlives_it() {
    let model = random_model(Bins::Eight, 0.3, 1);
    assert_eq!(Model::from_bytes(&model.to_bytes()).unwrap(), model);
    let scheme = Scheme::new(&options(&file_of(&model.to_bytes()), Solver::Auto)).unwrap();
    let before = Grid::parcels(Bins::Eight);
    assert_ne!(before.stepped(&scheme, 60.0).state, before.state);
}

#[test]
fn each_kind_of_bad_file_is_named() {
    let bytes = random_model(Bins::Four, 0.3, 1).to_bytes();
    let replaced = |old: &[u8], new: &[u8]| {
        let at = bytes.windows(old.len()).position(|window| window == old).unwrap();
        [&bytes[..at], new, &bytes[at + old.len()..]].concat()
    };
    let mut flipped = bytes.clone();
    *flipped.last_mut().unwrap() ^= 1;
    for (bytes, cause) in [
        (Vec::new(), "truncated"),
        (bytes[..bytes.len() - 1].to_vec(), "truncated"),
        (flipped, "checksum"),
        (
            replaced(br#"format_version\":1"#, br#"format_version\":2"#),
            "a newer model needs a newer library",
        ),
        (replaced(br#""aimaci""#, br#""others""#), "not an aimaci model"),
        (vec![0; 17 << 20], "larger than the limit of 16 MiB"),
        (b"PK\x03\x04".to_vec(), "needs the torch engine"),
    ] {
        assert_refused(&options(&file_of(&bytes), Solver::Auto), cause);
    }
    assert_refused(&options(&"no-such-model", Solver::Auto), "cannot read the model no-such-model");
    assert_refused(&options(&"/dev/zero", Solver::Auto), "larger than the limit");
}

#[test]
fn tensors_must_fit_the_card() {
    let model = random_model(Bins::Four, 0.3, 1);
    let complaint = |card: Card, tensors| Model::new(card, tensors).unwrap_err().to_string();
    let mut tensors = model.tensors().clone();
    tensors.get_mut("output.bias").unwrap().fill(f32::NAN);
    assert!(complaint(model.card().clone(), tensors).contains("output.bias is not finite"));
    for (width, heads, cause) in
        [(1000, 5, "the limits are"), (20, 0, "0 heads"), (25, 5, "has shape")]
    {
        let form = Form::Budget {
            architecture: Architecture { width, heads, hidden: 31 },
            error_limit: 0.1,
        };
        assert!(
            complaint(Card { form, ..model.card().clone() }, model.tensors().clone())
                .contains(cause)
        );
    }
}

#[test]
fn no_corruption_gives_another_model() {
    let model = random_model(Bins::Four, 0.3, 1);
    let bytes = model.to_bytes();
    let header = 8 + u64::from_le_bytes(bytes[..8].try_into().unwrap()) as usize;
    let mut random = StdRng::seed_from_u64(4);
    for _ in 0..5000 {
        let mut damaged = bytes.clone();
        for _ in 0..random.random_range(1..4) {
            let end = if random.random_bool(0.8) { header } else { bytes.len() };
            damaged[random.random_range(0..end)] =
                if random.random() { random.random() } else { random.random_range(b'0'..=b'9') };
        }
        assert!(Model::from_bytes(&damaged).ok().is_none_or(|read| read == model));
    }
}
