//! What the three ops have in common: each tile `x` becomes `left * x * transpose(right)`.

use tessir_ir_core::affine::AffineMap;
use tessir_ir_core::define::Property;
use tessir_ir_core::{Builder, Context, Extent, Ir, Op, Type, Use, Value};

use super::{Matrix, WinogradFilterTransform, WinogradInputTransform, WinogradKind};
use crate::geometry::Mixed;
use crate::interfaces::{Decompose, RequiresSizes, SizeRelation, SizeRequirements, Temporaries};
use crate::linalg::structured::shape_of;
use crate::linalg::{compute, filled, multiply_add};
use crate::{arith, shaped};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    Filter,
    Input,
    Output,
}

/// What a Winograd op does. A *point* is a row and a column within a tile, and then the indices of the tile.
#[derive(Clone, Copy, Debug)]
pub struct TileTransform {
    /// The matrices for the rows and for the columns. A dimension of size 1 has the identity.
    pub sides: [Matrix; 2],
    /// If the op adds to its output, the factor on what it adds.
    pub scale: Option<f64>,
    stage: Stage,
    /// How far apart the tiles of an image lie, down and across.
    steps: [i64; 2],
}

impl TileTransform {
    /// What `op`, which is one of the three, does.
    pub fn of(ir: &Ir, op: Op) -> Self {
        let kind = op.attr(ir, "fmr").and_then(|kind| WinogradKind::decode(ir, kind)).expect("the op has its kind");
        let all = kind.matrices();
        let [input, output] = [0, 1].map(|position| shape_of(ir, op.operands(ir)[position]));
        let (stage, matrix, tile) = if WinogradFilterTransform::cast(ir, op).is_some() {
            (Stage::Filter, all.filter, &input[1..])
        } else if WinogradInputTransform::cast(ir, op).is_some() {
            (Stage::Input, all.input, output)
        } else {
            (Stage::Output, all.output, input)
        };
        let is_transformed = [0, 1].map(|side| tile[side] != Extent::new(1));
        let scale = is_transformed.map(|it| if it { all.scale } else { 1.0 }).iter().product();
        Self {
            sides: is_transformed.map(|it| if it { matrix } else { Matrix::IDENTITY }),
            scale: (stage == Stage::Output).then_some(scale),
            stage,
            steps: is_transformed.map(|it| if it { all.output.sizes()[0] } else { 1 }),
        }
    }

    /// The shape of the output for an input of this shape, if that suits the op.
    pub fn output_shape(&self, input: &[Extent]) -> Option<Vec<Extent>> {
        let [rows, columns] = self.sides.map(|side| side.sizes().map(Extent::new));
        let holds_tile =
            |at: usize| input[at].is_compatible_with(rows[1]) && input[at + 1].is_compatible_with(columns[1]);
        let tile_count = |side: usize| match input[1 + side].fixed().map(|size| size - self.sides[side].sizes()[1]) {
            Some(room) => (room >= 0).then(|| Extent::new(room / self.steps[side] + 1)),
            None => Some(Extent::DYNAMIC),
        };
        match self.stage {
            Stage::Filter => holds_tile(1).then(|| vec![rows[0], columns[0], input[3], input[0]]),
            Stage::Input => Some(vec![rows[0], columns[0], tile_count(0)?, tile_count(1)?, input[0], input[3]]),
            Stage::Output => holds_tile(0).then(|| vec![input[4], input[2] * rows[0], input[3] * columns[0], input[5]]),
        }
    }

    /// The map from a point to its indices in the input.
    pub fn input_map(&self, cx: &Context) -> AffineMap {
        let along = |side: usize| cx.dim_expr(2 + side).mul(cx, self.steps[side]).add(cx, cx.dim_expr(side));
        match self.stage {
            Stage::Filter => cx.projection_map(4, [3, 0, 1, 2]),
            Stage::Input => cx.affine_map(6, 0, [cx.dim_expr(4), along(0), along(1), cx.dim_expr(5)]),
            Stage::Output => cx.identity_map(6),
        }
    }

