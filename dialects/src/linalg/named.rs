//! The table of named ops. A row gives an op's indexing maps and its body, and all else follows from those.

use tessir_ir_core::OpDef;
use tessir_ir_core::define::*;

use super::body::Body::{Apply, ApplyStated, Convert, MultiplyAdd, Pool, QuantizedMultiplyAdd, Random};
use super::row::Indexing::{Letters, Pointwise, Stated};
use super::row::Row;
use super::structured::stays_in_bounds;
use super::{ElementwiseKind as Kind, IndexingMaps, TypeFn, WindowSteps, body, canonicalize, syntax, verify};

pub(super) const FAMILIES: &[&[(&OpDef, Row)]] = &[PLAIN, CONVERTING, MAPPED, CONTRACTING, WINDOWED];

/// Declares ops that have the same attributes.
macro_rules! family {
    ($list:ident $required:tt $optional:tt $($(#[doc = $doc:expr])* $handle:ident $name:literal: $indexing:expr, $body:expr;)*) => {
        const $list: &[(&OpDef, Row)] = &[$(($handle::DEF, Row { indexing: $indexing, body: $body })),*];
        op! {$(
            $(#[doc = $doc])*
            $handle = $name {
                operands { inputs: Variadic<Any>, outputs: Variadic<AnyShaped> }
                results { result_tensors: Variadic<RankedTensor> }
                attributes $required
                optional $optional
                regions { region: AnyRegion }
                traits [RecursiveEffects, SelfContained]
                effects [Reads(inputs), Reads(outputs), Writes(outputs)]
                parse syntax::parse_named;
                print syntax::print_named;
                verify verify::named;
                verify_regions body::verify;
                fill_regions body::fill_regions;
                canonicalize canonicalize::structured;
                speculatable stays_in_bounds;
            }
        )*}
    };
}

family! {
    PLAIN {} {}

    /// Sets every element to a scalar.
    Fill "linalg.fill": Pointwise, Convert;
    /// Sets each element of a matrix to a pseudo-random number between two bounds.
    FillRng2D "linalg.fill_rng_2d": Letters("mn: , , -> m n"), Random;
    /// e to the power of each element.
    Exp "linalg.exp": Pointwise, Apply(Kind::Exp);
    /// The natural logarithm of each element.
    Log "linalg.log": Pointwise, Apply(Kind::Log);
    /// The magnitude of each element.
    Abs "linalg.abs": Pointwise, Apply(Kind::Abs);
    /// Rounds each element up.
    Ceil "linalg.ceil": Pointwise, Apply(Kind::Ceil);
    /// Rounds each element down.
    Floor "linalg.floor": Pointwise, Apply(Kind::Floor);
    /// Flips the sign of each element.
    NegF "linalg.negf": Pointwise, Apply(Kind::NegF);
    /// One over each element.
    Reciprocal "linalg.reciprocal": Pointwise, Apply(Kind::Reciprocal);
    /// Rounds each element to the nearest whole number.
    Round "linalg.round": Pointwise, Apply(Kind::Round);
    /// The square root of each element.
    Sqrt "linalg.sqrt": Pointwise, Apply(Kind::Sqrt);
    /// One over the square root of each element.
    Rsqrt "linalg.rsqrt": Pointwise, Apply(Kind::Rsqrt);
    /// Each element times itself.
    Square "linalg.square": Pointwise, Apply(Kind::Square);
    /// The hyperbolic tangent of each element.
    Tanh "linalg.tanh": Pointwise, Apply(Kind::Tanh);
    /// The error function of each element.
    Erf "linalg.erf": Pointwise, Apply(Kind::Erf);
    /// Adds elementwise.
    Add "linalg.add": Pointwise, Apply(Kind::Add);
    /// Subtracts elementwise.
    Sub "linalg.sub": Pointwise, Apply(Kind::Sub);
    /// Multiplies elementwise.
    Mul "linalg.mul": Pointwise, Apply(Kind::Mul);
    /// Divides floats or signed integers elementwise.
    Div "linalg.div": Pointwise, Apply(Kind::Div);
    /// Divides unsigned integers elementwise.
    DivUnsigned "linalg.div_unsigned": Pointwise, Apply(Kind::DivUnsigned);
    /// The greater of each pair of floats or signed integers.
    Max "linalg.max": Pointwise, Apply(Kind::MaxSigned);
    /// The lesser of each pair of floats or signed integers.
    Min "linalg.min": Pointwise, Apply(Kind::MinSigned);
    /// Each element to the power of its counterpart.
    PowF "linalg.powf": Pointwise, Apply(Kind::PowF);
    /// Picks each element from one of two inputs.
    Select "linalg.select": Pointwise, Apply(Kind::Select);

    /// The inner product of two vectors.
    Dot "linalg.dot": Letters("k: k, k ->"), MultiplyAdd;
    /// A matrix times a vector.
    Matvec "linalg.matvec": Letters("mk: m k, k -> m"), MultiplyAdd;
    /// A vector times a matrix.
    Vecmat "linalg.vecmat": Letters("nk: k, k n -> n"), MultiplyAdd;
    /// Matrices times vectors, pair by pair.
    BatchMatvec "linalg.batch_matvec": Letters("bmk: b m k, b k -> b m"), MultiplyAdd;
    /// Vectors times matrices, pair by pair.
    BatchVecmat "linalg.batch_vecmat": Letters("bnk: b k, b k n -> b n"), MultiplyAdd;
    /// A tiled matrix times the transpose of another.
    Mmt4D "linalg.mmt4d": Letters("mnkMNK: m k M K, n k N K -> m n M N"), MultiplyAdd;
    /// `mmt4d`, pair by pair.
    BatchMmt4D "linalg.batch_mmt4d": Letters("bmnkMNK: b m k M K, b n k N K -> b m n M N"), MultiplyAdd;
    /// A matrix product with zero points.
    QuantizedMatmul "linalg.quantized_matmul": Letters("mnk: m k, k n, , -> m n"), QuantizedMultiplyAdd;
    /// Matrix products with zero points, pair by pair.
    QuantizedBatchMatmul "linalg.quantized_batch_matmul":
        Letters("bmnk: b m k, b k n, , -> b m n"), QuantizedMultiplyAdd;
    /// Convolves one signal.
    Conv1D "linalg.conv_1d": Letters("wW: wW, W -> w"), MultiplyAdd;
    /// Convolves one image.
    Conv2D "linalg.conv_2d": Letters("hwHW: hH wW, H W -> h w"), MultiplyAdd;
    /// Convolves one volume.
    Conv3D "linalg.conv_3d": Letters("dhwDHW: dD hH wW, D H W -> d h w"), MultiplyAdd;
}

family! {
    CONVERTING {} { conversion as "cast": TypeFn }

    /// Copies each element, converting it to the type of the output.
    Copy "linalg.copy": Pointwise, Convert;
}

family! {
    MAPPED { kind: Kind } { indexing_maps: IndexingMaps }

    /// Applies a function to inputs that may be transposed or broadcast.
    Elementwise "linalg.elementwise": Pointwise, ApplyStated;
}

family! {
    CONTRACTING {} { indexing_maps: IndexingMaps, conversion as "cast": TypeFn }

    /// A matrix product, whose inputs may be transposed or broadcast.
    Matmul "linalg.matmul": Letters("mnk: m k, k n -> m n"), MultiplyAdd;
    /// Matrix products, pair by pair.
    BatchMatmul "linalg.batch_matmul": Letters("bmnk: b m k, b k n -> b m n"), MultiplyAdd;
    /// The sum of matrix products.
    BatchReduceMatmul "linalg.batch_reduce_matmul": Letters("bmnk: b m k, b k n -> m n"), MultiplyAdd;
    /// Sums products over the loops that the output does not depend on.
    Contract "linalg.contract": Stated, MultiplyAdd;
}

family! {
    WINDOWED {} { strides: WindowSteps, dilations: WindowSteps }

    /// Convolves signals, channels last.
    Conv1DNwcWcf "linalg.conv_1d_nwc_wcf": Letters("nwfWc: n wW c, W c f -> n w f"), MultiplyAdd;
    /// Convolves signals, channels first.
    Conv1DNcwFcw "linalg.conv_1d_ncw_fcw": Letters("nfwcW: n c wW, f c W -> n f w"), MultiplyAdd;
    /// Convolves images, channels last.
    Conv2DNhwcHwcf "linalg.conv_2d_nhwc_hwcf": Letters("nhwfHWc: n hH wW c, H W c f -> n h w f"), MultiplyAdd;
    /// Convolves images, channels last, with zero points.
    Conv2DNhwcHwcfQ "linalg.conv_2d_nhwc_hwcf_q":
        Letters("nhwfHWc: n hH wW c, H W c f, , -> n h w f"), QuantizedMultiplyAdd;
    /// Convolves images, channels last.
    Conv2DNhwcFhwc "linalg.conv_2d_nhwc_fhwc": Letters("nhwfHWc: n hH wW c, f H W c -> n h w f"), MultiplyAdd;
    /// Convolves images, channels last, with zero points.
    Conv2DNhwcFhwcQ "linalg.conv_2d_nhwc_fhwc_q":
        Letters("nhwfHWc: n hH wW c, f H W c, , -> n h w f"), QuantizedMultiplyAdd;
    /// Convolves images, channels first.
    Conv2DNchwFchw "linalg.conv_2d_nchw_fchw": Letters("nfhwcHW: n c hH wW, f c H W -> n f h w"), MultiplyAdd;
    /// Convolves images, channels first, with zero points.
    Conv2DNchwFchwQ "linalg.conv_2d_nchw_fchw_q":
        Letters("nfhwcHW: n c hH wW, f c H W, , -> n f h w"), QuantizedMultiplyAdd;
    /// Convolves images in groups, channels first.
    Conv2DNgchwFgchw "linalg.conv_2d_ngchw_fgchw":
        Letters("ngfhwcHW: n g c hH wW, f g c H W -> n g f h w"), MultiplyAdd;
    /// Convolves images in groups, channels first.
    Conv2DNgchwGfchw "linalg.conv_2d_ngchw_gfchw":
        Letters("ngfhwcHW: n g c hH wW, g f c H W -> n g f h w"), MultiplyAdd;
    /// Convolves images in groups, channels first, with zero points.
    Conv2DNgchwGfchwQ "linalg.conv_2d_ngchw_gfchw_q":
        Letters("ngfhwcHW: n g c hH wW, g f c H W, , -> n g f h w"), QuantizedMultiplyAdd;
    /// Convolves images in groups, channels last.
    Conv2DNhwgcGfhwc "linalg.conv_2d_nhwgc_gfhwc":
        Letters("nhwgfHWc: n hH wW g c, g f H W c -> n h w g f"), MultiplyAdd;
    /// Convolves images in groups, channels last, with zero points.
    Conv2DNhwgcGfhwcQ "linalg.conv_2d_nhwgc_gfhwc_q":
        Letters("nhwgfHWc: n hH wW g c, g f H W c, , -> n h w g f"), QuantizedMultiplyAdd;
    /// Convolves volumes, channels last.
    Conv3DNdhwcDhwcf "linalg.conv_3d_ndhwc_dhwcf":
        Letters("ndhwfDHWc: n dD hH wW c, D H W c f -> n d h w f"), MultiplyAdd;
    /// Convolves volumes, channels last, with zero points.
    Conv3DNdhwcDhwcfQ "linalg.conv_3d_ndhwc_dhwcf_q":
        Letters("ndhwfDHWc: n dD hH wW c, D H W c f, , -> n d h w f"), QuantizedMultiplyAdd;
    /// Convolves volumes, channels first.
    Conv3DNcdhwFcdhw "linalg.conv_3d_ncdhw_fcdhw":
        Letters("nfdhwcDHW: n c dD hH wW, f c D H W -> n f d h w"), MultiplyAdd;

    /// Convolves each channel of signals apart, channels last.
    DepthwiseConv1DNwcWc "linalg.depthwise_conv_1d_nwc_wc": Letters("nwcW: n wW c, W c -> n w c"), MultiplyAdd;
    /// Convolves each channel of signals apart, channels first.
    DepthwiseConv1DNcwCw "linalg.depthwise_conv_1d_ncw_cw": Letters("nwcW: n c wW, c W -> n c w"), MultiplyAdd;
    /// Convolves each channel of signals with several kernels, channels last.
    DepthwiseConv1DNwcWcm "linalg.depthwise_conv_1d_nwc_wcm": Letters("nwcmW: n wW c, W c m -> n w c m"), MultiplyAdd;
    /// Convolves each channel of images apart, channels last.
    DepthwiseConv2DNhwcHwc "linalg.depthwise_conv_2d_nhwc_hwc":
        Letters("nhwcHW: n hH wW c, H W c -> n h w c"), MultiplyAdd;
    /// Convolves each channel of images apart, channels last, with zero points.
    DepthwiseConv2DNhwcHwcQ "linalg.depthwise_conv_2d_nhwc_hwc_q":
        Letters("nhwcHW: n hH wW c, H W c, , -> n h w c"), QuantizedMultiplyAdd;
    /// Convolves each channel of images apart, channels first.
    DepthwiseConv2DNchwChw "linalg.depthwise_conv_2d_nchw_chw":
        Letters("nhwcHW: n c hH wW, c H W -> n c h w"), MultiplyAdd;
    /// Convolves each channel of images with several kernels, channels last.
    DepthwiseConv2DNhwcHwcm "linalg.depthwise_conv_2d_nhwc_hwcm":
        Letters("nhwcmHW: n hH wW c, H W c m -> n h w c m"), MultiplyAdd;
    /// Convolves each channel of images with several kernels, channels last, with zero points.
    DepthwiseConv2DNhwcHwcmQ "linalg.depthwise_conv_2d_nhwc_hwcm_q":
        Letters("nhwcmHW: n hH wW c, H W c m, , -> n h w c m"), QuantizedMultiplyAdd;
    /// Convolves each channel of volumes apart, channels last.
    DepthwiseConv3DNdhwcDhwc "linalg.depthwise_conv_3d_ndhwc_dhwc":
        Letters("ndhwDHWc: n dD hH wW c, D H W c -> n d h w c"), MultiplyAdd;
    /// Convolves each channel of volumes apart, channels first.
    DepthwiseConv3DNcdhwCdhw "linalg.depthwise_conv_3d_ncdhw_cdhw":
        Letters("ndhwDHWc: n c dD hH wW, c D H W -> n c d h w"), MultiplyAdd;
    /// Convolves each channel of volumes with several kernels, channels last.
    DepthwiseConv3DNdhwcDhwcm "linalg.depthwise_conv_3d_ndhwc_dhwcm":
        Letters("ndhwmDHWc: n dD hH wW c, D H W c m -> n d h w c m"), MultiplyAdd;

    /// The sum of each window of signals, channels last.
    PoolingNwcSum "linalg.pooling_nwc_sum": Letters("nwcW: n wW c, W -> n w c"), Pool(Kind::Add);
    /// The maximum of each window of signals, channels last.
    PoolingNwcMax "linalg.pooling_nwc_max": Letters("nwcW: n wW c, W -> n w c"), Pool(Kind::MaxSigned);
    /// The unsigned maximum of each window of signals, channels last.
    PoolingNwcMaxUnsigned "linalg.pooling_nwc_max_unsigned":
        Letters("nwcW: n wW c, W -> n w c"), Pool(Kind::MaxUnsigned);
    /// The minimum of each window of signals, channels last.
    PoolingNwcMin "linalg.pooling_nwc_min": Letters("nwcW: n wW c, W -> n w c"), Pool(Kind::MinSigned);
    /// The unsigned minimum of each window of signals, channels last.
    PoolingNwcMinUnsigned "linalg.pooling_nwc_min_unsigned":
        Letters("nwcW: n wW c, W -> n w c"), Pool(Kind::MinUnsigned);
    /// The sum of each window of signals, channels first.
    PoolingNcwSum "linalg.pooling_ncw_sum": Letters("ncwW: n c wW, W -> n c w"), Pool(Kind::Add);
    /// The maximum of each window of signals, channels first.
    PoolingNcwMax "linalg.pooling_ncw_max": Letters("ncwW: n c wW, W -> n c w"), Pool(Kind::MaxSigned);
    /// The sum of each window of images, channels last.
    PoolingNhwcSum "linalg.pooling_nhwc_sum": Letters("nhwcHW: n hH wW c, H W -> n h w c"), Pool(Kind::Add);
    /// The maximum of each window of images, channels last.
    PoolingNhwcMax "linalg.pooling_nhwc_max": Letters("nhwcHW: n hH wW c, H W -> n h w c"), Pool(Kind::MaxSigned);
    /// The unsigned maximum of each window of images, channels last.
    PoolingNhwcMaxUnsigned "linalg.pooling_nhwc_max_unsigned":
        Letters("nhwcHW: n hH wW c, H W -> n h w c"), Pool(Kind::MaxUnsigned);
    /// The minimum of each window of images, channels last.
    PoolingNhwcMin "linalg.pooling_nhwc_min": Letters("nhwcHW: n hH wW c, H W -> n h w c"), Pool(Kind::MinSigned);
    /// The unsigned minimum of each window of images, channels last.
    PoolingNhwcMinUnsigned "linalg.pooling_nhwc_min_unsigned":
        Letters("nhwcHW: n hH wW c, H W -> n h w c"), Pool(Kind::MinUnsigned);
    /// The sum of each window of images, channels first.
    PoolingNchwSum "linalg.pooling_nchw_sum": Letters("nchwHW: n c hH wW, H W -> n c h w"), Pool(Kind::Add);
    /// The maximum of each window of images, channels first.
    PoolingNchwMax "linalg.pooling_nchw_max": Letters("nchwHW: n c hH wW, H W -> n c h w"), Pool(Kind::MaxSigned);
    /// The sum of each window of volumes, channels last.
    PoolingNdhwcSum "linalg.pooling_ndhwc_sum": Letters("ndhwcDHW: n dD hH wW c, D H W -> n d h w c"), Pool(Kind::Add);
    /// The maximum of each window of volumes, channels last.
    PoolingNdhwcMax "linalg.pooling_ndhwc_max":
        Letters("ndhwcDHW: n dD hH wW c, D H W -> n d h w c"), Pool(Kind::MaxSigned);
    /// The minimum of each window of volumes, channels last.
    PoolingNdhwcMin "linalg.pooling_ndhwc_min":
        Letters("ndhwcDHW: n dD hH wW c, D H W -> n d h w c"), Pool(Kind::MinSigned);
}

/// Whether the program may state the op's maps, in an `indexing_maps` attribute.
pub(super) fn declares_maps(def: &OpDef) -> bool {
    MAPPED.iter().chain(CONTRACTING).any(|(member, _)| *member == def)
}

/// Whether the program may state how the op converts its inputs, in a `cast` attribute.
pub(super) fn declares_cast(def: &OpDef) -> bool {
    CONVERTING.iter().chain(CONTRACTING).any(|(member, _)| *member == def)
}
