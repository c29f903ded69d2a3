//! Adam (Kingma and Ba 2015), and SOAP (Vyas et al. 2024), which is Adam in the eigenbases of each
//! weight matrix's gradient covariances. LibTorch's own optimisers cannot save their state.

use aimaci::torch::network::Weights;
use tch::{Kind, Tensor};

const EPSILON: f64 = 1e-8;
/// Updates between two eigendecompositions.
const BASIS_INTERVAL: usize = 40;

/// How a gradient becomes an update.
#[derive(Clone, Copy, Debug)]
pub struct Optimiser {
    /// How long the mean gradient, and the second moments, remember.
    pub memory: [f64; 2],
    /// The share that each matrix loses in an update, per unit of the rate; for SOAP alone.
    pub weight_decay: f64,
    /// Whether matrices are updated in their eigenbases, which makes Adam SOAP.
    pub rotates: bool,
}

impl Optimiser {
    /// Adam with its usual constants.
    pub const ADAM: Optimiser =
        Optimiser { memory: [0.9, 0.999], weight_decay: 0.0, rotates: false };
    /// SOAP for tensors of two dimensions, and Adam for the others.
    pub const SOAP: Optimiser =
        Optimiser { memory: [0.95, 0.99], weight_decay: 0.01, rotates: true };

    /// Makes update number `step`, counted from one, and clears the gradients. `state` starts empty.
    pub(crate) fn update(
        &self,
        weights: &mut Weights,
        state: &mut Weights,
        step: usize,
        rate: f64,
    ) {
        let _no_gradients = tch::no_grad_guard();
        let [short, long] = self.memory;
        let rate_unbiased =
            rate * (1.0 - long.powf(step as f64)).sqrt() / (1.0 - short.powf(step as f64));
        for (name, weight) in weights {
            let gradient = weight.grad();
            let mut entry = |part: &str, like: &Tensor| {
                state
                    .entry(format!("{name}/{part}"))
                    .or_insert_with(|| like.zeros_like())
                    .shallow_clone()
            };
            let mut mean = entry("mean", &gradient);
            let mut square = entry("square", &gradient);
            let _ = mean.lerp_(&gradient, 1.0 - short);
            let mut normalised = |gradient: &Tensor, mean: &Tensor| {
                let _ = square.lerp_(&(gradient * gradient), 1.0 - long);
                mean / (square.sqrt() + EPSILON)
            };
            let direction = if self.rotates && gradient.dim() == 2 {
                let sides =
                    [("left", gradient.mm(&gradient.tr())), ("right", gradient.tr().mm(&gradient))];
                let [left, right] = sides.map(|(side, covariance)| {
                    let (mut running, mut basis) =
                        (entry(side, &covariance), entry(&format!("{side}_basis"), &covariance));
                    let _ = running.lerp_(&covariance, 1.0 - long);
                    if step % BASIS_INTERVAL == 1
                        || (step < BASIS_INTERVAL && step.is_power_of_two())
                    {
                        basis.copy_(&running.to_kind(Kind::Double).linalg_eigh("L").1);
                    }
                    basis
                });
                let rotated = |matrix: &Tensor| left.tr().mm(matrix).mm(&right);
                *weight *= 1.0 - rate * self.weight_decay;
                left.mm(&normalised(&rotated(&gradient), &rotated(&mean))).mm(&right.tr())
            } else {
                normalised(&gradient, &mean)
            };
            *weight -= direction * rate_unbiased;
            weight.zero_grad();
        }
    }
}