    /// The map from indices in the output to their point.
    pub fn point_map(&self, cx: &Context) -> AffineMap {
        if self.stage != Stage::Output {
            return cx.identity_map(self.input_map(cx).dim_count(cx));
        }
        let within = [0, 1].map(|side| cx.dim_expr(1 + side).modulo(cx, self.steps[side]));
        let tile = [0, 1].map(|side| cx.dim_expr(1 + side).floor_div(cx, self.steps[side]));
        cx.affine_map(4, 0, [within, tile, [cx.dim_expr(0), cx.dim_expr(3)]].concat())
    }
}

pub(in crate::linalg) struct Model;

/// The counterpart of [`TileTransform::output_shape`] for dynamic sizes.
impl RequiresSizes for Model {
    fn require(&self, op: Op, requirements: &mut SizeRequirements) {
        let transform = TileTransform::of(requirements.builder, op);
        let [input, output] = requirements.operand_sizes(op);
        let [rows, columns] = transform.sides.map(|side| side.sizes().map(Mixed::Static));
        let tile = [rows[1], columns[1]];
        match transform.stage {
            Stage::Filter => {
                requirements.add_equal(&input[1..3], &tile);
                requirements.add_equal(&output, &[rows[0], columns[0], input[3], input[0]]);
            }
            Stage::Input => {
                requirements.add_equal(&output, &[rows[0], columns[0], output[2], output[3], input[0], input[3]]);
                for (side, length) in tile.into_iter().enumerate() {
                    let b = &mut *requirements.builder;
                    let last_start = output[2 + side].add(b, Mixed::Static(-1)).mul(b, transform.steps[side].into());
                    let end = last_start.add(b, length);
                    requirements.add(end, SizeRelation::AtMost, input[1 + side]);
                }
            }
            Stage::Output => {
                let height = input[2].mul(requirements.builder, rows[0]);
                let width = input[3].mul(requirements.builder, columns[0]);
                requirements.add_equal(&input[..2], &tile);
                requirements.add_equal(&output, &[input[4], height, width, input[5]]);
            }
        }
    }
}

impl Decompose for Model {
    fn reads_init(&self, ir: &Ir, init: Use) -> bool {
        super::WinogradOutputTransform::cast(ir, init.user()).is_some()
    }

    fn decompose(&self, b: &mut Builder, op: Op, temporaries: &mut Temporaries) -> Vec<Value> {
        let transform = TileTransform::of(b, op);
        let &[input, output] = op.operands(b) else { unreachable!("the three ops have these operands") };
        let element = output.ty(b).element_or_self(b);
        let mut sizes = shaped::sizes(b, if transform.stage == Stage::Output { input } else { output });
        sizes[1] = transform.sides[1].sizes()[1].into();
        let rank = sizes.len();
        let mut tiles = input;
        let mut tiles_map = transform.input_map(b);
        // The last loop sums along the side that is transformed.
        for (side, matrix) in transform.sides.into_iter().enumerate() {
            sizes[side] = matrix.sizes()[0].into();
            let zero = b.float_attr(0.0, element);
            let room = temporaries(b, &sizes, element);
            let sums = (filled(b, zero, room), b.projection_map(rank + 1, 0..rank));
            let summed = b.projection_map(rank + 1, (0..rank).map(|dim| if dim == side { rank } else { dim }));
            let weights = (constant(b, matrix, element, temporaries), b.projection_map(rank + 1, [side, rank]));
            let source = (tiles, tiles_map.compose(b, summed));
            tiles = compute(b, &[weights, source], sums, multiply_add);
            tiles_map = b.identity_map(rank);
        }
        let scale = transform.scale.map(|scale| arith::float_constant(b, scale, element));
        let source = (tiles, transform.point_map(b));
        let target = (output, b.identity_map(shape_of(b, output).len()));
        vec![compute(b, &[source], target, |b, x| scale.map_or(x[0], |scale| multiply_add(b, &[scale, x[0], x[1]])))]
    }
}

/// A temporary that holds `matrix`.
fn constant(b: &mut Builder, matrix: Matrix, element: Type, temporaries: &mut Temporaries) -> Value {
    let mut room = temporaries(b, &matrix.sizes().map(Into::into), element);
    for (entry, point) in matrix.entries().zip(crate::geometry::points(&matrix.sizes())) {
        let entry = arith::float_constant(b, entry, element);
        let indices: Vec<_> = point.into_iter().map(|index| arith::index_constant(b, index)).collect();
        room = shaped::write_element(b, entry, room, &indices);
    }
    room
}
