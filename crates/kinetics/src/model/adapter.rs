//! The particle and its band, as diffsol takes them.

use std::ops::Mul;

use diffsol::matrix::sparsity::{Dense, DenseRef};
use diffsol::vector::nalgebra_serial::NalgebraIndex;
use diffsol::{
    ConstantOp, LaError, LaLinearOp, Matrix, MatrixCommon, NalgebraContext, NalgebraVec,
    NonLinearOp, NonLinearOpJacobian, OdeEquations, OdeEquationsRef, Op, Scale, UnitCallable,
    Vector, VectorCommon,
};

use super::equations::{Particle, Y};
use super::matrix::{Column, Factors, Pair};

pub(super) type State = NalgebraVec<f64>;

pub(super) fn pairs(state: &State) -> &[Pair] {
    state.inner().as_slice().as_chunks().0
}

fn pairs_mut(state: &mut State) -> &mut [Pair] {
    state.inner_mut().as_mut_slice().as_chunks_mut().0
}

/// Methods that only sensitivities, algebraic equations and numerical Jacobians call.
macro_rules! never_called {
    ($(fn $name:ident($($argument:tt)*) $(-> $result:ty)?;)*) => {$(
        fn $name($($argument)*) $(-> $result)? {
            unreachable!(concat!("a plain BDF solve does not call ", stringify!($name)))
        }
    )*};
}

pub(super) struct System<'a> {
    pub particle: &'a Particle,
    pub context: NalgebraContext,
}

impl Op for System<'_> {
    type T = f64;
    type V = State;
    type M = Band;
    type C = NalgebraContext;

    fn context(&self) -> &NalgebraContext {
        &self.context
    }
    fn nstates(&self) -> usize {
        2 * self.particle.full.len()
    }
    fn nout(&self) -> usize {
        self.nstates()
    }
    fn nparams(&self) -> usize {
        0
    }
}

impl ConstantOp for System<'_> {
    fn call_inplace(&self, _time: f64, state: &mut State) {
        for (amounts, full) in pairs_mut(state).iter_mut().zip(&self.particle.full) {
            *amounts = [0.0, full[Y]];
        }
    }
}

impl NonLinearOp for System<'_> {
    fn call_inplace(&self, state: &State, _time: f64, rates: &mut State) {
        self.particle.rates(pairs(state), pairs_mut(rates));
    }
}

impl NonLinearOpJacobian for System<'_> {
    fn jacobian_inplace(&self, state: &State, _time: f64, jacobian: &mut Band) {
        self.particle.jacobian(pairs(state), &mut jacobian.columns);
    }
    never_called! { fn jac_mul_inplace(&self, _: &State, _: f64, _: &State, _: &mut State); }
}

impl<'a> OdeEquationsRef<'a> for System<'_> {
    type Rhs = &'a Self;
    type Init = &'a Self;
    type Mass = UnitCallable<Band>;
    type Root = UnitCallable<Band>;
    type Out = UnitCallable<Band>;
    type Reset = UnitCallable<Band>;
}

impl OdeEquations for System<'_> {
    fn rhs(&self) -> &Self {
        self
    }
    fn init(&self) -> &Self {
        self
    }
    fn mass(&self) -> Option<UnitCallable<Band>> {
        None
    }
    fn set_params(&mut self, _: &State) {}
    fn get_params(&self, _: &mut State) {}
}

#[derive(Clone, Debug, Default)]
pub(super) struct Band {
    columns: Vec<Column>,
    context: NalgebraContext,
}

impl MatrixCommon for Band {
    type T = f64;
    type V = State;
    type C = NalgebraContext;
    type Inner = Vec<Column>;

    fn nrows(&self) -> usize {
        2 * self.columns.len()
    }
    fn ncols(&self) -> usize {
        self.nrows()
    }
    fn inner(&self) -> &Vec<Column> {
        &self.columns
    }
}

impl Matrix for Band {
    type Sparsity = Dense<Band>;
    type SparsityRef<'a> = DenseRef<'a, Band>;

    fn sparsity(&self) -> Option<DenseRef<'_, Band>> {
        None
    }
    fn context(&self) -> &NalgebraContext {
        &self.context
    }
    fn zeros(rows: usize, _: usize, context: NalgebraContext) -> Band {
        Band { columns: vec![Column::default(); rows / 2], context }
    }
    fn new_from_sparsity(rows: usize, _: usize, _: Option<Dense<Band>>, context: Self::C) -> Band {
        Band::zeros(rows, rows, context)
    }
    fn from_diagonal(diagonal: &State) -> Band {
        let column = |&[x, y]: &Pair| Column { own: [[x, 0.0], [0.0, y]], ..Column::default() };
        Band { columns: pairs(diagonal).iter().map(column).collect(), context: *diagonal.context() }
    }
    fn scale_add_and_assign(&mut self, first: &Band, factor: f64, second: &Band) {
        let terms = first.columns.iter().zip(&second.columns);
        for (sum, (first, second)) in self.columns.iter_mut().zip(terms) {
            *sum = first.plus(factor, second);
        }
    }
    never_called! {
        fn inner_mut(&mut self) -> &mut Vec<Column>;
        fn partition_indices_by_zero_diagonal(&self) -> (NalgebraIndex, NalgebraIndex);
        fn gemv(&self, _: f64, _: &State, _: f64, _: &mut State);
        fn copy_from(&mut self, _: &Band);
        fn set_column(&mut self, _: usize, _: &State);
        fn add_column_to_vector(&self, _: usize, _: &mut State);
        fn add_columns_to_batched_vector(&self, _: &mut State);
        fn set_data_with_indices(&mut self, _: &NalgebraIndex, _: &NalgebraIndex, _: &State);
        fn gather(&mut self, _: &Band, _: &NalgebraIndex);
        fn try_from_triplets(_: usize, _: usize, _: Vec<(usize, usize)>, _: Vec<f64>, _: Self::C)
            -> Result<Band, LaError>;
    }
    #[allow(refining_impl_trait)]
    fn triplet_iter(&self) -> (std::iter::Empty<(usize, usize)>, std::iter::Empty<f64>) {
        unreachable!("a plain BDF solve does not call triplet_iter")
    }
}

impl Mul<Scale<f64>> for Band {
    type Output = Band;
    never_called! { fn mul(self, _: Scale<f64>) -> Band; }
}

impl Mul<Scale<f64>> for &Band {
    type Output = Band;
    never_called! { fn mul(self, _: Scale<f64>) -> Band; }
}

#[derive(Default)]
pub(super) struct BandSolver {
    matrix: Band,
    factors: Factors,
}

impl diffsol_la::LinearSolver<Band> for BandSolver {
    fn set_sparsity<C: LaLinearOp<M = Band, C = NalgebraContext>>(&mut self, operator: &C) {
        self.matrix = Band::zeros(operator.nrows(), operator.ncols(), *operator.context());
    }
    fn set_linearisation<C: LaLinearOp<M = Band>>(&mut self, operator: &C) {
        operator.matrix_inplace(&mut self.matrix);
        self.factors.update(&self.matrix.columns);
    }
    fn solve_in_place(&self, values: &mut State) -> Result<(), LaError> {
        self.factors.solve(pairs_mut(values));
        Ok(())
    }
    never_called! { fn solve_transpose_in_place(&self, _: &mut State) -> Result<(), LaError>; }
}
