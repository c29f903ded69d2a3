//! First weights, and weights as arrays.

use aimaci::model::Tensors;
use aimaci::torch::network::Weights;
use anyhow::Result;
use ndarray::ArrayD;
use rand::RngExt;
use rand::rngs::StdRng;
use tch::Tensor;

/// Uniform weights that keep the variance of their inputs. The output layer starts near zero, so
/// that training starts from the first guess.
pub fn initial(shapes: Vec<(String, Vec<usize>)>, random: &mut StdRng) -> Tensors {
    let tensor = |(name, shape): (String, Vec<usize>)| {
        let bound = (3.0 / shape[shape.len() - 1] as f32).sqrt();
        let bound = match name.rsplit('.').collect::<Vec<_>>()[..] {
            ["gain", ..] => return (name, ArrayD::ones(shape)),
            ["bias", ..] => return (name, ArrayD::zeros(shape)),
            [_, "output"] => bound * 0.02,
            [_, "merge" | "contract", _] => bound * 0.5,
            _ => bound,
        };
        (name, ArrayD::from_shape_simple_fn(shape, || random.random_range(-bound..bound)))
    };
    shapes.into_iter().map(tensor).collect()
}

pub(crate) fn to_vec(tensor: &Tensor) -> Result<Vec<f32>> {
    Ok(tensor.detach().reshape([-1]).try_into()?)
}

pub fn to_arrays(weights: &Weights) -> Result<Tensors> {
    let array = |tensor: &Tensor| {
        let shape: Vec<_> = tensor.size().into_iter().map(|len| len as usize).collect();
        anyhow::Ok(ArrayD::from_shape_vec(shape, to_vec(tensor)?)?)
    };
    weights.iter().map(|(name, tensor)| Ok((name.clone(), array(tensor)?))).collect()
}
